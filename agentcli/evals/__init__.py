"""Question files -> runs -> scores."""
