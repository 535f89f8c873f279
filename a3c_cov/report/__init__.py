"""The result of a run, and one module for each form that it is shown in."""
