"""A test generator for Python and C, driven by a learned search policy."""

__version__ = "0.1.0"
