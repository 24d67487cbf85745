"""Finds a document's figures, marks them in its text, and makes the pictures that a model is shown."""

IMAGE_SUFFIXES = frozenset({".png", ".jpg", ".jpeg", ".webp", ".tif", ".tiff"})
