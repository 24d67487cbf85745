"""Self-contained web pages: a memo with its steps and cited pages, and an extracted table."""
