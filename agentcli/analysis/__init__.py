"""Figures, comparisons and changes, worked out over documents."""
