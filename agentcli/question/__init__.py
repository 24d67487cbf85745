"""The one place where code reads a question."""
