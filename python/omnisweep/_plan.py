"""What all plans do, and the plans that one-line calls keep for arrays on a GPU."""

from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

from . import _native
from ._arrays import Spec, examine, fill, lend
from ._devices import HOST, Context, Guarded, context_for
from ._libraries import Array, Library, adopt
from ._options import positive

KEPT_PLANS = 4


class Plan(Guarded):
    """Set up by its first frame, as the command is by a sequence's."""

    _first_name: str

    def __init__(self, device: str, threads: int | None) -> None:
        super().__init__()
        self._device = device
        self._threads = positive("threads", threads)
        self._context: Context | None = None
        self._inputs: list[Spec] = []
        self._outputs: list[Spec | None] = []
        self._queue: Callable[..., bool] | None = None
        self._captured = False

    @property
    def device(self) -> str | None:
        """Where it computes, such as "cuda:0". None before the first frame."""
        return self._context.name if self._context else None

    def _describe(self, inputs: Sequence[Array]) -> list[Spec]:
        raise NotImplementedError

    def _settle(self, inputs: Sequence[Array], library: Library, context: Context) -> None:
        """Learns from the first frame what the options leave open."""

    def _create(self, context: Context) -> tuple["_native.Handle", list[Spec | None]]:
        """The C plan, and its results."""
        raise NotImplementedError

    def _reads_pixels(self) -> bool:
        """Whether settling depends on what the first frame shows."""
        return False

    def _set_up(self, inputs: Sequence[Array], library: Library) -> Callable[..., bool]:
        follows_arrays = library.gpu != HOST and self._device in ("auto", "cuda")
        context = context_for(library.place if follows_arrays else self._device, self._threads)
        self._check_place(library, context)
        if not self._outputs:
            self._inputs = self._describe(inputs)
            for array, spec in zip(inputs, self._inputs, strict=True):
                if array is not None or not spec.optional:
                    examine(array, spec, library)
            self._settle(inputs, library, context)
        handle, self._outputs = self._create(context)
        self._context = context
        self._queue = partial(_native.run, handle)
        return self._queue

    def _check_place(self, library: Library, context: Context | None) -> None:
        if context and library.gpu not in (HOST, context.gpu):
            places = "the CPU" if context.gpu == HOST else f"the CPU or {context.name}"
            raise ValueError(
                f"the plan computes on {context.name}, so {self._first_name} must be on {places}, "
                f"not on {library.place}"
            )

    def _run(self, inputs: Sequence[Array], out: Sequence[Array] | None) -> list[Array]:
        _, library = adopt(inputs[0], self._first_name)
        with self._lock:
            queue = self._queue or self._set_up(inputs, library)
            if library.gpu != HOST:
                self._check_place(library, self._context)
            views = lend(inputs, self._inputs, library)
            results, captured = fill(views, out, self._outputs, library, queue)
            self._captured |= captured
        return results

    def _after_fork(self) -> None:
        super()._after_fork()
        if self._context and self._context.gpu != HOST:
            self._context = self._queue = None


AnyPlan = TypeVar("AnyPlan", bound=Plan)


class KeptPlans(Guarded):
    """Making and freeing a plan both wait for the GPU, which a call on its arrays should not."""

    def __init__(self) -> None:
        super().__init__()
        self._plans: dict[Hashable, Plan] = {}

    def reuse(self, fresh: AnyPlan, inputs: Sequence[Array], rig: object, options: Any) -> AnyPlan:
        """An earlier plan that is the same as `fresh` would become, or else `fresh`."""
        _, library = adopt(inputs[0], fresh._first_name)
        if library.gpu == HOST or fresh._reads_pixels():
            return fresh
        key = (type(fresh), library.gpu, rig, repr(options), *fresh._describe(inputs))
        with self._lock:
            plan = self._plans[key] = self._plans.pop(key, fresh)
            if plan is fresh:
                # A CUDA graph may replay a plan at any time.
                spare = [key for key, kept in self._plans.items() if not kept._captured]
                for oldest in spare[:-KEPT_PLANS]:
                    del self._plans[oldest]
        return cast(AnyPlan, plan)


reuse = KeptPlans().reuse
