"""The tools over documents: one for each, and two across them."""
