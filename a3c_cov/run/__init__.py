"""A whole run: options, the files to test, the time plan, workers, and the output folder."""
