"""One worker's TensorBoard log."""

import time
from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from pathlib import Path
from statistics import fmean

from tensorboard.compat.proto.event_pb2 import Event
from tensorboard.compat.proto.summary_pb2 import Summary
from tensorboard.summary.writer.record_writer import RecordWriter

from a3c_cov.learn.schedule import Task
from a3c_cov.search.campaign import Campaign


def function_labels(tasks: Sequence[Task]) -> dict[tuple[Task, int], str]:
    """Name each function. One whose name another has too is given its file, and then its line."""
    functions = {(t, i): t.campaign.module.functions[i] for t in tasks for i in t.campaign.efforts}
    labels = {key: function.name for key, function in functions.items()}
    for longer in ("{file}/{label}", "{label}@{line}"):
        counts = Counter(labels.values())
        for key, label in labels.items():
            if counts[label] > 1:
                labels[key] = longer.format(file=key[0].name, label=label, line=functions[key].line)
    return labels


class Board:
    """Gathers scalars, and writes the mean of each when it is flushed."""

    def __init__(self, folder: Path, labels: Mapping[tuple[Task, int], str]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        self._file = (folder / f"events.out.tfevents.{time.time_ns()}.a3c_cov").open("xb")
        self._writer = RecordWriter(self._file)
        self._labels = labels
        self._scalars: dict[str, list[float]] = defaultdict(list)
        self._write(Event(wall_time=time.time(), file_version="brain.Event:2"))

    def add(self, tag: str, value: float) -> None:
        """Take in one sample."""
        self._scalars[tag].append(value)

    def add_coverage(self, task: Task, campaign: Campaign) -> None:
        """Take in what each function reached in `campaign`, and the most that it has in any."""
        for function in campaign.efforts:
            label, reached = self._labels[task, function], campaign.coverage(function)
            self.add("Perf/Coverage", reached)
            self.add(f"Avg Functions/{label}", reached)
            self._scalars[f"Max Functions/{label}"] = [task.campaign.coverage(function)]

    def flush(self, step: int) -> None:
        """Write the samples since the last flush."""
        values = [Summary.Value(tag=t, simple_value=fmean(v)) for t, v in self._scalars.items()]
        self._scalars.clear()
        if values:
            self._write(Event(wall_time=time.time(), step=step, summary=Summary(value=values)))

    def close(self) -> None:
        """Close the file."""
        self._file.close()

    def _write(self, event: Event) -> None:
        self._writer.write(event.SerializeToString())
        self._file.flush()
