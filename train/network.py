"""The network of reference.py in PyTorch, with gradients that pass straight through its rounding.

With float64 weights it gives the reference's very numbers. Training uses bfloat16, which holds
every weight and activation exactly, but rounds a layer's sums once more.
"""

import math
from typing import NamedTuple

import torch
from torch import Tensor
from torch.nn import functional

from . import design
from .design import LEVELS, SUBSTEPS, Inputs, Layer


class Choice(NamedTuple):
    """A blend of disparities, with its softmax's logits in nats."""

    logits: Tensor
    candidates: Tensor


class Outputs(NamedTuple):
    disparities: list[Tensor]
    """In SUBSTEPS, for each level from the pixels' up."""
    trust: Tensor
    """The logit of being right within one pixel."""
    growth: Tensor
    """What that gains each time the tolerance doubles."""
    choices: list[Choice]


class _Floor(torch.autograd.Function):  # type: ignore[misc]
    """With the gradient of the identity: Bengio's straight-through estimator."""

    @staticmethod
    def forward(_context: object, values: Tensor) -> Tensor:
        return values.floor()

    @staticmethod
    def backward(_context: object, gradient: Tensor) -> Tensor:
        return gradient


def _rounded(values: Tensor) -> Tensor:
    return _Floor.apply(values + 0.5)


def _companded(differences: Tensor) -> Tensor:
    """A float's exponent and its next three bits are a logarithm."""
    differences = differences.detach()
    bits = (differences.abs() / design.KNEE + 1).float().view(torch.int32)
    return ((bits >> 20) - (127 << 3)).clamp(max=63) * differences.sign()


def _around(plane: Tensor, offsets: Tensor) -> Tensor:
    batch, height, width = plane.shape
    rows = (torch.arange(height, device=plane.device)[:, None] + offsets[:, 0]).clamp(0, height - 1)
    columns = torch.arange(width, device=plane.device)[:, None] + offsets[:, 1]
    places = (rows[:, None] * width + columns.clamp(0, width - 1)).view(1, -1).expand(batch, -1)
    return plane.flatten(1).gather(1, places).view(batch, height, width, -1)


