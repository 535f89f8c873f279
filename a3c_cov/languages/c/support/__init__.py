"""The files that written tests share."""
