"""Event types, and reading and writing the trace file."""
