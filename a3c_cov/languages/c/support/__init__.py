"""The files that written tests share."""

from collections.abc import Sequence
from importlib import resources

from a3c_cov.core.language import Written

HEADER, RUNNER, ALLOCATORS = "a3c_test.h", "a3c_test.c", "a3c_alloc.c"


def text_of(name: str) -> str:
    """Return one of this package's files."""
    return resources.files(__name__).joinpath(name).read_text(encoding="utf-8")


def support_files(written: Sequence[Written]) -> dict[str, str]:
    """Return what these tests need beside them. No file's text depends on the tests."""
    if not any(each.files for each in written):
        return {}
    names = [HEADER, RUNNER, *sorted({name for each in written for name in each.support})]
    return {"Makefile": text_of("Makefile.mk")} | {name: text_of(name) for name in names}
