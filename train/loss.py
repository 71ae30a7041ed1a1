"""How wrong the network's outputs are."""

import math

import torch
from torch import Tensor
from torch.nn import functional

from . import design
from .design import SUBSTEPS
from .network import Choice, Outputs

LEVEL_SHARES = (1, 0.4, 0.25, 0.15, 0.1, 0.05)  # of the loss, from the pixels' level up
# The loss is logarithmic, as a count of bad pixels nearly is. This much of the error itself keeps
# a pull on what is far off.
LINEAR_SHARE = 0.02
CONFIDENCE_SHARE = 0.3
TOLERANCES = 4  # the confidence learns those of 1, 2, 4 and 8 pixels
SHARPNESS = 4  # a candidate deserves a weight of (1 + its error in pixels)^-SHARPNESS
PARTS = len(LEVEL_SHARES) + 2


def _misjudgement(choice: Choice, truth: Tensor, weight: Tensor) -> Tensor:
    """The cross-entropy between a blend's weights and those that its candidates deserve.

    By the blend's error alone, a little of a far candidate costs much and a little of the right
    one gains next to nothing. So a blend that is sure of the wrong one would get no gradient.
    """
    cell = truth.shape[1] // choice.logits.shape[1]
    truth, weight = (plane[:, cell // 2 :: cell, cell // 2 :: cell] for plane in (truth, weight))
    deserved = (1 + (choice.candidates - truth[..., None]).abs() / SUBSTEPS) ** -SHARPNESS
    mean_logit = (deserved * choice.logits).sum(-1) / deserved.sum(-1)
    entropy = choice.logits.exp().sum(-1).log() - mean_logit
    return LEVEL_SHARES[round(math.log2(cell))] * (weight * entropy).mean()


def losses(outputs: Outputs, truth: Tensor, weight: Tensor) -> Tensor:
    """Each level's, then the confidence's, and then the choices'."""
    parts, (batch, height, width) = [], truth.shape
    for n, disparity in enumerate(outputs.disparities):
        cells = (batch, height >> n, 1 << n, width >> n, 1 << n)
        error = (disparity[:, :, None, :, None] - truth.view(cells)).abs() / SUBSTEPS
        parts.append((weight.view(cells) * (error.log1p() + LINEAR_SHARE * error)).sum((2, 4)))
    error = (outputs.disparities[0].detach() - truth).abs() / SUBSTEPS
    # Cross-entropy is least for the true probability.
    entropies = [
        functional.binary_cross_entropy_with_logits(
            (outputs.trust + k * outputs.growth) / design.NAT,
            (error <= 2**k).to(error.dtype),
            reduction="none",
        )
        for k in range(TOLERANCES)
    ]
    parts.append(weight * sum(entropies) / TOLERANCES)
    judged = sum(_misjudgement(choice, truth, weight) for choice in outputs.choices)
    return torch.stack([*[part.sum() / truth.numel() for part in parts], judged])


def total(parts: Tensor, guidance: Tensor) -> Tensor:
    """`guidance` is the share of the choices' loss."""
    return sum(
        share * parts[i] for i, share in enumerate((*LEVEL_SHARES, CONFIDENCE_SHARE, guidance))
    )
