"""What tools find: its types, its figures and its numbering."""
