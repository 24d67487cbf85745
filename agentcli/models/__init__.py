"""Language models, embeddings and the reranker, by name; and the embedded runtime."""
