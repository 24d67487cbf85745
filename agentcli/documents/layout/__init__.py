"""From words and their positions to paragraphs, headings and tables."""
