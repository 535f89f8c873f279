"""Learn a vector for each kind of syntax-tree node, and each word in names and literals.

The Python and C source is parsed and never run. The same files and seed give the same vectors.
"""

import argparse
import itertools
import sys
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from pathlib import Path
from random import Random

import numpy as np
from rich.console import Console
from rich.progress import track

# This script must work in a checkout where the package is not installed.
sys.path.insert(0, str(Path(__file__).resolve().parent.parent))

from a3c_cov.backends import SUFFIXES, language_named
from a3c_cov.errors import A3cError, InputError, ToolError
from a3c_cov.model.tree import Tree
from a3c_cov.policy.embeddings import WIDTH, Embeddings, quantised, sub_tokens

#: The share of contexts whose first node is shown as `unknown`, which then stands for any kind.
MASKED = 0.01
#: A small body of code is gone over until the model has seen this many contexts.
MIN_CONTEXTS = 100_000
#: The words that the most functions have are kept.
MAX_WORDS = 4096
#: Sets a word apart from a kind of the same spelling.
_WORD = " "
SHOWN_WORDS = ("len", "path", "url", "timeout", "flags", "buf")
SHOWN = ("lt", "eq", "and", "add", "bit_and", "while", "string", "return")


def source_files(sources: Sequence[Path]) -> list[Path]:
    """Return the `.py` and `.c` files named, or under the folders, each once and in order."""
    files: set[Path] = set()
    for source in sources:
        if source.is_dir():
            files.update(p for p in source.rglob("*") if p.suffix in SUFFIXES and p.is_file())
        elif not source.exists():
            raise InputError(f"{source}: no such file or folder")
        elif source.suffix not in SUFFIXES:
            raise InputError(f"{source}: not a .py or .c file")
        else:
            files.add(source)
    return sorted({path.resolve() for path in files})


def read_trees(files: Sequence[Path], console: Console) -> list[Tree]:
    """Return the trees of every function. A file that cannot be read adds none."""
    trees: list[Tree] = []
    for suffix, language in SUFFIXES.items():
        if not (paths := [path for path in files if path.suffix == suffix]):
            continue
        reading = language_named(language).trees(paths)
        try:
            found = list(track(reading, f"Reading {language}", len(paths), console=console))
        except ToolError as error:
            console.print(f"Leaving out the {suffix} files: {error}")
            continue
        functions, read = sum(map(len, found)), sum(map(bool, found))
        console.print(f"{language}: {functions} functions, in {read} of {len(paths)} files")
        trees += itertools.chain.from_iterable(found)
    if not trees:
        raise InputError("no functions were found: give .py or .c files that parse")
    return trees


def common_words(trees: Sequence[Tree]) -> list[str]:
    """Return the sub-tokens that the most functions have."""
    counts = Counter(
        word for tree in trees for word in {w for label in tree.labels for w in sub_tokens(label)}
    )
    return sorted(counts, key=lambda word: (-counts[word], word))[:MAX_WORDS]


def contexts(tree: Tree, tokens: Mapping[str, str]) -> Iterator[list[str]]:
    """Yield each node but the root, after its parent and before its next sibling, if it has one.

    A node is its kind, then the `tokens` for the words of its label.
    """
    nodes = [
        [kind, *(tokens[word] for word in sub_tokens(label) if word in tokens)]
        for kind, label in itertools.zip_longest(tree.kinds, tree.labels, fillvalue="")
    ]
    children: dict[int, list[list[str]]] = {}
    for node, parent in zip(nodes[1:], tree.parents[1:], strict=True):
        children.setdefault(parent, []).append(node)
    for parent, siblings in children.items():
        for node, following in zip(siblings, [*siblings[1:], []], strict=True):
            yield nodes[parent] + node + following


