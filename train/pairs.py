"""What the matcher makes of a rectified pair, and batches of generated pairs to learn from."""

import math
from dataclasses import dataclass
from typing import Any, NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

import omnisweep

from .chance import Chance
from .design import SUBSTEPS, TOP, Inputs
from .generator import Generator, Kind

# The settings of the library's own coarse match, in src/stereo/evidence.c.
COARSE_CELL = 4
COARSE_OPTIONS: dict[str, Any] = {"prefilter_cap": 31, "uniqueness": 1, "speckle_size": False}
LEAST_DISPARITIES, RANGE_STEP = 64, 32

# How much a pixel counts in the loss. Less can be known of the sky, or of what one camera sees.
FULL_WEIGHT, LOW_WEIGHT = 4, 2


def greys(image: Any) -> Tensor:
    """As the library makes them."""
    pixels = torch.as_tensor(image)
    if pixels.ndim == 2:
        return pixels
    red, green, blue = pixels.int().unbind(-1)
    return ((77 * red + 150 * green + 29 * blue + 128) >> 8).byte()


def padded(planes: Tensor, height: int, width: int) -> Tensor:
    """Repeats the last row and column of [planes, rows, columns], up to at least this size."""
    more = (0, max(width - planes.shape[2], 0), 0, max(height - planes.shape[1], 0))
    return functional.pad(planes, more, "replicate") if any(more) else planes


def _match(pair: Tensor, disparities: int, **options: Any) -> tuple[Tensor, Tensor]:
    result = omnisweep.stereo(pair[0], pair[1], disparities=disparities, align=False, **options)
    return result.disparity * SUBSTEPS, result.confidence


def matched(left: Tensor, right: Tensor, disparities: int) -> Tensor:
    """The planes of Inputs as int16, for two pictures of greys."""
    pair, (height, width) = torch.stack([left, right]), left.shape
    cells = functional.avg_pool2d(pair.float(), COARSE_CELL, ceil_mode=True)
    reach = min(disparities, cells.shape[2])
    coarse, coarse_confidence = _match((cells + 0.5).byte(), reach, fill=True, **COARSE_OPTIONS)
    coarse = torch.stack([coarse.nan_to_num(0, 0, 0) * COARSE_CELL, coarse_confidence])
    coarse = functional.interpolate(coarse[None], scale_factor=COARSE_CELL)[0, :, :height, :width]
    winners, winners_confidence = _match(pair, disparities, raw=True)
    filled, filled_confidence = _match(pair, disparities, fill=True)
    filled = filled.where(filled.isfinite(), winners)
    guesses = (torch.stack([filled, winners, coarse[0]]).nan_to_num(0) + 0.5).floor()
    confidences = torch.stack([filled_confidence, winners_confidence, coarse[1].byte()])
    return torch.cat([pair.short(), guesses.clamp(max=2**15 - 1).short(), confidences.short()])


def whole_cells(planes: Tensor) -> Tensor:
    """Pads to a size that the network takes."""
    height, width = (side + -side % 2**TOP for side in planes.shape[1:])
    return padded(planes, height, width)


class Batch(NamedTuple):
    planes: Tensor
    """[crops, 10, rows, columns]: the Inputs, the true disparity and its weight."""
    right: Tensor
    """The right picture again, with a margin in which the left's first columns find their match."""
    margins: Tensor
    """How much of that margin lies to the left."""

    def unpacked(self) -> tuple[Inputs, Tensor, Tensor]:
        """The inputs, the truth and its weight. Disparities are to `right`, margin and all."""
        *planes, truth, weight = self.planes.float().unbind(1)
        inputs, shift = Inputs(*planes), self.margins[:, None, None] * SUBSTEPS
        inputs = Inputs(
            inputs.left,
            self.right,
            inputs.filled - shift,
            inputs.winners - shift,
            inputs.coarse - shift,
            inputs.filled_confidence,
            inputs.winners_confidence,
            inputs.coarse_confidence,
        )
        return inputs, truth - shift, weight / FULL_WEIGHT


