"""The SQL tool."""
