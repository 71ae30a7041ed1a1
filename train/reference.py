"""The repair network in NumPy's integers: the definition, which any other code must equal.

Every value fits 32 bits. Whatever enters a convolution has 7 bits, once 64 is added to signed
channels, so that AVX2's sums of two products cannot saturate.
"""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np

from . import design
from .design import CROSS, KNEE, LEVELS, SUBGREYS, SUBSTEPS, Inputs, Weights
from .native import Array

SIGMOID = np.array([int(255 / (1 + math.exp(-x / design.NAT)) + 0.5) for x in range(-128, 128)])


def read_weights(path: Path) -> dict[str, Weights]:
    with np.load(path) as arrays:
        names = dict.fromkeys(key.rpartition(".")[0] for key in arrays)
        return {n: Weights._make(arrays[f"{n}.{part}"] for part in Weights._fields) for n in names}


def _shifted(values: Array, shift: int) -> Array:
    return (values + (1 << shift >> 1)) >> shift


def _octaves(values: Array, one: int) -> Array:
    """8 log2(values / one), with straight lines between powers of two, and at most 63."""
    exponent = np.frexp(values)[1] - 1
    return np.minimum(8 * (exponent - one.bit_length()) + (values << 3 >> exponent), 63)


def companded(differences: Array) -> Array:
    return np.sign(differences) * _octaves(np.abs(differences) + KNEE, KNEE)


def _around(plane: Array, offsets: Sequence[tuple[int, int]]) -> Array:
    height, width = plane.shape
    padded = np.pad(plane, 2, "edge")
    return np.dstack([padded[2 + y :, 2 + x :][:height, :width] for y, x in offsets])


def _folded(array: Array) -> Array:
    return np.dstack([array[y::2, x::2] for y in (0, 1) for x in (0, 1)])


def _unfolded(quarters: Sequence[Array]) -> Array:
    height, width, *channels = quarters[0].shape
    array = np.empty((2 * height, 2 * width, *channels), np.int32)
    array[::2, ::2], array[::2, 1::2], array[1::2, ::2], array[1::2, 1::2] = quarters
    return array


def _halved(plane: Array) -> Array:
    return _shifted(_folded(plane).sum(-1), 2)


