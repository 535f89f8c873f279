"""A package that uses every form of function and type. Every branch can be reached."""