def learn(trees: Sequence[Tree], epochs: int, seed: int, console: Console) -> Embeddings:
    """Train skip-gram vectors, and return them centred and of unit length."""
    try:
        from gensim.models import Word2Vec
    except ImportError:
        raise ToolError(
            "this needs gensim, and so Python 3.13 or earlier: pip install -r requirements.txt"
        ) from None
    rng = Random(seed)
    words = common_words(trees)
    tokens = {word: _WORD + word for word in words}
    plain = [context for tree in trees for context in contexts(tree, tokens)]
    repeats = -(-MIN_CONTEXTS // (max(1, len(plain)) * epochs))
    sentences = [
        ["unknown", *context[1:]] if rng.random() < MASKED else context
        for context in plain * repeats
    ]
    if not any("unknown" in sentence for sentence in sentences):
        sentences.append(["function", "unknown"])
    rng.shuffle(sentences)
    # More than one worker would make the order of updates, and so the vectors, vary.
    model = Word2Vec(
        vector_size=WIDTH, sg=1, window=4, shrink_windows=False, min_count=1, workers=1, seed=seed
    )
    model.build_vocab(sentences)
    rates = np.linspace(model.alpha, model.min_alpha, epochs + 1)
    for epoch in track(range(epochs), "Learning", console=console):
        start, end = rates[epoch : epoch + 2]
        model.train(
            sentences, total_examples=len(sentences), epochs=1, start_alpha=start, end_alpha=end
        )
    kinds = sorted(token for token in model.wv.index_to_key if not token.startswith(_WORD))
    vectors = model.wv[kinds] - model.wv[kinds].mean(axis=0)
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    if len(words := [word for word in words if tokens[word] in model.wv]) < 2:
        return Embeddings(kinds, vectors)
    learned = model.wv[[tokens[word] for word in words]]
    return Embeddings(kinds, vectors, words, quantised(learned - learned.mean(axis=0)))


def neighbours(embeddings: Embeddings, kind: str, count: int = 4) -> list[str]:
    """Return the other kinds that are closest by cosine."""
    order = np.argsort(-(embeddings.vectors @ embeddings.of([kind])[0]))
    return [embeddings.kinds[row] for row in order if embeddings.kinds[row] != kind][:count]


def similar_words(embeddings: Embeddings, word: str, count: int = 6) -> list[str]:
    """Return the other words that are closest by cosine."""
    order = np.argsort(-(embeddings.word_vectors @ embeddings.of_text(word)))
    return [embeddings.words[row] for row in order if embeddings.words[row] != word][:count]


def main(arguments: Sequence[str] | None = None) -> int:
    """Run the command, and return its exit status."""
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="+", type=Path, metavar="SOURCE", help="files or folders")
    parser.add_argument("--out", type=Path, required=True, metavar="FILE", help="the file to write")
    parser.add_argument("--epochs", type=int, default=10, metavar="N", help="passes to make (10)")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    options = parser.parse_args(arguments)
    if options.epochs < 1 or not 0 <= options.seed < 1 << 32:
        parser.error("--epochs must be at least 1, and --seed from 0 to 4294967295")
    console = Console(stderr=True, markup=False, highlight=False, soft_wrap=True)
    try:
        _check_destination(options.out)
        trees = read_trees(source_files(options.sources), console)
        embeddings = learn(trees, options.epochs, options.seed, console)
        options.out.parent.mkdir(parents=True, exist_ok=True)
        embeddings.save(options.out)
    except (A3cError, OSError) as error:
        console.print(f"error: {error}")
        return 2
    except KeyboardInterrupt:
        return 130
    print("Nearest neighbours:")
    for kind in filter(embeddings.kinds.__contains__, SHOWN):
        print(f"  {kind:8} {', '.join(neighbours(embeddings, kind))}")
    for word in filter(embeddings.words.__contains__, SHOWN_WORDS):
        print(f"  {word!r:8} {', '.join(similar_words(embeddings, word))}")
    counts = f"{len(embeddings.kinds)} kinds and {len(embeddings.words)} words"
    print(f"Wrote the vectors of {counts} to {options.out} (digest {embeddings.digest})")
    return 0


def _check_destination(out: Path) -> None:
    """Refuse, before any work, to replace anything but embeddings or an empty file."""
    if out.exists() and (out.is_dir() or out.stat().st_size):
        try:
            Embeddings.load(out)
        except InputError:
            raise InputError(f"{out}: exists, and is not an embeddings file") from None


if __name__ == "__main__":
    sys.exit(main())
