"""Views of where warped images overlap, and of how well they agree there."""

from collections.abc import Iterable, Sequence
from typing import Literal

from . import _native
from ._arrays import (
    MAX_CAMERAS,
    MAX_SIDE,
    WRITABLE,
    Signature,
    Spec,
    Views,
    compute,
    image_spec,
    mask_spec,
)
from ._devices import context_at
from ._libraries import Array, adopt
from ._options import Comparison, choice, compared, counted, whole_pair

View = Literal["count", "error", "exposure", "checker", "pair"]


def _result_spec(view: View, shape: tuple[int, int], image: Spec, bgr: bool) -> Spec:
    if view in ("count", "error"):
        return Spec("out", shape, "uint8" if view == "count" else "float32", WRITABLE)
    channels = (3,) if view == "pair" else image.shape[2:]
    return Spec("out", shape + channels, image.dtype, WRITABLE, reverse=bgr and view == "pair")


def overlap(
    images: Iterable[Array],
    masks: Iterable[Array] | None,
    offsets: Iterable[Sequence[int]],
    shape: tuple[int, int],
    *,
    view: View = "count",
    wrap: bool = True,
    pair: Comparison | tuple[int, int] = "first",
    square: int = 32,
    bgr: bool = False,
    out: Array = None,
    valid: Array = None,
) -> Array:
    """Draws a view of images whose top-left pixels lie at `offsets`, as (x, y), in a panorama of
    `shape`, as (height, width). It computes where the arrays are.

    A mask is 0 where its camera does not see, and may be None. `pair` says which two cameras a
    pixel compares. `valid`, a uint8 array, gets 255 where the view has a value and 0 elsewhere.
    """
    images = list(images)
    masks = [None] * len(images) if masks is None else list(masks)
    corners = [whole_pair("an offset", offset, "(x, y)") for offset in offsets]
    if not 0 < len(images) <= MAX_CAMERAS:
        raise ValueError(f"there must be 1 to {MAX_CAMERAS} images, not {len(images)}")
    if not len(images) == len(masks) == len(corners):
        raise ValueError(
            f"there must be a mask and an offset for each of the {len(images)} images, not "
            f"{len(masks)} and {len(corners)}"
        )
    shape = whole_pair("shape", shape, "(height, width)")
    if not 0 < min(shape) <= max(shape) <= MAX_SIDE:
        raise ValueError(f"shape must have 1 to {MAX_SIDE} pixels a side, not {shape}")
    options = (choice("view", view, View), *compared(pair), counted("square", square), not wrap)

    # Only the pair's grey values depend on the order of the channels.
    swap = bgr and view == "pair"
    own = [image_spec(image, f"images[{index}]", swap) for index, image in enumerate(images)]
    specs = [own[0]._replace(name=s.name, shape=s.shape[:2] + own[0].shape[2:]) for s in own]
    specs += [mask_spec(f"masks[{index}]", spec) for index, spec in enumerate(own)]
    outputs = (
        _result_spec(view, shape, own[0], bgr),
        None if valid is None else Spec("valid", shape, "uint8", WRITABLE),
    )
    _, library = adopt(images[0], "images[0]")

    def draw(gpu: int, views: Views, stream: int) -> None:
        _native.overlap(context_at(gpu), corners, options, views, stream)

    return compute(images + masks, (out, valid), Signature((*specs,), outputs), library, draw)[0]
