"""Errors that are the user's to mend. The command line prints them without a traceback."""


class A3cError(Exception):
    """Base of every expected error. Its text names the file, if any, and the cause."""


class InputError(A3cError):
    """A target, an option or a stored file cannot be used."""


class ToolError(A3cError):
    """A program or package that the job needs is missing. The text says how to get it."""
