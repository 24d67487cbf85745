"""Checks an answer: code proves what it can, and a judge reads the rest."""
