"""A long-lived child that runs a C file's tests."""

import mmap
import os
import shutil
import struct
import tempfile
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from a3c_cov.backends.c import fuzz_wire, protocol, wire
from a3c_cov.backends.c.build.program import Program
from a3c_cov.backends.c.findings import Locator, without_folders
from a3c_cov.backends.c.inputs.plans import RunLog
from a3c_cov.backends.c.protocol import Command
from a3c_cov.backends.c.wire import Reply
from a3c_cov.errors import InputError
from a3c_cov.model.program import Module
from a3c_cov.model.trace import Batch, BatchResult, FuzzRequest, FuzzResult, Status, Trace
from a3c_cov.model.types import Value
from a3c_cov.model.values import Test, tested_function
from a3c_cov.sandbox.child import Child, ChildLostError
from a3c_cov.sandbox.process import Confinement

#: The child times its own tests. This limit catches a child that is stuck.
ANSWER_SECONDS = 20.0
#: What losing the child counts as, in probes passed.
RESTART_STEPS = 1_000_000

#: The runs made, the best of them, the probes passed, and the traces that follow.
_BATCH_HEAD = struct.Struct("=2IQI")


@dataclass
class Launch:
    """What it takes to start a child."""

    module: Module
    program: Program
    #: The child's table of sites.
    sites: bytes
    strict: bool
    locator: Locator
    #: The variables that the user's settings give the target.
    env: Mapping[str, str]

    @cached_property
    def types(self) -> Value:
        """The child's table of types."""
        return fuzz_wire.type_table(self.module.test_type)


