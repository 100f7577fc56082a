"""The generator that a random map gets."""

from __future__ import annotations

from typing import TYPE_CHECKING

from headrace import _native

if TYPE_CHECKING:
    from typing_extensions import Self


class Random:
    """A generator whose sequences are the same as in C++, and fixed for all releases.

    For whole arrays, seed NumPy's with it: `numpy.random.default_rng(random.bits())`.
    """

    __slots__ = ("_generator",)

    def __init__(self, seed: int) -> None:
        self._generator = _native.random(seed)

    @classmethod
    def _wrap(cls, generator: _native.Random) -> Self:
        random = object.__new__(cls)
        random._generator = generator
        return random

    def child(self, number: int) -> Self:
        """An independent generator for each number. This one is unchanged."""
        return self._wrap(self._generator.child(number))

    def bits(self) -> int:
        """64 random bits."""
        return self._generator.bits()

    def below(self, limit: int) -> int:
        """An integer from 0 to below `limit`."""
        return self._generator.below(limit)

    def uniform(self, low: float = 0, high: float = 1) -> float:
        """A number between `low` and `high`, with the precision of float32."""
        return self._generator.uniform(low, high)

    def normal(self) -> float:
        """A number with mean 0 and standard deviation 1."""
        return self._generator.normal()
