"""Plain text: decoding it, and cutting it into sentences, words and names."""
