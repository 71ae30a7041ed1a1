"""A rig's images to a panorama with distance."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

import numpy as np
from numpy.typing import ArrayLike, NDArray

from . import _native
from ._arrays import WRITABLE, Spec
from ._camera import numbers
from ._devices import Context
from ._libraries import Array, Library
from ._options import Quality, choice, counted, note, positive, whole
from ._plan import reuse
from ._rig import (
    FilePath,
    Rig,
    as_frame,
    as_rig,
    fitted,
    frame_specs,
    image_names,
    looks_for_circles,
)
from ._sequence import VideoPlan

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sgm", "wta", "pyramid"]
Axes = Literal["level", "rig"]


class StitchResult(NamedTuple):
    panorama: Array
    """In the images' format, and 0 where no camera sees."""
    distance: Array
    """float32 metres along the ray: infinity at the far limit, and NaN where no camera sees."""
    confidence: Array
    """uint8: 0 where the distance is a guess or unknown."""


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
    find_circles: bool
    bgr: bool
    device: str
    threads: int | None


class Stitcher(VideoPlan):
    """A plan for a rig's frames, with the options of `omnisweep stitch`.

    The first frame fixes the format and the device, and shows the image circles of cameras that
    have no mask.
    """

    _first_name = "images[0]"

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
        find_circles: bool = True,
        bgr: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        super().__init__(device, threads)
        self._rig = as_rig(rig)
        self._width = whole("width", width)
        self._find_circles, self._bgr = find_circles, bgr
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
        )

    @property
    def viewpoint(self) -> tuple[NDArray[np.float64], NDArray[np.float64]]:
        """The position and the rotation that take the panorama's coordinates to the rig's."""
        return np.array(self._pose[0]), np.array(self._pose[1])

    def __call__(
        self, images: Iterable[Array], *, out: Sequence[Array] | None = None
    ) -> StitchResult:
        """Stitches one image per camera. `out`, such as an earlier result, is written over."""
        return StitchResult._make(self._run(as_frame(self._rig, images), out))

    def sequence(
        self,
        frames: Iterable[Iterable[Array]],
        *,
        temporal: bool = True,
        results: Iterable[str] | None = None,
        ahead: int = 3,
    ) -> Iterator[StitchResult]:
        """Stitches a video, such as a `Capture`, with up to `ahead` frames in flight.

        `results` names the fields that are wanted; the others are None.
        """
        checked = (as_frame(self._rig, images) for images in frames)
        for result in self._sequence(checked, (), temporal, results, ahead):
            yield StitchResult._make(result)

    def _describe(self, inputs: Sequence[Array]) -> list[Spec]:
        return frame_specs(self._rig, inputs, image_names(self._rig), self._bgr)

    def _reads_pixels(self) -> bool:
        return looks_for_circles(self._rig, self._find_circles)

    def _settle(self, inputs: Sequence[Array], library: Library, context: Context) -> None:
        self._fitted = fitted(self._rig, inputs, self._inputs, self._find_circles)

    def _create(self, context: Context) -> tuple[_native.Handle, list[Spec | None]]:
        image = self._inputs[0]
        handle, remark = _native.stitcher(
            context.handle, context.gpu, self._fitted, image.format, self._pose, self._options
        )
        if remark:
            note(remark)
        shape = (self._width // 2, self._width)
        return handle, [
            image._replace(name="out.panorama", shape=shape + image.shape[2:], needs=WRITABLE),
            Spec("out.distance", shape, "float32", WRITABLE),
            Spec("out.confidence", shape, "uint8", WRITABLE),
        ]


def stitch(
    rig: Rig | FilePath,
    images: Iterable[Array],
    *,
    out: Sequence[Array] | None = None,
    **options: Unpack[StitchOptions],
) -> StitchResult:
    """Stitches one image per camera. The options are those of `Stitcher`, which suits video."""
    plan = Stitcher(rig, **options)
    frame = as_frame(plan._rig, images)
    return reuse(plan, frame, plan._rig, (plan._pose, options))(frame, out=out)
