"""The repair network's integer operations, which need no PyTorch."""

import sys
from pathlib import Path

import numpy as np

sys.path.insert(0, str(Path(__file__).parents[2]))

from train import design, reference
from train.design import SUBSTEPS


def test_the_default_keeps_to_its_budget():
    assert design.multiply_adds(design.layers()) < 6200
    assert design.size_in_bytes(design.layers()) < 601_000


def test_companding_is_a_signed_logarithm():
    values = np.arange(-3000, 3001)
    wanted = np.sign(values) * np.minimum(8 * np.log2(1 + np.abs(values) / 8), 63)
    assert np.abs(reference.companded(values) - wanted).max() < 1.7
    assert reference.companded(np.arange(-8, 9)).tolist() == list(range(-8, 9))


def test_costs_vanish_at_the_true_disparity():
    right = np.random.default_rng(0).integers(-63, 64, (3, 20, 8))
    left, disparities = np.roll(right, 3, 1), [np.full((3, 20), d * SUBSTEPS) for d in (12, 8)]
    found = reference.evidence([left, right], 2, disparities, 0)
    assert found[:, 3:, 0].max() == 0 and found[:, 3:, 1].min() > 20
    assert found[0, :, 2].tolist() == [63] * 3 + [0] * 17


def test_a_blend_is_a_softmax():
    random = np.random.default_rng(0)
    logits, candidates = random.integers(-20, 20, (500, 6)), random.integers(-500, 500, (500, 6))
    wanted = np.average(candidates, 1, 2 ** (logits / 8))
    assert np.abs(reference.blended(logits, candidates) - wanted).max() < 4


def test_a_clear_choice_takes_nothing_of_the_others():
    assert reference.blended(np.array([-128, 10, -54]), np.array([30000, -7, 30000])) == -7