class CRunner:
    """Implements `model.backend.Runner`, `InProcessFuzzer` and `Screener`."""

    def __init__(self, launch: Launch) -> None:
        self._launch, self._explain = launch, launch.locator
        self._folder = Path(tempfile.mkdtemp(prefix="run-", dir=launch.program.path.parent))
        self._child: Child | None = None
        # The novelty maps and the corpus are in shared memory, so they outlive any one child.
        self._feedback_file = _anonymous_file()
        self._counts = len(launch.module.sites), len(launch.module.hazards)
        size = protocol.FEEDBACK_BYTES + protocol.FEEDBACK_BYTES_PER_SITE * sum(self._counts)
        os.ftruncate(self._feedback_file, size + protocol.CORPUS_BYTES)
        self._feedback = mmap.mmap(self._feedback_file, size)
        #: The child that has been sent the types, which only fuzzing needs.
        self._knows_types: Child | None = None

    def ready(self) -> Child:
        """Return the child, which is started if need be, or raise an `InputError`."""
        if self._child:
            return self._child
        launch = self._launch
        limit = 0 if launch.program.sanitized else Confinement.memory
        environment = {
            protocol.TARGET_ENV_PREFIX + name: value for name, value in launch.env.items()
        }
        confinement = Confinement(self._folder, memory=limit, environment=environment)
        command = [str(launch.program.path), str(self._feedback_file)]
        variables = launch.program.variables
        message = [
            struct.pack("=4I", Command.SET_UP, launch.strict, *self._counts),
            launch.sites,
            struct.pack("=I", len(variables)),
            *(struct.pack("=2Q", *each) for each in variables),
            struct.pack("=Q", len(self._feedback) + protocol.CORPUS_BYTES),
        ]
        child = Child(command, confinement, keep=[self._feedback_file])
        try:
            child.ask(b"".join(message), ANSWER_SECONDS)
        except ChildLostError as lost:
            said = f": {lost.output.strip().splitlines()[0]}" if lost.output.strip() else ""
            message_text = f"on starting, it {lost}{without_folders(said)}"
            raise InputError(f"{launch.module.path}: {message_text}") from None
        self._child = child
        return child

    def _ask(self, command: Command, value: object) -> Reply:
        self._feedback[:8] = bytes(8)
        try:
            reply = Reply(self.ready().ask(wire.request(command, value), ANSWER_SECONDS))
        except ChildLostError:
            self._stop()
            raise
        if reply.tainted:
            self._stop()
        return reply

    def _progress(self) -> int:
        """Return the index of the test that a lost child was running."""
        return int.from_bytes(self._feedback[:4], "little")

    def _lost_trace(self, test: Test, lost: ChildLostError) -> Trace:
        status = Status.HANG if lost.status is None else Status.CRASH
        function = self._launch.module.functions[tested_function(test)].name
        cause = "" if lost.status == protocol.OWN_EXIT_STATUS else f"lost@{function}"
        return Trace(status, len(test), detail=f"the process {lost}", cause=cause)

    def run_batch(self, batch: Batch) -> BatchResult:
        """Run the variants of a test, and return the best and the novel ones."""
        try:
            variants = batch.path, batch.base, tuple(batch.values)
            reply = self._ask(
                Command.BATCH, (batch.hunting, batch.hurried, batch.goal_path, *variants)
            )
        except ChildLostError as lost:
            index = min(self._progress(), len(batch.values) - 1)
            self.forget()  # the earlier variants' traces were lost, so they must count again
            trace = self._lost_trace(batch.variant(index), lost)
            return BatchResult(index + 1, {index: trace}, index, RESTART_STEPS)
        executed, best, steps, count = _BATCH_HEAD.unpack(reply.take(_BATCH_HEAD.size))
        traces = dict(reply.trace(self._explain) for _ in range(count))
        return BatchResult(executed, traces, best, steps + RESTART_STEPS * reply.tainted)

    def fuzz(self, request: FuzzRequest) -> FuzzResult:
        """Run random mutations of tests, and return the best and the novel ones."""
        if len(wire.request(Command.FUZZ, request.base)) > protocol.MAX_FUZZED_BYTES:
            return FuzzResult(0, [])
        types = () if self._knows_types is self.ready() else self._launch.types
        self._knows_types = self._child
        try:
            reply = self._ask(Command.FUZZ, fuzz_wire.request(request, types))
        except ChildLostError as lost:
            executed, length = struct.unpack_from("=2I", self._feedback)
            test = fuzz_wire.decoded(self._feedback[8 : 8 + length]) or request.base
            self.forget()
            return FuzzResult(executed + 1, [(test, self._lost_trace(test, lost))] if test else [])
        executed, _, _, count = _BATCH_HEAD.unpack(reply.take(_BATCH_HEAD.size))
        runs = []
        for _ in range(count):
            trace = reply.trace(self._explain)[1]
            if test := fuzz_wire.decoded(reply.take(reply.word())):
                runs.append((test, trace))
        return FuzzResult(executed, runs)

    def trace(self, tests: Sequence[Test]) -> list[Trace]:
        """Run each test and return every trace. The novelty maps stay as they are."""
        traces: list[Trace] = []
        while rest := tuple(tests[len(traces) :]):
            try:
                reply = self._ask(Command.TRACE, rest)
            except ChildLostError as lost:
                index = min(self._progress(), len(rest) - 1)
                traces += [*self.trace(rest[:index]), self._lost_trace(rest[index], lost)]
            else:
                traces += [reply.trace(self._explain)[1] for _ in range(reply.word())]
        return traces

    def screen(self, tests: Sequence[Test], goals: Sequence[int], steps: int) -> dict[int, Trace]:
        """Run each test once, and return the traces of those that take `goals` with no fault."""
        try:
            reply = self._ask(Command.SCREEN, (steps, tuple(goals), tuple(tests)))
        except ChildLostError:
            return {}
        return dict(reply.trace(self._explain) for _ in range(reply.word()))

    def run_log(self, test: Test) -> RunLog | None:
        """Run a test and return what became of its objects, unless it takes the child with it."""
        try:
            return self._ask(Command.RUN_LOG, test).run_log()
        except ChildLostError:
            return None

    def forget(self) -> None:
        """Clear the novelty maps."""
        self._feedback[:] = bytes(len(self._feedback))

    def _stop(self) -> None:
        if self._child:
            self._child.close()
            self._child = None

    def close(self) -> None:
        """End the child."""
        self._stop()
        if not self._feedback.closed:
            self._feedback.close()
            os.close(self._feedback_file)
            shutil.rmtree(self._folder, ignore_errors=True)


def _anonymous_file() -> int:
    if hasattr(os, "memfd_create"):
        return os.memfd_create("feedback")
    # A Python that was built against glibc before 2.27 lacks it, as conda-forge's does.
    with tempfile.TemporaryFile() as file:
        return os.dup(file.fileno())
