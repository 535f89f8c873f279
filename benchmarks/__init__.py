"""Benchmarks of the product, its baselines and its peers. See docs/benchmarks.md."""
