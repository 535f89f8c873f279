"""Mutants of a source file, made by tools that share nothing with the product."""