def blended(logits: Array, candidates: Array) -> Array:
    gaps = logits.max(-1, keepdims=True) - logits
    weights = np.take(design.SOFTMAX, gaps, mode="clip")
    total = weights.sum(-1)
    return ((weights * candidates).sum(-1) + total // 2) // total


def _slopes(greys: Array) -> Array:
    up, left, right, down = np.moveaxis(_around(greys, CROSS), -1, 0)
    return _folded(companded(np.dstack([right - left, down - up])))


def evidence(pair: Sequence[Array], level: int, disparities: Sequence[Array], own: int) -> Array:
    """Each disparity's cost, and whether number `own` is out of view."""
    (left, right), last = pair, pair[1].shape[1] - 1
    rows, columns = np.indices(left.shape[:2])
    places = [columns * SUBSTEPS + _shifted(-disparity, level) for disparity in disparities]
    costs = []
    for place in places:
        whole, part = np.divmod(place.clip(0, last * SUBSTEPS), SUBSTEPS)
        before, after = right[rows, whole], right[rows, np.minimum(whole + 1, last)]
        warped = before + ((after - before) * part[..., None] + SUBSTEPS // 2) // SUBSTEPS
        costs.append(np.minimum(_shifted(np.abs(warped - left).sum(-1), design.COST_SHIFT), 127))
    return np.dstack([*costs, 63 * ((places[own] < 0) | (places[own] > last * SUBSTEPS))])


def _matches(inputs: Inputs, base: Array) -> Array:
    planes = [_folded(plane) - base[..., None] for plane in (inputs.filled, inputs.winners)]
    planes += [KNEE * _folded(inputs.filled_confidence), KNEE * _folded(inputs.winners_confidence)]
    return companded(np.dstack(planes))


class Reference:
    def __init__(self, weights: dict[str, Weights]) -> None:
        self.weights = weights
        self.table = design.layers([len(weights[f"descend{n}.0"].bias) for n in LEVELS])

    def __call__(self, inputs: Inputs) -> tuple[Array, Array]:
        """One pair's disparity in SUBSTEPS, and its confidence. The planes have no batch."""
        inputs = Inputs._make(np.asarray(plane, np.int32) for plane in inputs)
        levels = self.descend(inputs)
        result, carried = levels[-1][1][0], list[Array]()
        for n in LEVELS[::-1]:
            state, result = self.refine(n, *levels[n - 1], result, carried)
            if n > 1:
                logits = np.dsplit(self.run(f"spread{n}", state), 4)
                nearest = np.dsplit(_around(result, design.NEAREST), 4)
                result = _unfolded(list(map(blended, logits, nearest)))
                carried = [_unfolded(np.dsplit(self.run(f"carry{n}", state), 4))]
        return self.finish(inputs, state, result)

    def run(self, job: str, *parts: Array) -> Array:
        values = np.dstack(parts)
        for name, layer in self.table.items():
            if name.startswith(job + "."):
                (kernel, bias, shift), (height, width) = self.weights[name], values.shape[:2]
                # Floats hold these sums exactly, and NumPy multiplies them far faster.
                padded = np.pad(values, [(layer.side // 2,) * 2] * 2 + [(0, 0)]).astype(float)
                sums: Array = sum(
                    padded[y : y + height, x : x + width] @ kernel[:, y, x].T.astype(float)
                    for y, x in np.ndindex(layer.side, layer.side)
                )
                sums = (sums.astype(np.int32) + bias) >> shift
                values = np.clip(sums + values if layer.residual else sums, *layer.limits)
        return values

    def descend(self, inputs: Inputs) -> list[tuple[Array, list[Array], list[Array]]]:
        """Each level's state, its two guesses and both pictures' descriptors."""
        greys = [inputs.left * SUBGREYS, inputs.right * SUBGREYS]
        guesses = [inputs.filled[::2, ::2], inputs.coarse[::2, ::2]]
        confidence, finer = inputs.coarse_confidence, _matches(inputs, guesses[0])
        levels: list[tuple[Array, list[Array], list[Array]]] = []
        for n in LEVELS:
            slopes = [_slopes(plane) for plane in greys]
            greys, confidence = [_halved(plane) for plane in greys], _halved(confidence)
            pair = [self.run(f"describe{n}", part) for part in slopes]
            if n > 1:
                finer = _folded(levels[-1][0])
                logits = np.dsplit(self.run(f"pool{n}", finer), 2)
                guesses = list(map(blended, logits, map(_folded, guesses)))
            own, coarse = guesses
            tried = [g + k * (SUBSTEPS << n) for g in guesses for k in design.OFFSETS_DOWN]
            state = self.run(
                f"descend{n}",
                finer,
                slopes[0],
                np.minimum(greys[0] // (2 * SUBGREYS), 126) - 63,
                companded(_around(own, CROSS) - own[..., None]),
                companded(_around(coarse, CROSS[2:]) - coarse[..., None]),
                companded(coarse - own),
                companded(confidence * KNEE),
                evidence(pair, n, tried, 1),
            )
            levels.append((state, guesses, pair))
        return levels

    def refine(
        self,
        n: int,
        state: Array,
        guesses: list[Array],
        pair: list[Array],
        result: Array,
        carried: list[Array],
    ) -> tuple[Array, Array]:
        peers = _around(result, design.PEERS)
        candidates = np.dstack([*guesses, peers])
        tried = [result + k * (SUBSTEPS << n) for k in design.OFFSETS_UP]
        tried += [peers[..., k] for k in range(4)]
        differences = companded(candidates[..., :-1] - result[..., None])
        state = self.run(f"ascend{n}", *carried, state, differences, evidence(pair, n, tried, 2))
        choice = self.run(f"choose{n}", state)
        nudge = _shifted(choice[..., -1] << n, design.NUDGE_SHIFT)
        return state, blended(choice[..., :-1], candidates) + nudge

    def finish(self, inputs: Inputs, state: Array, result: Array) -> tuple[Array, Array]:
        choices = self.run(
            "finish",
            state,
            _matches(inputs, result),
            _slopes(inputs.left * SUBGREYS),
            companded(_around(result, design.RING) - result[..., None]),
        )
        choice = _unfolded(np.dsplit(choices, 4))
        nearest = _unfolded(np.dsplit(_around(result, design.NEAREST), 4))
        disparity = blended(choice[..., :6], np.dstack([nearest, inputs.filled, inputs.winners]))
        eighths = _octaves(np.maximum(np.abs(disparity) // 10, SUBSTEPS), SUBSTEPS)
        logit = choice[..., 6] + (np.abs(choice[..., 7]) * eighths >> 3)
        return disparity, SIGMOID[logit.clip(*design.LOGITS) + 128]
