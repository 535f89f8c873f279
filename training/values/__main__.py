"""Fit the value model, and score it and its ablations on projects that it was not trained on."""

import argparse
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from a3c_cov.policy.embeddings import Embeddings
from a3c_cov.policy.features import Floats
from a3c_cov.search.generation.options import OPTIONS
from benchmarks import markdown
from benchmarks.command import plain_errors, positive
from training import sets
from training.values import fit
from training.values.annotations import UNSTATED
from training.values.collection import examples

HEADINGS = ("Annotations: top-1", "share drawn", "Runs: top-1", "log loss")


def scores(logits: Floats, table: fit.Table) -> list[float]:
    """Return the figures under `HEADINGS`, the first three in percent."""
    shares = np.exp(logits - logits.max(axis=1, keepdims=True))
    shares /= shares.sum(axis=1, keepdims=True)
    annotated, rows = table.annotated > 0, np.arange(len(logits))
    unstated = table.options[..., [OPTIONS.index(name) for name in UNSTATED]].any(axis=-1)
    kinds, right = shares * ~unstated, table.target > 0
    # A tie counts as the share of its options that are right.
    best = np.isclose(shares, shares.max(axis=1, keepdims=True))
    best_kinds = np.isclose(kinds, kinds.max(axis=1, keepdims=True))
    figures = (
        100 * ((best_kinds & right).sum(axis=1) / best_kinds.sum(axis=1))[annotated],
        100 * (kinds * right).sum(axis=1)[annotated] / kinds.sum(axis=1)[annotated],
        100 * (best[rows, table.target.argmax(axis=1)] / best.sum(axis=1))[~annotated],
        -(table.target * np.log(shares)).sum(axis=1)[~annotated],
    )
    return [float(each.mean()) for each in figures]


def without_tree(table: fit.Table) -> fit.Table:
    """Keep only the first window, which holds the value's name and its function's."""
    return table._replace(windows=table.windows[:, :1])


def variants(work: Path, seeds: int) -> Iterator[tuple[str, list[list[float]]]]:
    """Yield each predictor's name, and its scores for each seed."""
    learned, sides = Embeddings.load(), [examples(work, side) for side in ("train", "validation")]

    def trained(train: fit.Table, held_out: fit.Table) -> list[list[float]]:
        models = (fit.fit(train, learned.width, seed) for seed in range(1, seeds + 1))
        return [scores(fit.predict(model, held_out), held_out) for model in models]

    tables = [fit.tabulate(side, learned) for side in sides]
    for name, table in zip(("Trained on", "Held out"), tables, strict=True):
        print(f"{name}: {len(table.target)} choices, {table.annotated.sum():.0f} by annotations")
    yield "the rules", [scores(tables[1].rules, tables[1])]
    yield "the model", trained(*tables)
    yield "annotations alone", trained(tables[0].rows(tables[0].annotated > 0), tables[1])
    yield "without the tree", trained(*map(without_tree, tables))
    yield "with random vectors", trained(*(fit.tabulate(x, learned.randomised(1)) for x in sides))


def main() -> None:
    """Run the command."""
    parser = argparse.ArgumentParser(prog="python -m training.values", description=__doc__)
    parser.add_argument("--work", type=Path, default=sets.WORK, metavar="DIR", help="for the data")
    parser.add_argument("--seeds", type=positive, default=3, metavar="N")
    options = parser.parse_args()
    with plain_errors():
        sets.isolate(options.work)
        rows = []
        for name, found in variants(options.work, options.seeds):
            *percents, loss = np.mean(found, axis=0).tolist()
            rows.append([name, *percents, f"{loss:.3f}"])
        print(markdown.table(["Predictor", *HEADINGS], rows))


if __name__ == "__main__":
    main()
