"""Options as the C library takes them, and its notes."""

import operator
import sys
import warnings
from collections.abc import Sequence
from typing import Any, Literal, TypeVar

Quality = Literal["balanced", "fast", "best"]
Number = TypeVar("Number", int, float)


class Note(UserWarning):
    """Something that was assumed, adjusted or ignored: what the command prints as a note."""


def note(message: str) -> None:
    """Warns at the caller's line, however deep in the package this is."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, Note, stacklevel=level)


def choice(name: str, value: str, choices: Any) -> int:
    """The value's place in a Literal, whose order is that of the C enum."""
    names: tuple[str, ...] = choices.__args__
    if value not in names:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, names))}, not {value!r}")
    return names.index(value)


def positive(name: str, value: Number | None) -> Number:
    """None becomes the 0 that asks for the default."""
    if value is None:
        return 0
    if not value > 0:
        raise ValueError(f"{name} must be positive, not {value!r}")
    return value


def whole_pair(name: str, value: Sequence[int], meaning: str) -> tuple[int, int]:
    try:
        first, second = map(operator.index, value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be two whole numbers, {meaning}, not {value!r}") from None
    return first, second
