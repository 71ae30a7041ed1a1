"""Options as the C library takes them, and its notes."""

import math
import numbers
import operator
import sys
import warnings
from collections.abc import Sequence
from typing import Any, Literal

Quality = Literal["balanced", "fast", "best"]
Comparison = Literal["first", "worst"]
CHOSEN = 2
LARGEST = 2**31 - 1


class Note(UserWarning):
    """Something that was assumed, adjusted or ignored: what the command prints as a note."""


def note(message: str) -> None:
    """Warns at the caller's line, however deep in the package this is."""
    level = 1
    while sys._getframe(level - 1).f_globals.get("__package__") == __package__:
        level += 1
    warnings.warn(message, Note, stacklevel=level)


def tell(notes: list[str]) -> None:
    while notes:
        note(notes.pop(0))


def choice(name: str, value: str, choices: Any) -> int:
    """The value's place in a Literal, whose order is that of the C enum."""
    names: tuple[str, ...] = choices.__args__
    if value not in names:
        raise ValueError(f"{name} must be one of {', '.join(map(repr, names))}, not {value!r}")
    return names.index(value)


def _number(name: str, value: float) -> float:
    if not isinstance(value, numbers.Real) and getattr(value, "shape", None) != ():
        raise TypeError(f"{name} must be a number, not {value!r}")
    return value


def positive(name: str, value: float | None) -> float:
    """None becomes the 0 that asks for the default."""
    if value is None:
        return 0
    if not _number(name, value) > 0:
        raise ValueError(f"{name} must be positive, not {value!r}")
    return float(value)


def amount(name: str, value: float | None, most: float = math.inf) -> float:
    """For a number that may be 0, which the library takes as any negative one."""
    if value is None:
        return 0
    if not 0 <= _number(name, value) <= most:
        limits = "be at least 0" if most == math.inf else f"lie between 0 and {most}"
        raise ValueError(f"{name} must {limits}, not {value!r}")
    return float(value) or -1


def switch(name: str, value: bool) -> bool:
    """The command's word "off" would count as true."""
    if value not in (True, False):
        raise TypeError(f"{name} must be True or False, not {value!r}")
    return bool(value)


def whole(name: str, value: int, largest: int = LARGEST) -> int:
    try:
        number = operator.index(value)
    except TypeError:
        raise TypeError(f"{name} must be a whole number, not {value!r}") from None
    if abs(number) > largest:
        raise ValueError(f"{name} is far too large: {number}")
    return number


def counted(name: str, value: int | None, largest: int = LARGEST) -> int:
    """As `positive`, for a whole number."""
    if value is None:
        return 0
    number = whole(name, value, largest)
    positive(name, number)
    return number


def thread_count(threads: int | None) -> int:
    """As for the command, 0 asks for one per CPU."""
    return 0 if threads == 0 else counted("threads", threads)


def whole_pair(name: str, value: Sequence[int], meaning: str) -> tuple[int, int]:
    try:
        first, second = map(operator.index, value)
    except (TypeError, ValueError):
        raise ValueError(f"{name} must be two whole numbers, {meaning}, not {value!r}") from None
    return whole(name, first), whole(name, second)


def compared(pair: Comparison | tuple[int, int]) -> tuple[int, tuple[int, int]]:
    """The choice and the cameras of osw_overlap_options."""
    if isinstance(pair, str):
        return choice("pair", pair, Comparison), (0, 0)
    return CHOSEN, whole_pair("pair", pair, "the indices of two images")
