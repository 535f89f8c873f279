"""Point out the examples, factories and preconditions that a run had no use for."""

from collections.abc import Iterator
from fnmatch import fnmatchcase

from a3c_cov.core.errors import suggestion
from a3c_cov.report.result import Result
from a3c_cov.run.options import Options


def unmatched_settings(result: Result, options: Options) -> Iterator[str]:
    """Yield a note for each key that names nothing. All files share them, so none can tell."""
    if options.diff or options.shard:  # most of the project was not looked at
        return
    types = {name for file in result.files for name in file.type_names}
    for table, given in (("examples", options.examples), ("factories", options.factories)):
        for name in given:
            if name not in types:
                yield (
                    f"the key {name!r} of `{table}` was not used: no function in this run takes "
                    f"that type{suggestion(name, types)}"
                )
    functions = {function.name for function in result.functions}
    for glob in options.preconditions:
        if options.wants(glob) and not any(fnmatchcase(name, glob) for name in functions):
            yield (
                f"the key {glob!r} of `preconditions` was not used: it matches no function in "
                f"this run{suggestion(glob, functions)}"
            )
