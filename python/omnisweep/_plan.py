"""What all plans do, and the plans that one-line calls keep for arrays on a GPU."""

import weakref
from collections.abc import Callable, Hashable, Sequence
from functools import partial
from typing import Any, TypeVar, cast

from . import _native
from ._arrays import Call, Signature, Spec, Views, compute, examine
from ._devices import HOST, Context, Guarded, context_for, place_name
from ._libraries import Array, Library, adopt
from ._options import thread_count

KEPT_PLANS = 4


class Plan(Guarded):
    """Set up by its first frame, as the command is by a sequence's."""

    _first_name: str

    def __init__(self, device: str, threads: int | None) -> None:
        super().__init__()
        self._device = str(device)  # a torch.device will do
        self._threads = thread_count(threads)
        self._context: Context | None = None
        self._inputs: list[Spec] = []
        self._outputs: list[Spec | None] = []
        self._queue: Callable[..., bool] | None = None
        self._signature = Signature((), ())
        self._staged: dict[Library, Call | None] = {}
        self._captured = False
        self._one_line = False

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

    def _new_handle(self, inputs: Sequence[Array], library: Library) -> "_native.Handle":
        follows_arrays = library.gpu != HOST and self._device in ("auto", "cuda")
        place = library.place if follows_arrays else self._device
        context = self._context or context_for(place, self._threads)
        self._check_place(library.gpu, context)
        if not self._outputs:
            if library.traced and self._reads_pixels():
                raise TypeError(
                    "the first frame's pixels decide the image circles or the disparity range, so "
                    "call a plan once before JAX traces it, or give `disparities` and "
                    "find_circles=False"
                )
            self._inputs = self._describe(inputs)
            for array, spec in zip(inputs, self._inputs, strict=True):
                if array is not None or not spec.optional:
                    examine(array, spec, library)
            self._settle(inputs, library, context)
        handle, self._outputs = self._create(context)
        self._signature = Signature((*self._inputs,), (*self._outputs,))
        self._context = context
        return handle

    def _start(self, handle: "_native.Handle") -> None:
        self._queue = partial(_native.run, handle)

    def _check_place(self, gpu: int, context: Context | None) -> None:
        if context and gpu not in (HOST, context.gpu):
            places = "the CPU" if context.gpu == HOST else f"the CPU or {context.name}"
            raise ValueError(
                f"the plan computes on {context.name}, so {self._first_name} must be on {places}, "
                f"not on {place_name(gpu)}"
            )

    def _run(self, inputs: Sequence[Array], out: Sequence[Array] | None) -> list[Array]:
        _, library = adopt(inputs[0], self._first_name)
        if self._staged and library.mutable:
            self._catch_up()
        if self._queue is None:
            with self._lock:
                if self._queue is None:
                    self._start(self._new_handle(inputs, library))
        staged = None if library.mutable else self._staged.get(library) or self._stage(library)
        return compute(inputs, out, self._signature, library, self._work, staged)

    def _stage(self, library: Library) -> Call | None:
        """A one-line call remembers no frames, so JAX may treat it like any other function."""
        plan = None if self._one_line else weakref.ref(self)
        return self._staged.setdefault(library, library.stager(self._signature, plan))

    def _catch_up(self) -> None:
        for library in list(self._staged):
            library.catch_up(weakref.ref(self))

    def _work(self, gpu: int, views: Views, stream: int) -> None:
        if gpu != HOST:
            self._check_place(gpu, self._context)
        with self._lock:
            assert self._queue is not None
            self._captured |= self._queue(views, stream)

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
        fresh._one_line = True
        if (library.gpu == HOST and not library.traced) or fresh._reads_pixels():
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
