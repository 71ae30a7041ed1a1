"""Plans that take video: the temporal filter, and frames in flight."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain

import numpy as np

from . import _native
from ._arrays import Signature, Spec, Views, compute, lend
from ._devices import HOST
from ._libraries import NUMPY, Array, adopt
from ._plan import Plan

# As in sequence.h.
RESULT_BITS = {"panorama": 1, "distance": 2, "confidence": 4, "disparity": 8, "depth": 16}
MAX_AHEAD = 63


class _Loan:
    """Memory that goes back to its shelf once no array, view or tensor refers to it."""

    def __init__(self, memory: Array, shelf: deque[Array]) -> None:
        self._memory, self._shelf = memory, shelf
        self.__array_interface__ = memory.__array_interface__

    def __del__(self) -> None:
        self._shelf.append(self._memory)


def _arrays_for(spec: Spec | None) -> Iterator[Array]:
    """Reuses the results that the caller has dropped: new pages cost more than the copy to them."""
    shelf: deque[Array] = deque(maxlen=2)
    while True:
        yield spec and np.asarray(
            _Loan(shelf.pop() if shelf else np.empty(spec.shape, spec.dtype), shelf)
        )


def _field(spec: Spec) -> str:
    return spec.name.removeprefix("out.")


def _chosen(specs: Sequence[Spec | None], names: Iterable[str] | None) -> list[Spec | None]:
    if names is None:
        return list(specs)
    wanted = {names} if isinstance(names, str) else set(names)
    known = [_field(spec) for spec in specs if spec]
    if not wanted or not wanted <= set(known):
        raise ValueError(f"results must name some of {', '.join(map(repr, known))}, not {names!r}")
    return [spec if spec and _field(spec) in wanted else None for spec in specs]


class VideoPlan(Plan):
    _temporal = False

    def set_temporal(self, on: bool = True) -> None:
        """Switches the temporal filter on or off for later calls, and forgets earlier frames."""
        self._catch_up()
        with self._lock:
            if self._queue is not None:
                _native.set_temporal(self._handle, on)
            self._temporal = on

    def _start(self, handle: "_native.Handle") -> None:
        if self._temporal:
            _native.set_temporal(handle, True)
        self._handle = handle
        super()._start(handle)

    def _sequence(
        self,
        frames: Iterator[Sequence[Array]],
        masks: Sequence[Array],
        temporal: bool,
        results: Iterable[str] | None,
        ahead: int,
    ) -> Iterator[list[Array]]:
        """Runs a C plan of its own, so that this one stays free for other calls."""
        if not 0 <= ahead <= MAX_AHEAD:
            raise ValueError(f"ahead must lie between 0 and {MAX_AHEAD}, not {ahead!r}")
        first = next(frames, None)
        if first is None:
            return
        _, library = adopt(first[0], self._first_name)
        with self._lock:
            plan = self._new_handle([*first, *masks], library)
        outputs = _chosen(self._outputs, results)
        count, frames = len(first), chain([first], frames)
        del first

        def run(_gpu: int, views: Views, stream: int) -> None:
            _native.run(plan, views, stream)

        if library.gpu != HOST or not library.mutable:  # such arrays are computed where they lie
            _native.set_temporal(plan, temporal)
            signature = Signature((*self._inputs,), (*outputs,))
            staged = library.stager(signature, plan)
            for frame in frames:
                yield compute([*frame, *masks], None, signature, library, run, staged)
            return

        bits = sum(RESULT_BITS[_field(spec)] for spec in outputs if spec)
        mask_views = lend(masks, self._inputs[count:], library)
        sequence = _native.sequence(plan, bits, ahead + 1, temporal, mask_views)
        supplies = [_arrays_for(spec) for spec in outputs]

        def push(frame: Sequence[Array]) -> None:
            _native.push(sequence, lend(frame, self._inputs[:count], library))

        def copy_out(_gpu: int, views: Views, _stream: int) -> None:
            _native.pull(sequence, views)

        def pull() -> list[Array]:
            out = list(map(next, supplies)) if library is NUMPY else None
            return compute((), out, Signature((), (*outputs,)), library, copy_out)

        yield from _overlapped(frames, push, pull, ahead)


def _overlapped(
    frames: Iterator[Sequence[Array]],
    push: Callable[[Sequence[Array]], None],
    pull: Callable[[], list[Array]],
    ahead: int,
) -> Iterator[list[Array]]:
    """A frame that cannot be had or used fails after the results of those before it."""
    pushed = map(push, frames)
    in_flight = 0
    while True:
        try:
            next(pushed)
        except Exception as reason:
            for _ in range(in_flight):
                yield pull()
            if isinstance(reason, StopIteration):
                return
            raise
        if in_flight < ahead:
            in_flight += 1
        else:
            yield pull()
