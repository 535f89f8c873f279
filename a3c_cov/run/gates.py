"""The checks that make a CI job fail."""

from a3c_cov.core.program import OUT_OF_TIME
from a3c_cov.report.result import Result
from a3c_cov.report.text import counted


def failed_gates(
    result: Result,
    fail_under: float | None = None,
    fail_under_mcdc: float | None = None,
    fail_on_findings: bool = False,
) -> list[str]:
    """Return a sentence for each gate that fails. The user's own tests count, if they were run."""
    branches, mcdc = result.with_existing or (result.branches, result.mcdc)
    gates = (
        ("--fail-under", "branch coverage", branches, fail_under),
        ("--fail-under-mcdc", "MC/DC", mcdc, fail_under_mcdc),
    )
    untested = sum(file.error is not None for file in result.files)
    unread = sum(function.reason == OUT_OF_TIME for function in result.functions)
    failed = []
    for option, name, count, least in gates:
        if least and count.percent < least:
            figure = f"{count.text} ({count.covered} of {count.total})"
            failed.append(f"{name} is {figure}, below {option} {least:g}")
        elif least and untested:
            # Otherwise breaking a file's import would be a way to pass.
            files = counted(untested, "file")
            failed.append(f"{option} {least:g} cannot be checked: {files} could not be tested")
        elif least and unread:  # their conditions are missing from the total
            functions = counted(unread, "function")
            failed.append(f"{option} {least:g} cannot be checked: --time left {functions} unread")
    if fail_on_findings and result.findings:
        failed.append(f"{counted(len(result.findings), 'finding')}, with --fail-on-findings")
    return failed
