"""Other test generators, each installed by name and run confined."""
