"""Two images to disparity and depth."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING, Literal, NamedTuple, TypedDict

from . import _native
from ._arrays import WRITABLE, Spec, image_spec, lend, mask_spec
from ._devices import Context
from ._libraries import Array, Library
from ._options import Quality, choice, counted, note, whole
from ._plan import reuse
from ._rig import FilePath, Rig, as_rig, fitted, frame_specs, looks_for_circles
from ._sequence import VideoPlan

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sgm", "bm"]
MAX_DISPARITIES = 1024
OFF = -1


class StereoResult(NamedTuple):
    disparity: Array
    """float32 pixels, NaN where unknown: left's (x, y) is right's (x - disparity, y)."""
    confidence: Array
    """uint8: 0 where the disparity is unknown or filled in."""
    depth: Array
    """float32 metres along the first camera's z. None without a rig."""


class StereoOptions(TypedDict, total=False):
    rig: Rig | FilePath | None
    disparities: int | None
    min_disparity: int | None
    method: Method
    quality: Quality
    paths: int | None
    window: int | None
    prefilter_cap: int | None
    texture: int | None
    uniqueness: int | None
    left_right: int | None
    speckle_size: int | None
    subpixel: bool
    fill: bool
    raw: bool
    memory: int | None
    find_circles: bool
    bgr: bool
    device: str
    threads: int | None


def _switchable(name: str, value: int | None, zero_is_off: bool) -> int:
    if value is True:
        return 0
    return OFF if value is False or (zero_is_off and value == 0) else counted(name, value)


def _as_pair(images: Iterable[Array]) -> list[Array]:
    pair = list(images)
    if len(pair) != 2:
        raise ValueError(f"a frame must have a left and a right image, not {len(pair)} images")
    return pair


class StereoMatcher(VideoPlan):
    """A plan for pairs, with the options of `omnisweep stereo`. False switches a filter off.

    Without a rig the images must be rectified. The first pair fixes the size, the format and the
    device, and without `disparities` the range.
    """

    _first_name = "left"

    def __init__(
        self,
        rig: Rig | FilePath | None = None,
        *,
        disparities: int | None = None,
        min_disparity: int | None = None,
        method: Method = "sgm",
        quality: Quality = "balanced",
        paths: int | None = None,
        window: int | None = None,
        prefilter_cap: int | None = None,
        texture: int | None = None,
        uniqueness: int | None = None,
        left_right: int | None = None,
        speckle_size: int | None = None,
        subpixel: bool = True,
        fill: bool = False,
        raw: bool = False,
        memory: int | None = None,
        find_circles: bool = True,
        bgr: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        super().__init__(device, threads)
        self._rig = None if rig is None else as_rig(rig)
        if self._rig is not None and len(self._rig) != 2:
            raise ValueError(f"stereo needs a rig of two cameras, not {len(self._rig)}")
        self._find_circles, self._bgr = find_circles, bgr
        self._given_least = None if min_disparity is None else whole("min_disparity", min_disparity)
        self._given_count = counted("disparities", disparities)
        self._range = (self._given_least or 0, self._given_count)
        self._options = (
            choice("method", method, Method),
            choice("quality", quality, Quality),
            counted("paths", paths),
            counted("window", window),
            _switchable("prefilter_cap", prefilter_cap, zero_is_off=False),
            _switchable("texture", texture, zero_is_off=True),
            _switchable("uniqueness", uniqueness, zero_is_off=True),
            _switchable("left_right", left_right, zero_is_off=False),
            _switchable("speckle_size", speckle_size, zero_is_off=True),
            0 if subpixel else OFF,
            fill,
            raw,
            counted("memory", memory, sys.maxsize),
        )

    @property
    def disparity_range(self) -> range | None:
        """The disparities that are tried. None until the first pair has decided them."""
        least, count = self._range
        return range(least, least + count) if count else None

    def __call__(
        self,
        left: Array,
        right: Array,
        *,
        left_mask: Array = None,
        right_mask: Array = None,
        out: Sequence[Array] | None = None,
    ) -> StereoResult:
        """A mask is 0 where its image is unusable. `out`, such as an earlier result, is written."""
        return StereoResult._make(self._run((left, right, left_mask, right_mask), out))

    def sequence(
        self,
        frames: Iterable[Iterable[Array]],
        *,
        left_mask: Array = None,
        right_mask: Array = None,
        temporal: bool = True,
        results: Iterable[str] | None = None,
        ahead: int = 3,
    ) -> Iterator[StereoResult]:
        """Matches a video of pairs, as `Stitcher.sequence` stitches. The masks hold for all."""
        masks = (left_mask, right_mask)
        for result in self._sequence(map(_as_pair, frames), masks, temporal, results, ahead):
            yield StereoResult._make(result)

    def _describe(self, inputs: Sequence[Array]) -> list[Spec]:
        if self._rig is None:
            left = image_spec(inputs[0], "left", self._bgr)
            right = left._replace(name="right")
        else:
            left, right = frame_specs(self._rig, inputs[:2], ("left", "right"), self._bgr)
        return [left, right, mask_spec("left_mask", left), mask_spec("right_mask", right)]

    def _reads_pixels(self) -> bool:
        return not self._given_count or (
            self._rig is not None and looks_for_circles(self._rig, self._find_circles)
        )

    def _settle(self, inputs: Sequence[Array], library: Library, context: Context) -> None:
        left, rig = self._inputs[0], None
        if self._rig is not None:
            rig = fitted(self._rig, inputs, self._inputs[:2], self._find_circles)
        self._settled = (rig, left.shape[:2], left.format, self._options)
        if not self._given_count:
            views = lend(inputs, self._inputs, library)
            _native.wait(context.handle, library.stream())
            self._range = self._cover(*_native.find_range(context.handle, self._settled, views))

    def _cover(self, least: int, count: int) -> tuple[int, int]:
        """A given least disparity stays, and then the images decide only where the range ends."""
        start = least if self._given_least is None else self._given_least
        needed = least + count - start
        if 1 <= needed <= MAX_DISPARITIES:
            return start, needed
        note(
            f"the images seem to need disparities from {least} to {least + count - 1}, which a "
            f"range that starts at min_disparity={start} cannot cover"
        )
        return start, count if needed < 1 else MAX_DISPARITIES

    def _create(self, context: Context) -> tuple[_native.Handle, list[Spec | None]]:
        shape = self._inputs[0].shape[:2]
        return _native.stereo(context.handle, context.gpu, self._settled, *self._range), [
            Spec("out.disparity", shape, "float32", WRITABLE),
            Spec("out.confidence", shape, "uint8", WRITABLE),
            None if self._rig is None else Spec("out.depth", shape, "float32", WRITABLE),
        ]


def stereo(
    left: Array,
    right: Array,
    *,
    left_mask: Array = None,
    right_mask: Array = None,
    out: Sequence[Array] | None = None,
    **options: Unpack[StereoOptions],
) -> StereoResult:
    """Matches a pair. The options are those of `StereoMatcher`, which suits video."""
    plan = StereoMatcher(**options)
    plan = reuse(plan, (left, right), plan._rig, options)
    return plan(left, right, left_mask=left_mask, right_mask=right_mask, out=out)
