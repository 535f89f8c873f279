"""The random generator and the literals that one function's values are drawn with."""

from dataclasses import dataclass
from random import Random

from a3c_cov.search.dictionary import Literals, Pool, T
from a3c_cov.search.rng import choice, randbelow


@dataclass(slots=True)
class LiteralSampler:
    """Draws literals, preferring a function's own to those of the rest of its module."""

    rng: Random
    local: Literals
    shared: Literals
    #: A size that many of one test's containers share, and that bounds many of its integers.
    #: Matrices come out square and indices in range far more often than by independent draws.
    size: int = 3
    #: The probability of using `size`.
    size_bias: float = 0.0

    def redraw_size(self) -> None:
        """Choose a new `size` and `size_bias`."""
        self.size = choice(self.rng, (1, 2, 2, 3, 3, 3, 4, 4, 5, 6))
        self.size_bias = choice(self.rng, (0.0, 0.0, 0.3, 0.3, 0.9, 1.0))

    def number(self) -> int | float:
        """Return a number from the code, or a small one if it has none."""
        items = self._either(self.local.numbers, self.shared.numbers, 0.15)
        return choice(self.rng, items) if items else randbelow(self.rng, 10)

    def word(self) -> str:
        """Return a string from the code, or a short one if it has none."""
        items = self._either(self.local.words, self.shared.words, 0.2)
        return choice(self.rng, items or ("a", "b", "ab", "0", " "))

    def sample(self) -> str | None:
        """Return a whole string that some run suggested."""
        items = self._either(self.local.samples, self.shared.samples, 0.3)
        return choice(self.rng, items) if items else None

    def pattern(self) -> tuple[str, int] | None:
        """Return a regular expression that the code uses."""
        items = self._either(self.local.patterns, self.shared.patterns, 0.1)
        return choice(self.rng, items) if items else None

    def _either(self, local: Pool[T], shared: Pool[T], shared_share: float) -> list[T]:
        return shared.items if not local.items or self.rng.random() < shared_share else local.items
