"""From an archive to a small, strong suite: select, shrink, test boundaries, kill mutants."""
