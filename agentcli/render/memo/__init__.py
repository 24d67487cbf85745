"""Answers with a title and footnotes, written as Markdown, Word or sheets. `html` writes them as a page."""
