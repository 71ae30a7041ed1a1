"""What differs between array libraries. None but NumPy is imported before its arrays are seen."""

import functools
import importlib
import operator
import sys
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any, TypeAlias

import numpy as np

from . import _native
from ._devices import HOST, context_for, place_name

Array: TypeAlias = Any
Shape: TypeAlias = tuple[int, ...]


class Library:
    """One library's arrays on one device. This is NumPy, which the others are variations of."""

    name = "NumPy"
    array_type: type[Any] = np.ndarray
    mutable = True

    def __init__(self, gpu: int) -> None:
        self.gpu = gpu
        self.place = place_name(gpu)
        # Gives a capsule, for use on `stream()`. It runs for every array, so it is a C function.
        self.export: Callable[[Array], object] = operator.attrgetter("__array_struct__")

    @functools.cached_property
    def lender(self) -> tuple[object, ...]:
        """What view.c needs to borrow an array."""
        return self.array_type, self.export, self.gpu

    def stream(self) -> int:
        return 0

    def empty(self, shape: Shape, dtype: str) -> Array:
        return np.empty(shape, dtype)

    def from_host(self, array: Array) -> Array:
        return array

    def to_host(self, array: Array) -> Array:
        return array

    def packed(self, array: Array, dtype: str, reverse: bool) -> Array:
        copy = self.empty(tuple(array.shape), dtype)
        self.assign(copy, array, reverse)
        return copy

    def assign(self, target: Array, source: Array, reverse: bool) -> None:
        """`reverse` turns the order of three channels round."""
        if reverse:
            for channel in range(3):
                target[..., channel] = source[..., 2 - channel]
        else:
            target[...] = source

    def publish(self, results: list[Array], views: object) -> list[Array]:
        """Makes the results safe to use, once their work is queued."""
        return results


class Torch(Library):
    name = "PyTorch"

    def __init__(self, gpu: int) -> None:
        super().__init__(gpu)
        self.torch = torch = sys.modules["torch"]
        self.array_type = torch.Tensor
        self.device = torch.device(self.place)
        # Tensor.__dlpack__ and torch.cuda.current_stream take ten times as long as these two.
        self.export = importlib.import_module("torch.utils.dlpack").to_dlpack
        self.raw_stream = getattr(torch._C, "_cuda_getCurrentRawStream", None) or (
            lambda gpu: torch.cuda.current_stream(gpu).cuda_stream
        )

    def stream(self) -> int:
        return 0 if self.gpu == HOST else self.raw_stream(self.gpu)

    def empty(self, shape: Shape, dtype: str) -> Array:
        return self.torch.empty(size=shape, dtype=getattr(self.torch, dtype), device=self.device)

    def from_host(self, array: Array) -> Array:
        return self.torch.from_numpy(array).to(self.device)

    def to_host(self, array: Array) -> Array:
        return array.detach().cpu().numpy()


class CuPy(Library):
    name = "CuPy"

    def __init__(self, gpu: int) -> None:
        super().__init__(gpu)
        self.cupy = sys.modules["cupy"]
        self.array_type = self.cupy.ndarray
        self.export = operator.methodcaller("__dlpack__", stream=-1)  # we use its current stream

    def stream(self) -> int:
        return int(self.cupy.cuda.get_current_stream(self.gpu).ptr)

    def empty(self, shape: Shape, dtype: str) -> Array:
        if self.cupy.cuda.runtime.getDevice() == self.gpu:
            return self.array_type(shape, dtype)
        with self.cupy.cuda.Device(self.gpu):
            return self.array_type(shape, dtype)

    def from_host(self, array: Array) -> Array:
        with self.cupy.cuda.Device(self.gpu):
            return self.cupy.asarray(array)

    def to_host(self, array: Array) -> Array:
        return array.get()

    def assign(self, target: Array, source: Array, reverse: bool) -> None:
        with self.cupy.cuda.Device(self.gpu):
            target[...] = source[..., ::-1] if reverse else source


