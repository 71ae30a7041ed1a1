"""Two images to disparity and depth."""

from __future__ import annotations

import sys
from collections.abc import Iterable, Iterator, Sequence
from functools import partial
from typing import TYPE_CHECKING, Any, Literal, NamedTuple, TypedDict

from . import _native
from ._arrays import PACKED, WRITABLE, Spec, Views, image_spec, mask_spec
from ._devices import Context
from ._fitting import Alignment, Fit
from ._health import late_bits
from ._libraries import Array, uncompiled
from ._options import Quality, amount, choice, counted, note, positive, whole
from ._results import StereoResult
from ._rig import FilePath, Rig, as_rig, frame_specs
from ._sequence import VideoPlan, call_once

if TYPE_CHECKING:
    from typing_extensions import Unpack

Method = Literal["sgm", "bm"]
OFF = -1


class Search(NamedTuple):
    """The options that osw_stereo_fit may set."""

    least: int
    length: int
    extend_range: int = 0
    vertical_offset: tuple[float, float, float] = (0, 0, 0)


class StereoOptions(TypedDict, total=False):
    rig: Rig | FilePath | None
    disparities: int | None
    min_disparity: int | None
    near: float | None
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
    min_confidence: float | None
    align: bool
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


def _rows_alignment(search: Search | None) -> Alignment:
    if search is None:
        message = "The images hold too few matches to check that their rows agree."
        return Alignment("unchecked", message, (0, 0), 0)
    if not any(search.vertical_offset):
        return Alignment("fits", "The images' rows agree.", (0, 0), 0)
    rows = search.vertical_offset[0]
    message = (
        f"The images' rows did not agree, so the right one was aligned. Its middle was "
        f"{abs(rows):.1f} rows too {'high' if rows < 0 else 'low'}."
    )
    return Alignment("aligned", message, (0, 0), rows)


class StereoMatcher(VideoPlan):
    """A plan for pairs, with the options of `omnisweep stereo`. False switches a filter off.

    Without a rig the images must be rectified. The first pair fixes the size, the format and the
    device. The first that shows something aligns the cameras, and without `disparities` or `near`
    decides the range.
    """

    _first_name = "left"
    _area = "image"

    def __init__(
        self,
        rig: Rig | FilePath | None = None,
        *,
        disparities: int | None = None,
        min_disparity: int | None = None,
        near: float | None = None,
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
        min_confidence: float | None = None,
        align: bool = True,
        raw: bool = False,
        memory: int | None = None,
        find_circles: bool = True,
        bgr: bool = False,
        device: str = "auto",
        threads: int | None = None,
    ) -> None:
        super().__init__(None if rig is None else as_rig(rig), align, find_circles, device, threads)
        if self._rig is not None and len(self._rig) != 2:
            raise ValueError(f"stereo needs a rig of two cameras, not {len(self._rig)}")
        if near is not None and rig is None:
            raise ValueError("near is in metres, which needs a rig; give one, or `disparities`")
        if near is not None and disparities is not None:
            raise ValueError("near and disparities both set where the range ends; give one")
        self._bgr = bgr
        self._aligns &= not (raw and rig is None)  # the bare winner is of the images as they are
        self._keeps_start = min_disparity is not None
        least = 0 if min_disparity is None else whole("min_disparity", min_disparity)
        self._given = Search(least, counted("disparities", disparities))
        self._finds_range = disparities is None and near is None
        self._range = self._given[:2]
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
            amount("min_confidence", min_confidence, 1),
            positive("near", near),
        )

    @property
    def disparity_range(self) -> range | None:
        """The disparities that are tried. None until the first pair has decided them."""
        least, count = self._range
        return range(least, least + count) if count else None

    @uncompiled
    def __call__(
        self,
        left: Array,
        right: Array,
        *,
        left_mask: Array = None,
        right_mask: Array = None,
        late: Iterable[int] = (),
        out: Sequence[Array] | None = None,
    ) -> StereoResult:
        """A mask is 0 where its image is unusable. `late` lists the cameras, 0 or 1, whose images
        are from another time. `out`, such as an earlier result, is written over."""
        inputs, bits = (left, right, left_mask, right_mask), late_bits((left, right), late)
        return StereoResult._of(self._call(inputs, StereoResult._targets(out), bits))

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
        for result in self._sequence(frames, masks, temporal, results, ahead):
            yield StereoResult._of(result)

    def _as_frame(self, images: Iterable[Array]) -> list[Array]:
        pair = list(images)
        if len(pair) != 2:
            raise ValueError(f"a frame must have a left and a right image, not {len(pair)} images")
        return pair

    def _describe(self, inputs: Sequence[Array]) -> list[Spec]:
        if self._rig is None:
            left = image_spec(inputs[0], "left", self._bgr)
            right = left._replace(name="right")
        else:
            left, right = frame_specs(self._rig, inputs[:2], ("left", "right"), self._bgr)
        return [left, right, mask_spec("left_mask", left), mask_spec("right_mask", right)]

    def _needs_pixels(self) -> bool:
        return self._finds_range or super()._needs_pixels()

    def _settings(self, fit: Fit) -> tuple[Any, ...]:
        left = self._inputs[0]
        return fit.rig, left.shape[:2], left.format, self._options, fit.search or self._given

    def _fit_to(self, fit: Fit, views: Views) -> Fit:
        aligns_rows = self._aligns and self._rig is None
        if not (aligns_rows or self._finds_range):
            return fit
        assert self._context is not None
        fields, found_range, measured_rows, remark = _native.fit_pair(
            self._context.handle, self._settings(fit), aligns_rows, self._keeps_start, views
        )
        if remark:
            note(remark)
        search = Search(*fields) if found_range or measured_rows else None
        rows = _rows_alignment(search if measured_rows else None)
        return Fit(fit.rig, rows if aligns_rows else fit.alignment, search)

    def _create(self, context: Context) -> tuple[_native.Handle, list[Spec | None]]:
        assert self._fit is not None
        settings = self._settings(self._fit)
        handle, least, count = _native.stereo(context.handle, context.gpu, settings, self._one_line)
        self._range = (least, count)
        shape, is_metric = self._inputs[0].shape[:2], self._rig is not None
        return handle, [
            Spec("out.disparity", shape, "float32", WRITABLE),
            Spec("out.confidence", shape, "uint8", WRITABLE),
            Spec("out.depth", shape, "float32", WRITABLE) if is_metric else None,
            Spec("out.distance", shape, "float32", WRITABLE) if is_metric else None,
            Spec("out.states", (2,), "uint8", PACKED | WRITABLE),
        ]


@uncompiled
def stereo(
    left: Array,
    right: Array,
    *,
    left_mask: Array = None,
    right_mask: Array = None,
    late: Iterable[int] = (),
    out: Sequence[Array] | None = None,
    **options: Unpack[StereoOptions],
) -> StereoResult:
    """Matches a pair. The options are those of `StereoMatcher`, which suits video."""
    if (rig := options.get("rig")) is not None:
        options["rig"] = as_rig(rig)
    make, targets = partial(StereoMatcher, **options), StereoResult._targets(out)
    masks = (left_mask, right_mask)
    return StereoResult._of(call_once(make, options, (left, right), masks, targets, late))
