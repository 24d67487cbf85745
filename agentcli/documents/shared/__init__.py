"""The shared store: collections of documents in PostgreSQL with pgvector."""
