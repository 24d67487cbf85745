"""Wikipedia as a docstore: Search opens an article, Lookup reads on in it."""
