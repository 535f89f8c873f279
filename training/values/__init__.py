"""Supervised learning of the heads that choose how a value is made."""