class Jax(Library):
    """JAX has no current stream. The work goes on one that it keeps for other libraries' arrays,
    and results are handed back through DLPack, which tells JAX what to wait for."""

    name = "JAX"
    mutable = False

    def __init__(self, device: Any) -> None:
        super().__init__(HOST if device.platform == "cpu" else device.local_hardware_id)
        self.jax = sys.modules["jax"]
        self.array_type = self.jax.Array
        self.device = device
        self.own_stream = 0 if self.gpu == HOST else device.get_stream_for_external_ready_events()
        here = self.jax.device_put(0, device).sharding
        self.zeros = self.jax.jit(self.jax.numpy.zeros, static_argnums=(0, 1), out_shardings=here)
        self.keeper = ThreadPoolExecutor(1)
        self.export = operator.methodcaller("__dlpack__", stream=self.own_stream or None)

    def stream(self) -> int:
        return self.own_stream

    def empty(self, shape: Shape, dtype: str) -> Array:
        return self.zeros(shape, dtype)

    def from_host(self, array: Array) -> Array:
        return self.jax.device_put(array, self.device)

    def to_host(self, array: Array) -> Array:
        return np.asarray(array)

    def packed(self, array: Array, dtype: str, reverse: bool) -> Array:
        return array[..., ::-1] if reverse else array.ravel().reshape(array.shape).astype(dtype)

    def publish(self, results: list[Array], views: object) -> list[Array]:
        if self.gpu == HOST:
            return results
        # JAX would reuse the memory of an array that is dropped, while the work still needs it.
        context = context_for(self.place).handle
        self.keeper.submit(lambda _: _native.wait(context, self.own_stream), views)
        from_dlpack = importlib.import_module("jax.dlpack").from_dlpack
        return [None if array is None else from_dlpack(Pending(array, self)) for array in results]


class Pending:
    """Offers a JAX array through DLPack while our stream is still filling it."""

    def __init__(self, array: Array, library: Jax) -> None:
        self.array = array
        self.library = library

    def __dlpack_device__(self) -> object:
        return self.array.__dlpack_device__()

    def __dlpack__(self, *, stream: int | None = None, **options: object) -> object:
        _native.chain(self.library.gpu, self.library.own_stream, stream or 0)
        return self.array.__dlpack__(stream=stream, **options)


NUMPY = Library(HOST)
_torch = functools.cache(Torch)
_cupy = functools.cache(CuPy)
_jax = functools.cache(Jax)


def _of_tensor(tensor: Array) -> Library:
    if tensor.is_cuda:
        return _torch(tensor.get_device())
    if not tensor.is_cpu:
        raise ValueError(f"a tensor must be on the CPU or a CUDA device, not on {tensor.device}")
    return _torch(HOST)


def _of_jax_array(array: Array) -> Library:
    if isinstance(array, sys.modules["jax"].core.Tracer):
        raise TypeError("a JAX array must be concrete: call omnisweep outside jit, grad and vmap")
    device, *others = array.devices()
    if others:
        raise ValueError(f"a JAX array must be on one device, not on {len(others) + 1}")
    return _jax(device)


_KINDS: list[tuple[str, str, Callable[[Array], Library]]] = [
    ("numpy", "ndarray", lambda _: NUMPY),
    ("torch", "Tensor", _of_tensor),
    ("cupy", "ndarray", lambda array: _cupy(array.data.device_id)),
    ("jax", "Array", _of_jax_array),
]
_finders: dict[type, Callable[[Array], Library]] = {}


def find_library(array: Array) -> Library | None:
    finder = _finders.get(type(array))
    if finder is not None:
        return finder(array)
    for module, name, finder in _KINDS:
        if isinstance(array, getattr(sys.modules.get(module), name, ())):
            _finders[type(array)] = finder
            return finder(array)
    return None


def adopt(array: Array, name: str) -> tuple[Array, Library]:
    """An array of another library, or a Pillow image, becomes NumPy's if it is on the host."""
    library = find_library(array)
    if library is not None:
        return array, library
    if hasattr(array, "__array_interface__") or isinstance(array, memoryview):
        return np.asarray(array), NUMPY
    if hasattr(array, "__dlpack__") and array.__dlpack_device__()[0] == 1:
        return np.from_dlpack(array), NUMPY
    raise TypeError(
        f"{name} must be a NumPy, PyTorch, CuPy or JAX array, not {type(array).__name__}"
    )