@dataclass(frozen=True)
class Diet:
    """What a step learns from. `python -m train.learn --help` explains each field."""

    size: int = 560
    height: int = 320
    width: int = 448
    crops: int = 16
    pool: int = 2048
    steps_per_scene: int = 6

    def __post_init__(self) -> None:
        if min(vars(self).values()) < 1 or self.height % 2**TOP or self.width % 2**TOP:
            raise ValueError(
                f"sizes and counts must be positive, and a crop's sides multiples of {2**TOP}"
            )


class Pool:
    """A step's batch depends only on the seed, the diet and the step."""

    def __init__(self, seed: int, diet: Diet, device: str) -> None:
        self.seed, self.diet = seed, diet
        self._generator = Generator(
            seed, device=device, size=diet.size, panorama_width=2, layouts=["rectified"]
        )
        self._scenes: dict[int, Tensor] = {}
        self._margin = math.ceil(diet.size / 3 / 2**TOP) * 2**TOP
        shape = (diet.crops, diet.height, diet.width + self._margin)
        self.batch = Batch(
            torch.zeros(diet.crops, 10, diet.height, diet.width, dtype=torch.int16, device=device),
            torch.zeros(shape, dtype=torch.int16, device=device),
            torch.zeros(diet.crops, device=device),
        )

    def scene(self, number: int) -> Tensor:
        """The planes of a Batch, whole."""
        shot = self._generator.shot(number)
        first, second = shot.setup.rig.cameras
        nearest = first.focal[0] * math.dist(first.position, second.position) / shot.setup.near
        share = Chance(self.seed, "range", number // self._generator.per_rig).even(0.6, 1.1)
        count = max(round(nearest * share / RANGE_STEP) * RANGE_STEP, LEAST_DISPARITIES)
        sample = self._generator.render(shot)
        planes = matched(greys(sample.images[0]), greys(sample.images[1]), count)
        truth = sample.cameras[0]
        disparity, kind, shared = map(torch.as_tensor, (truth.disparity, truth.kind, truth.shared))
        # The truth of mirrors and glass is their surface, which the pictures need not show.
        known = (disparity < count - 1) & (kind != Kind.MIRROR) & (kind != Kind.GLASS)
        weight = known * torch.where(shared & (kind != Kind.SKY), FULL_WEIGHT, LOW_WEIGHT)
        wanted = torch.stack([(disparity.where(known, 0) * SUBSTEPS).round(), weight]).short()
        planes = padded(torch.cat([planes, wanted]), self.diet.height, self.diet.width)
        planes[-1, len(kind) :], planes[-1, :, kind.shape[1] :] = 0, 0
        return planes

    def load(self, step: int) -> None:
        """Writes over `batch`, which stays in its place for a CUDA graph to read."""
        diet, chance = self.diet, Chance(self.seed, "batch", step)
        first = step // diet.steps_per_scene
        if first not in self._scenes or first + diet.pool - 1 not in self._scenes:
            kept, numbers = self._scenes, range(first, first + diet.pool)
            self._scenes = {n: kept[n] if n in kept else self.scene(n) for n in numbers}
        for planes, right, margin in zip(*self.batch, strict=True):
            scene = self._scenes[first + int(chance.even(0, diet.pool))]
            top = _start(chance, scene.shape[1] - diet.height)
            left = _start(chance, scene.shape[2] - diet.width)
            rows, start = scene[:, top : top + diet.height], max(left - self._margin, 0)
            planes.copy_(rows[..., left : left + diet.width])
            right.copy_(padded(rows[1:2, :, start : start + right.shape[1]], *right.shape)[0])
            margin.fill_(left - start)


def _start(chance: Chance, room: int) -> int:
    """Crops keep the coarse cells whole, and often touch a picture's edge."""
    return int(min(max(chance.even(-0.2, 1.2), 0), 1) * room) // COARSE_CELL * COARSE_CELL
