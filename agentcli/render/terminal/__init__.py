"""A run in the terminal, live or replayed."""