def _folded(array: Tensor) -> Tensor:
    """Each 2×2 cells become one, with their channels in reading order."""
    batch, height, width = array.shape[:3]
    cells = array.reshape(batch, height // 2, 2, width // 2, 2, -1).transpose(2, 3)
    return cells.flatten(3)


def _unfolded(array: Tensor) -> Tensor:
    batch, height, width = array.shape[:3]
    cells = array.reshape(batch, height, width, 2, 2, -1).transpose(2, 3)
    return cells.reshape(batch, 2 * height, 2 * width, -1)


def _halved(plane: Tensor) -> Tensor:
    return (_folded(plane).mean(-1) + 0.5).floor()


def _blended(logits: Tensor, candidates: Tensor, choices: list[Choice]) -> Tensor:
    logits = logits.to(candidates.dtype)
    gaps = logits.amax(-1, keepdim=True) - logits
    choices.append(Choice(gaps * (-math.log(2) / 8), candidates.detach()))
    # Where the weight has fallen to 0, nothing should push it further.
    weights = _Floor.apply((gaps.clamp(max=len(design.SOFTMAX) - 1) / -8).exp2() * 255.5)
    return _rounded((weights * candidates).sum(-1) / weights.sum(-1))


def _slopes(greys: Tensor, cross: Tensor) -> Tensor:
    up, left, right, down = _around(greys, cross).unbind(-1)
    return _folded(_companded(torch.stack([right - left, down - up], -1)))


class _Pair(NamedTuple):
    """A level's descriptors. All that the network learns of the second camera comes from here."""

    left: Tensor
    right: Tensor
    cell: int  # its side, in SUBSTEPS

    def evidence(self, disparities: Tensor, own: int) -> Tensor:
        """Each disparity's cost, and whether the one in channel `own` is out of view."""
        batch, height, width, count = disparities.shape
        columns = torch.arange(width, device=disparities.device)[:, None]
        places = columns - disparities.detach() / self.cell
        places = (places * SUBSTEPS + 0.5).floor() / SUBSTEPS
        last = self.right.shape[2] - 1
        inside = places.clamp(0, last)
        whole = inside.floor()

        def sampled(at: Tensor) -> Tensor:
            at = at.long().view(batch, height, -1, 1).expand(-1, -1, -1, design.DESCRIPTOR)
            return self.right.gather(2, at).view(batch, height, width, count, -1)

        before, after = sampled(whole), sampled((whole + 1).clamp(max=last))
        warped = _rounded(before + (after - before) * (inside - whole)[..., None])
        sums = (warped - self.left[..., None, :]).abs().sum(-1)
        costs = _rounded(sums / 2**design.COST_SHIFT).clamp(max=127)
        return torch.cat([costs, (inside != places)[..., own, None].to(costs.dtype) * 63], -1)

    def near(self, disparities: Tensor, offsets: Tensor) -> Tensor:
        return disparities[..., None] + offsets * self.cell


class _Level(NamedTuple):
    """What the way down leaves for the way up."""

    state: Tensor
    guesses: Tensor
    pair: _Pair


class Network:
    """`weights` has each layer's kernel and bias, both over 2^shift, and without the half."""

    def __init__(self, table: dict[str, Layer], weights: dict[str, tuple[Tensor, Tensor]]) -> None:
        self.table, self.weights = table, weights
        self.narrow = weights["finish.0"][0].dtype
        self.wide = torch.promote_types(self.narrow, torch.float32)
        # Copied now, since a CUDA graph cannot copy from the host.
        device = weights["finish.0"][0].device
        self.cross = torch.tensor(design.CROSS, device=device)
        self.ring = torch.tensor(design.RING, device=device)
        self.nearest = torch.tensor(design.NEAREST, device=device)
        self.peers = torch.tensor(design.PEERS, device=device)
        self.offsets_down = torch.tensor(design.OFFSETS_DOWN, device=device)
        self.offsets_up = torch.tensor(design.OFFSETS_UP, device=device)

    def __call__(self, inputs: Inputs) -> Outputs:
        inputs = Inputs(*[plane.to(self.wide) for plane in inputs])
        choices: list[Choice] = []
        slopes, levels = self.descend(inputs, choices)
        result = levels[-1].guesses[..., 0]
        carried: list[Tensor] = []
        results: list[Tensor] = []
        for n in LEVELS[::-1]:
            state, result = self.refine(n, levels[n - 1], result, carried, choices)
            results.insert(0, result)
            if n > 1:
                logits = _unfolded(self.run(f"spread{n}", state))
                result = _blended(logits, _unfolded(_around(result, self.nearest)), choices)
                carried = [_unfolded(self.run(f"carry{n}", state))]
        result, trust, growth = self.finish(inputs, slopes, state, result, choices)
        return Outputs([result, *results], trust, growth, choices)

    def run(self, job: str, *parts: Tensor) -> Tensor:
        values = torch.cat([part.to(self.narrow) for part in parts], -1)
        for name, layer in self.table.items():
            if name.startswith(job + "."):
                kernel, bias = self.weights[name]
                sums = functional.conv2d(
                    values.permute(0, 3, 1, 2), kernel.permute(0, 3, 1, 2), padding=layer.side // 2
                )
                sums = _rounded(sums.permute(0, 2, 3, 1) + bias)
                values = (sums + values if layer.residual else sums).clamp(*layer.limits)
                values = values.to(self.narrow)
        return values

    def descend(self, inputs: Inputs, choices: list[Choice]) -> tuple[Tensor, list[_Level]]:
        greys = [inputs.left * design.SUBGREYS, inputs.right * design.SUBGREYS]
        guesses = torch.stack([inputs.filled[:, ::2, ::2], inputs.coarse[:, ::2, ::2]], -1)
        confidence, finer = inputs.coarse_confidence, _matches(inputs, guesses[..., 0])
        levels: list[_Level] = []
        for n in LEVELS:
            slopes = [_slopes(plane, self.cross) for plane in greys]
            greys, confidence = [_halved(plane) for plane in greys], _halved(confidence)
            left, right = [self.run(f"describe{n}", part).to(self.wide) for part in slopes]
            pair = _Pair(left, right, SUBSTEPS << n)
            if n == 1:
                first_slopes = slopes[0]
            else:
                finer = _folded(levels[-1].state)
                logits = self.run(f"pool{n}", finer).chunk(2, -1)
                pooled = [_blended(logits[k], _folded(guesses[..., k]), choices) for k in (0, 1)]
                guesses = torch.stack(pooled, -1)
            own, coarse = guesses.detach().unbind(-1)
            differences = [
                _around(own, self.cross) - own[..., None],
                _around(coarse, self.cross[2:]) - coarse[..., None],
                (coarse - own)[..., None],
            ]
            state = self.run(
                f"descend{n}",
                finer,
                slopes[0],
                (greys[0][..., None] / (2 * design.SUBGREYS)).floor().clamp(max=126) - 63,
                _companded(torch.cat([*differences, confidence[..., None] * design.KNEE], -1)),
                pair.evidence(pair.near(guesses, self.offsets_down).flatten(3), 1),
            )
            levels.append(_Level(state, guesses, pair))
        return first_slopes, levels

    def refine(
        self, n: int, level: _Level, result: Tensor, carried: list[Tensor], choices: list[Choice]
    ) -> tuple[Tensor, Tensor]:
        candidates = torch.cat([level.guesses, _around(result, self.peers)], -1)
        tried = torch.cat([level.pair.near(result, self.offsets_up), candidates[..., 2:6]], -1)
        state = self.run(
            f"ascend{n}",
            *carried,
            level.state,
            _companded(candidates[..., :-1] - result[..., None]),
            level.pair.evidence(tried, 2),
        )
        choice = self.run(f"choose{n}", state)
        nudge = _rounded(choice[..., -1].to(self.wide) * 2 ** (n - design.NUDGE_SHIFT))
        return state, _blended(choice[..., :-1], candidates, choices) + nudge

    def finish(
        self, inputs: Inputs, slopes: Tensor, state: Tensor, result: Tensor, choices: list[Choice]
    ) -> list[Tensor]:
        differences = _companded(_around(result, self.ring) - result[..., None])
        choice = self.run("finish", state, _matches(inputs, result), slopes, differences)
        choice = _unfolded(choice).to(self.wide)
        own = [inputs.filled[..., None], inputs.winners[..., None]]
        candidates = torch.cat([_unfolded(_around(result, self.nearest)), *own], -1)
        disparity = _blended(choice[..., :6], candidates, choices)
        return [disparity, choice[..., 6], choice[..., 7].abs()]


def _matches(inputs: Inputs, base: Tensor) -> Tensor:
    differences = [_folded(plane) - base[..., None] for plane in (inputs.filled, inputs.winners)]
    confidences = [
        _folded(plane) * design.KNEE
        for plane in (inputs.filled_confidence, inputs.winners_confidence)
    ]
    return _companded(torch.cat([*differences, *confidences], -1))


def confidence(outputs: Outputs) -> Tensor:
    """Of 255: the probability of being right within a tenth, or else within one pixel."""
    tolerance = (outputs.disparities[0].abs() / 10).floor().clamp(min=SUBSTEPS)
    eighths = _companded((tolerance / SUBSTEPS - 1) * design.KNEE)
    logit = outputs.trust + (outputs.growth * eighths / 8).floor()
    return ((logit.clamp(*design.LOGITS) / design.NAT).sigmoid() * 255 + 0.5).floor()
