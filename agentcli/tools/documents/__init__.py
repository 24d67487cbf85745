"""The tools over documents: one for each, and three across them."""
