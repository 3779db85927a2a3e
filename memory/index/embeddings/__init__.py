"""Embeddings: making them, keeping them and comparing them."""
