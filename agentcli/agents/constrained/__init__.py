"""The steps of a small model, decoded under a schema."""
