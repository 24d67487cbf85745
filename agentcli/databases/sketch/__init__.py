"""Rules that mend a small model's SQL."""
