"""A rig's images to a panorama with distance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Literal, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import PACKED, WRITABLE, Spec
from ._camera import numbers
from ._devices import Context
from ._libraries import Array, uncompiled
from ._options import Quality, amount, choice, counted, note, positive, switch, whole
from ._results import StitchResult
from ._rig import FilePath, Rig, as_frame, as_rig, frame_specs, image_names
from ._sequence import VideoPlan, call_once

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sgm", "wta", "pyramid"]
Axes = Literal["level", "rig"]


class StitchOptions(TypedDict, total=False):
    width: int
    method: Method
    quality: Quality
    near: float | None
    far: float | None
    steps: int | None
    depth_scale: float | None
    cameras_per_direction: int | None
    center: ArrayLike | None
    axes: Axes
    radius: float | None
    fill: bool
    min_confidence: float | None
    align: bool
    find_circles: bool
    bgr: bool
    device: str
    threads: int | None


class Stitcher(VideoPlan):
    """A plan for a rig's frames, with the options of `omnisweep stitch`.

    The first frame fixes the format and the device. The first that shows something aligns the
    cameras, and gives the image circles of those that have no mask.
    """

    _first_name = "images[0]"
    _rig: Rig

    def __init__(
        self,
        rig: Rig | FilePath,
        *,
        width: int = 2048,
        method: Method = "sgm",
        quality: Quality = "balanced",
        near: float | None = None,
        far: float | None = None,
        steps: int | None = None,
        depth_scale: float | None = None,
        cameras_per_direction: int | None = None,
        center: ArrayLike | None = None,
        axes: Axes = "level",
        radius: float | None = None,
        fill: bool = False,
        min_confidence: float | None = None,
        align: bool = True,
        find_circles: bool = True,
        bgr: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        super().__init__(as_rig(rig), align, find_circles, device, threads)
        self._width = whole("width", width)
        self._bgr = bgr
        centroid, rotation = _native.viewpoint(self._rig._handle, choice("axes", axes, Axes))
        self._pose = (centroid if center is None else numbers("center", center, (3,)), rotation)
        scale = positive("depth_scale", depth_scale)
        self._options = (
            counted("width", width),
            choice("method", method, Method),
            choice("quality", quality, Quality),
            counted("steps", steps),
            counted("cameras_per_direction", cameras_per_direction),
            positive("near", near),
            positive("far", far),
            1 / scale if scale > 1 else scale,
            positive("radius", radius),
            amount("min_confidence", min_confidence, 1),
            switch("fill", fill),
        )

    @property
    def viewpoint(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The position and the rotation that take the panorama's coordinates to the rig's."""
        return np.array(self._pose[0]), np.array(self._pose[1])

    @uncompiled
    def __call__(
        self,
        images: Iterable[Array],
        *,
        late: Iterable[int] = (),
        out: Sequence[Array] | None = None,
    ) -> StitchResult:
        """Stitches one image per camera, without those whose indices are in `late`. `out`, such as
        an earlier result, is written over."""
        frame, bits = self._read(images, late)
        return StitchResult._of(self._call(frame, StitchResult._targets(out), bits))

    def sequence(
        self,
        frames: Iterable[Iterable[Array]],
        *,
        temporal: bool = True,
        results: Iterable[str] | None = None,
        ahead: int = 3,
    ) -> Iterator[StitchResult]:
        """Stitches a video, such as a `Capture`, with up to `ahead` frames in flight.

        `results` names the arrays that are wanted; the others but `states` are None. A `Frame`
        marks late cameras.
        """
        for result in self._sequence(frames, (), temporal, results, ahead):
            yield StitchResult._of(result)

    def _as_frame(self, images: Iterable[Array]) -> list[Array]:
        return as_frame(self._rig, images)

    def _describe(self, inputs: Sequence[Array]) -> list[Spec]:
        return frame_specs(self._rig, inputs, image_names(self._rig), self._bgr)

    def _create(self, context: Context) -> tuple[_native.Handle, list[Spec | None]]:
        assert self._fit is not None and self._fit.rig is not None
        image = self._inputs[0]
        settings = (image.format, self._pose, self._options, self._one_line)
        handle, remark, solves = _native.stitcher(
            context.handle, context.gpu, self._fit.rig, *settings
        )
        if remark:
            note(remark)
        self._area = "sphere" if solves else None
        shape = (self._width // 2, self._width)
        return handle, [
            image._replace(name="out.panorama", shape=shape + image.shape[2:], needs=WRITABLE),
            Spec("out.distance", shape, "float32", WRITABLE),
            Spec("out.confidence", shape, "uint8", WRITABLE),
            Spec("out.states", (len(self._rig),), "uint8", PACKED | WRITABLE),
        ]


@uncompiled
def stitch(
    rig: Rig | FilePath,
    images: Iterable[Array],
    *,
    late: Iterable[int] = (),
    out: Sequence[Array] | None = None,
    **options: Unpack[StitchOptions],
) -> StitchResult:
    """Stitches one image per camera. The options are those of `Stitcher`, which suits video."""
    make = partial(Stitcher, as_rig(rig), **options)
    center = options.get("center")  # whose own repr may be rounded
    key = (None if center is None else numbers("center", center, (3,)), options)
    return StitchResult._of(call_once(make, key, images, (), StitchResult._targets(out), late))
