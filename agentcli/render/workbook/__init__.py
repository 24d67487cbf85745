"""An extracted table as a spreadsheet that people work in, and that a later run brings up to date."""
