"""Runs the solver in a helper process, where Z3 can neither hang nor crash the run."""

from collections.abc import Callable, Iterator
from contextlib import ExitStack, closing, contextmanager
from functools import cache, partial

from a3c_cov.analysis.solving.entry import answer
from a3c_cov.analysis.solving.query import Answer, Query
from a3c_cov.run.loaded import LoadedFile
from a3c_cov.sandbox.helper import HelperProcess
from a3c_cov.search.concolic import SolverTools
from a3c_cov.search.solving import SolverStage

#: The helper is ended this long after a query's time is up. Its first query also imports Z3.
_GRACE_S = 2.0


@contextmanager
def solver_stage(file: LoadedFile, deadline: Callable[[], float]) -> Iterator[SolverStage]:
    """Return the stage for the thread that has the file's first runner."""
    with ExitStack() as cleanup:
        follower = cache(lambda: cleanup.enter_context(closing(file.subject.path_follower())))
        tools = SolverTools(follower, partial(ask_solver, file.helper))
        stage = SolverStage(file.campaign, file.runner, tools, file.rng("solver"), deadline)
        yield stage
    if stage.has_failed:
        file.notes.append(f"the solver was given up: {stage.errors[-1].splitlines()[-1]:.200}")


def ask_solver(helper: HelperProcess, query: Query) -> Answer:
    """Return the solver's answer, or raise `HelperFailed`."""
    return helper.call(answer, query, seconds=max(query.seconds, 0.0) + _GRACE_S)
