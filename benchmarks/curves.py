"""Draw mean coverage against executions and against time, from the runs that are stored."""

from pathlib import Path

import matplotlib
from matplotlib.figure import Figure

from benchmarks import corpus
from benchmarks.product import POLICIES
from benchmarks.results import Results
from benchmarks.trials import PEERS

_AXES = {"executions": "executions a function", "time": "seconds a file"}


def draw(results: Results, path: Path) -> None:
    """Write one panel for each corpus and kind of budget, in the format that the suffix names."""
    tools = dict.fromkeys([*POLICIES, *PEERS, *sorted(trial.tool for trial in results.runs)])
    figure = Figure(figsize=(9, 6.5), layout="constrained")
    panels = figure.subplots(2, 2, sharey="row")
    for row, (language, title) in enumerate(corpus.LANGUAGES.items()):
        panels[row, 0].set_ylabel(f"{title} corpus, % of branches")
        for panel, (unit, label) in zip(panels[row], _AXES.items(), strict=True):
            ticks: set[int] = set()
            for index, tool in enumerate(tools):
                if curve := results.curve(tool, unit, corpus.names(language)):
                    style = "s--" if tool in PEERS else "o-"
                    panel.plot(list(curve), list(curve.values()), f"C{index}{style}", label=tool)
                    ticks.update(curve)
            panel.set(xlabel=label, xscale="log")
            panel.minorticks_off()
            panel.set_xticks(sorted(ticks), map(str, sorted(ticks)))
            panel.grid(alpha=0.3)
            if ticks:
                panel.legend(fontsize="small")
    # With no date and no random names in it, the same figures give the same file.
    with matplotlib.rc_context({"svg.fonttype": "none", "svg.hashsalt": "curves"}):
        figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)
