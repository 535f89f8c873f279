"""The command that learns embeddings."""
