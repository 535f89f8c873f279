"""A seeded generator of Python and C functions, with a known way to each of their goals.

A function is grown around sample arguments. A condition is kept only if some samples that reach it
make it true and others false, so those samples are its witnesses. Python expressions serve as the
model of the C ones.
"""
