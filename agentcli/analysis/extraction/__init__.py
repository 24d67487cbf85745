"""Puts the same questions to every file of a library."""
