"""Read-only SQL over databases and spreadsheets."""
