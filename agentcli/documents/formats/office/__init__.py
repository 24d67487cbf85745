"""Readers of Word, PowerPoint and OpenDocument files, and the drawings, charts and slides that they share."""
