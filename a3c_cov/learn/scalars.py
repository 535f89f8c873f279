"""One worker's TensorBoard log."""

import time
from collections import Counter, defaultdict
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from statistics import fmean
from typing import TypeAlias

from a3c_cov.errors import ToolError
from a3c_cov.learn.schedule import Task
from a3c_cov.search.budget import SearchLimits
from a3c_cov.search.campaign import Campaign

#: The event files of a run, below its log folder.
EVENT_FILES = "train_*/events.out.tfevents.*.a3c_cov"

#: By the task's name and the function's index.
Labels: TypeAlias = Mapping[tuple[str, int], str]
#: By tag.
Samples: TypeAlias = Mapping[str, list[float]]


def function_labels(tasks: Sequence[Task]) -> Labels:
    """Name each function. One whose name another has too is given its file, and then its line."""
    functions = {
        (task.name, index): task.campaign.module.functions[index]
        for task in tasks
        for index in task.campaign.functions
    }
    labels = {key: function.name for key, function in functions.items()}
    for longer in ("{file}/{label}", "{label}@{line}"):
        counts = Counter(labels.values())
        for key, label in labels.items():
            if counts[label] > 1:
                labels[key] = longer.format(file=key[0], label=label, line=functions[key].line)
    return labels


class PracticeScores:
    """Each function's coverage in its first practice run on a budget, and in its latest.

    Functions differ far more than policies do, so each is compared with itself. Threads may share
    the scores.
    """

    def __init__(self) -> None:
        self._first: dict[tuple[str, SearchLimits], float] = {}
        self._gains: dict[tuple[str, SearchLimits], float] = {}

    def add(self, label: str, budget: SearchLimits, coverage: float) -> None:
        """Record a run of one function."""
        self._gains[label, budget] = coverage - self._first.setdefault((label, budget), coverage)

    def __len__(self) -> int:
        return len(self._gains)

    def improvement(self) -> float:
        """Return the mean gain of the latest runs over the first."""
        return fmean(list(self._gains.values()))


class ScalarWriter:
    """Gathers samples, and hands them to `write` with the step when it is flushed."""

    def __init__(
        self, labels: Labels, write: Callable[[int, Samples], None], scores: PracticeScores
    ) -> None:
        self._scores = scores
        self._labels = labels
        self._write = write
        self._samples: dict[str, list[float]] = defaultdict(list)

    def add(self, tag: str, *values: float) -> None:
        """Record samples."""
        self._samples[tag] += values

    def add_coverage(self, task: Task, campaign: Campaign) -> None:
        """Record what each function reached in `campaign`, and the most that it has in any."""
        is_practice = campaign is not task.campaign
        for function in campaign.functions:
            label, reached = self._labels[task.name, function], campaign.archive.coverage(function)
            self.add(f"Max Functions/{label}", task.campaign.archive.coverage(function))
            if is_practice:
                self._scores.add(label, campaign.limits, reached)
            # A long search at the end of a curve of short ones would look like a leap.
            if is_practice or not self._scores:
                self.add("Perf/Coverage", reached)
                self.add(f"Avg Functions/{label}", reached)
        if is_practice:
            self.add("Perf/Improvement", self._scores.improvement())

    def flush(self, step: int) -> None:
        """Write the samples since the last flush."""
        samples, self._samples = self._samples, defaultdict(list)
        if samples:
            self._write(step, samples)


class EventFile:
    """A new file in `LOGDIR/train_N`. TensorBoard's own writer would bring in TensorFlow."""

    def __init__(self, logdir: Path, worker: int) -> None:
        try:
            from tensorboard.compat.proto.event_pb2 import Event
            from tensorboard.summary.writer.record_writer import RecordWriter
        except ImportError as error:
            raise ToolError(
                f"training needs TensorBoard ({error}): install a3c-cov with its extra 'train'"
            ) from error
        path = logdir / EVENT_FILES.replace("*", "{}").format(worker, time.time_ns())
        path.parent.mkdir(parents=True, exist_ok=True)
        self._file = path.open("xb")
        self._event, self._writer = Event, RecordWriter(self._file)
        self._append(file_version="brain.Event:2")

    def write(self, step: int, samples: Samples) -> None:
        """Write the mean of each tag's samples, or their maximum where the tag says so."""
        values = [
            {"tag": tag, "simple_value": max(some) if tag.startswith("Max ") else fmean(some)}
            for tag, some in samples.items()
        ]
        self._append(step=step, summary={"value": values})

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _append(self, **fields: object) -> None:
        self._writer.write(self._event(wall_time=time.time(), **fields).SerializeToString())
        self._file.flush()
