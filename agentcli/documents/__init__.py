"""File -> pages -> sections, passages and tables -> index -> search, cells and changes."""
