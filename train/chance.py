"""Random numbers. They come from `random.random` alone, whose sequence Python promises to keep."""

import math
import random
from collections.abc import Sequence
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray

T = TypeVar("T")


class Chance:
    """An independent stream for each key."""

    def __init__(self, *key: int | str) -> None:
        self._next = random.Random(" ".join(map(str, key))).random

    def even(self, low: float = 0, high: float = 1) -> float:
        return low + (high - low) * self._next()

    def scale(self, low: float, high: float) -> float:
        """Even in the logarithm."""
        return low * math.pow(high / low, self._next())

    def happens(self, share: float) -> bool:
        return self._next() < share

    def sometimes(self, share: float, low: float, high: float) -> float:
        """A scale for this share of draws, and otherwise 0."""
        return self.scale(low, high) * self.happens(share)

    def pick(self, choices: Sequence[T]) -> T:
        return choices[int(self._next() * len(choices))]

    def normal(self) -> float:
        return math.sqrt(-2 * math.log(1 - self._next())) * math.cos(math.tau * self._next())

    def normals(self, count: int = 3) -> NDArray[np.float64]:
        return np.array([self.normal() for _ in range(count)])

    def seed(self) -> int:
        return int(self._next() * 2**53)
