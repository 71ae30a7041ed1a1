"""The repair network's layers and units. network.py trains it, and reference.py defines it.

It is a U-Net whose level n has cells of 2^n pixels. Disparities never enter a convolution, only
their differences and their matching costs, so it knows nothing of the range or the baseline. Going
down it pools two guesses with learned weights. Going up it interpolates its result, as RAFT's
convex upsampling does, blends that with its neighbours and with the guesses, and nudges it.

Arrays are [batch, rows, columns, channels], or planes without the last axis.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

from .native import Array

LEVELS = range(1, 6)
TOP = LEVELS[-1]

# Each level's channels, and its 3×3 convolutions on the way down and on the way up.
WIDTHS = (16, 32, 48, 64, 80)
DEPTHS_DOWN = (0, 1, 2, 2, 2)
DEPTHS_UP = (1, 1, 2, 2, 2)

SUBSTEPS = 16  # of a pixel, in which disparities are held
SUBGREYS = 8  # of a grey level, in which the pictures' pyramids are held
KNEE = 8  # differences are companded: linear up to this, and then with 8 codes to an octave
DESCRIPTOR = 8  # bytes, so that one instruction compares two
COST_SHIFT = 2  # brings a sum of absolute differences into 7 bits, or nearly

# A softmax's weight for a logit that is so far below the largest. It halves every 8 entries, so
# the first 8 and a shift give it too.
SOFTMAX = tuple(int(255.5 * 2 ** (-gap / 8)) for gap in range(65))
NAT = 16  # of a confidence's logit
NUDGE_SHIFT = 3  # a nudge of 2^NUDGE_SHIFT moves a disparity by one of SUBSTEPS of its cell

# Offsets in cells, as (down, right).
CROSS = ((-1, 0), (0, -1), (0, 1), (1, 0))
RING = (*CROSS, (-1, -1), (-1, 1), (1, -1), (1, 1))
# The four nearest coarser cells of each quarter of a cell.
NEAREST = tuple((y * a, x * b) for y in (-1, 1) for x in (-1, 1) for a in (0, 1) for b in (0, 1))
# The cells whose disparities a cell may take. The costs of the first four are measured.
PEERS = (*((2 * y, 2 * x) for y, x in RING), *CROSS, (0, 0))
OFFSETS_DOWN = (-1, 0, 1)  # from a guess, at which costs are measured
OFFSETS_UP = (-2, -1, 0, 1, 2)

# Channels that do not come from a convolution: `descend`, `refine` and `finish` list them.
MATCH_CHANNELS, EVIDENCE_CHANNELS = 16, 24

# What a layer's output is clamped to. The first two feed other layers, and so have 7 bits.
RECTIFIED, SIGNED, LOGITS = (0, 127), (-63, 63), (-128, 127)
LARGEST_WEIGHT = 127
LARGEST_SHIFT = 14


class Inputs(NamedTuple):
    """Planes of whole numbers, with the left picture's size, which is a multiple of 2^TOP."""

    left: Array
    right: Array
    """Greys. The right picture may be wider."""
    filled: Array
    """The matcher's dense result, in SUBSTEPS."""
    winners: Array
    """Its choices before any check or filter."""
    coarse: Array
    """A match at a quarter of the resolution, repeated over each cell's pixels."""
    filled_confidence: Array
    winners_confidence: Array
    coarse_confidence: Array
    """From 0 to 255."""


class Weights(NamedTuple):
    """A layer's sums are (kernel * inputs + bias) >> shift. Inputs are 0 outside the picture."""

    kernel: Array
    """int8 [outputs, side, side, inputs]."""
    bias: Array
    """int32, which includes the half that rounds."""
    shift: Array


@dataclass(frozen=True)
class Layer:
    level: int
    inputs: int
    outputs: int
    side: int = 1
    limits: tuple[int, int] = RECTIFIED
    residual: bool = False  # whether its input is added before the clamp
    pictures: int = 1

    @property
    def fan_in(self) -> int:
        return self.side**2 * self.inputs


def layers(widths: Sequence[int] = WIDTHS) -> dict[str, Layer]:
    """A name is the layer's job, its level and its place among those that do the job in a row."""
    if len(widths) != len(LEVELS) or any(width < 16 or width % 16 for width in widths):
        raise ValueError(f"widths must be {len(LEVELS)} positive multiples of 16, not {widths}")
    jobs: dict[str, list[Layer]] = {}
    for n, width, down, up in zip(LEVELS, widths, DEPTHS_DOWN, DEPTHS_UP, strict=True):
        block = Layer(n, width, width, 3, residual=True)
        finer = 4 * widths[n - 2] if n > 1 else MATCH_CHANNELS
        carried = width // 2 if n < TOP else 0
        jobs[f"describe{n}"] = [Layer(n, 8, DESCRIPTOR, 3, SIGNED, pictures=2)]
        jobs[f"descend{n}"] = [Layer(n, finer + EVIDENCE_CHANNELS, width), *[block] * down]
        jobs[f"ascend{n}"] = [Layer(n, carried + width + EVIDENCE_CHANNELS, width), *[block] * up]
        jobs[f"choose{n}"] = [Layer(n, width, len(PEERS) + 3, limits=LOGITS)]
        if n > 1:
            jobs[f"pool{n}"] = [Layer(n, finer, 8, limits=LOGITS)]
            jobs[f"spread{n}"] = [Layer(n, width, len(NEAREST), limits=LOGITS)]
            jobs[f"carry{n}"] = [Layer(n, width, 2 * widths[n - 2])]
    jobs["finish"] = [
        Layer(1, widths[0] + MATCH_CHANNELS + 16, 2 * widths[0]),
        Layer(1, 2 * widths[0], 4 * 8, limits=LOGITS),
    ]
    return {f"{job}.{i}": layer for job, row in jobs.items() for i, layer in enumerate(row)}


def multiply_adds(table: dict[str, Layer]) -> float:
    """For each pixel of the left picture."""
    return sum(k.pictures * k.fan_in * k.outputs / 4**k.level for k in table.values())


def size_in_bytes(table: dict[str, Layer]) -> int:
    return sum((layer.fan_in + 5) * layer.outputs for layer in table.values())
