"""Supervised, confined child processes."""
