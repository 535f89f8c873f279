"""What two seconds give, and how long the peers need to cover as much."""

import argparse
import compileall
import os
import tempfile
from pathlib import Path
from statistics import fmean

from benchmarks import corpus, markdown, product, speed
from benchmarks.command import chosen, measuring_parser, plain_errors
from benchmarks.results import Results, TrialBudget
from benchmarks.trials import PEERS, run_trials, tool_named

BUDGET = TrialBudget("time", 2)
#: The seconds that a peer is tried with. The last are those of `compare`, whose runs are shared.
PEER_SECONDS = (1, 5, 20)
_PEER_FOR = {"python": "Pynguin", "c": "libFuzzer"}


def _reaches(results: Results, subject: corpus.Subject, seconds: int) -> bool | None:
    """Say whether the peer covers as much in this time as the product in two seconds, if known."""
    runs = ("shipped", BUDGET), (_PEER_FOR[subject.language], TrialBudget("time", seconds))
    own, theirs = (results.percents(*run, [subject.name]).get(subject.name) for run in runs)
    return None if own is None or theirs is None else theirs >= own


def _peer_needs(results: Results, subject: corpus.Subject) -> str | None:
    reached = [_reaches(results, subject, seconds) for seconds in PEER_SECONDS]
    if True in reached:
        first = reached.index(True)
        return f"{'at most ' if None in reached[:first] else ''}{PEER_SECONDS[first]} s"
    longest = PEER_SECONDS[-1]
    return None if _reaches(results, subject, longest) is None else f"not in {longest} s"


def report(results: Results) -> str:
    """Return a row for each file and for each corpus, and the time of a second run."""
    rows: list[list[object]] = []
    for language, title in corpus.LANGUAGES.items():
        subjects = [each for each in corpus.subjects() if each.language == language]
        runs = {each.name: results.select("shipped", BUDGET, [each.name]) for each in subjects}
        measured = [each for each in subjects if runs[each.name]]
        needs = [_peer_needs(results, each) for each in measured]
        percents = [fmean(run.percent for run in runs[each.name]) for each in measured]
        seconds = [float(max(run.seconds for run in runs[each.name])) for each in measured]
        rows += map(list, zip((x.name for x in measured), percents, seconds, needs, strict=True))
        if len(measured) == len(subjects):
            never = sum(each.startswith("not") for each in needs if each)
            peer = f"{_PEER_FOR[language]}: not on {never} of {len(needs)}" if all(needs) else None
            figures = f"**{fmean(percents):.1f}**", f"**{max(seconds):.1f}**"
            rows.append([f"**{title}: mean, longest**", *figures, peer])
    tables = (
        markdown.table(["Subject", "Branches, %", "Seconds", "The peer needs"], rows),
        speed.report(results, speed.AGAIN_ROWS),
    )
    return "\n\n".join(each for each in tables if each != markdown.NOTHING) or markdown.NOTHING


def _run_own(options: argparse.Namespace) -> Results:
    """Run the product with a cache that holds its own runtime, and nothing of the subjects.

    Unless subjects are chosen, also time a second run over an unchanged package.
    """
    with tempfile.TemporaryDirectory(prefix="a3c-benchmark-") as scratch:
        os.environ["XDG_CACHE_HOME"] = scratch
        sample = corpus.BenchmarkFile(speed.SAMPLES / "small.c")
        product.checked(product.run("generate", sample, [], Path(scratch)))
        results = run_trials([tool_named("shipped")], [BUDGET], options)
        return results if options.only else speed.measure_again(options)


def _run_peer(subject: corpus.Subject, options: argparse.Namespace) -> Results:
    """Pynguin seldom gets there and is slow to start, so its longest run comes first."""

    def run(seconds: int) -> Results:
        alone = argparse.Namespace(**vars(options) | {"only": [subject.name]})
        peer = PEERS[_PEER_FOR[subject.language]]
        return run_trials([peer], [TrialBudget("time", seconds)], alone)

    longest = PEER_SECONDS[-1]
    if subject.language == "python" and not _reaches(results := run(longest), subject, longest):
        return results
    for seconds in PEER_SECONDS:
        if _reaches(results := run(seconds), subject, seconds):
            break
    return results


def main() -> None:
    """Run the command."""
    parser = measuring_parser(__doc__, jobs=False)
    parser.add_argument("--no-peers", action="store_true", help="run the product alone")
    parser.set_defaults(seeds=1, keep=None)
    options = parser.parse_args()
    compileall.compile_dir(product.CHECKOUT / "a3c_cov", quiet=2)  # as installing it does
    results = _run_own(options)
    names = chosen({each.name: [each.language] for each in corpus.subjects()}, options.only)
    for subject in corpus.subjects():
        if subject.name in names and not options.no_peers:
            results = _run_peer(subject, options)
    print(report(results))


if __name__ == "__main__":
    with plain_errors():
        main()
