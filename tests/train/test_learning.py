"""The repair network and its training, on a CPU and, where PyTorch has one, on a GPU."""

import functools
import importlib.util
import json
import os
import sys
from pathlib import Path

import cv2
import numpy as np
import pytest

BUILD = Path(os.environ.get("OMNISWEEP", "build/omnisweep")).resolve().parent
sys.path[:0] = [str(Path(__file__).parents[2]), str(BUILD / "python")]

import omnisweep  # noqa: E402
from train import design, reference  # noqa: E402
from train.design import SUBSTEPS, Inputs  # noqa: E402

if HAS_TORCH := importlib.util.find_spec("torch") is not None:
    import torch

    from train import learn, loss, pairs, validate
    from train.network import Choice, Network, Outputs

    torch.set_num_threads(1)

DEVICE = "cuda" if HAS_TORCH and torch.cuda.is_available() else "cpu"
NARROW = (16,) * 5
DIET = {"size": 48, "height": 32, "width": 32, "crops": 2, "pool": 2, "steps_per_scene": 2}
SMALL = [f"--{name.replace('_', '-')}={value}" for name, value in DIET.items()]
SMALL += ["--widths", *map(str, NARROW)]
pytestmark = [
    pytest.mark.skipif(not HAS_TORCH, reason="PyTorch is too large to install for every run"),
    pytest.mark.filterwarnings("ignore::omnisweep.Note"),
]


def command(folder, *options):
    learn.main([str(folder), *SMALL, *map(str, options)])


def log(folder):
    return [json.loads(line) for line in (folder / "log.jsonl").read_text().splitlines()]


@functools.cache
def shifted_pair(disparity=12):
    noise = np.random.default_rng(0).integers(0, 256, (70, 150 + disparity, 3), np.uint8)
    texture = cv2.GaussianBlur(noise, (0, 0), 0.8)
    return texture[:, :-disparity].copy(), texture[:, disparity:].copy()


@pytest.fixture
def pair_folder(tmp_path):
    folder = tmp_path / "shifted"
    folder.mkdir()
    truth = np.full((70, 150), 12 * 256, np.uint16)
    truth[:, :16] = 0
    for name, image in zip(("left", "right", "truth"), (*shifted_pair(), truth), strict=True):
        cv2.imwrite(str(folder / f"{name}.png"), image)
    (folder / "scene.json").write_text('{"disparities": 32}')
    return folder


def scrambled(folder, seed, widths=design.WIDTHS):
    """A run whose choices are far from even, and whose activations reach their limits."""
    run = learn.Run(folder, seed, widths, pairs.Diet(**DIET), DEVICE)
    state, random = run.optimiser.state(), torch.Generator().manual_seed(seed)
    state["kernels"][0] += 0.06 * torch.randn(state["kernels"].shape[1], generator=random)
    state["biases"][0] += 10 * torch.randn(state["biases"].shape[1:], generator=random)
    run.optimiser.restore(state)
    return run


def random_planes(seed, spread):
    random = np.random.default_rng(seed)
    planes = random.integers(0, 256, (8, 64, 96))
    planes[2:5] = random.integers(-spread // 4, spread, (3, 64, 96))
    planes[:, :20, :30] = planes[:, :1, :1]
    return planes


@pytest.mark.parametrize(
    ("seed", "spread", "widths"),
    [(0, 40, design.WIDTHS), (1, 700, design.WIDTHS), (2, 2**15, (32, 16, 48, 16, 32))],
)
def test_pytorch_and_the_integers_agree_bit_for_bit(tmp_path, seed, spread, widths):
    run, planes = scrambled(tmp_path, seed, widths), random_planes(seed, spread)
    wanted = reference.Reference(run.optimiser.exported())(Inputs._make(planes))
    found = run.repair(torch.tensor(planes, device=DEVICE))
    for ours, theirs in zip(found, wanted, strict=True):
        assert theirs.dtype.kind == "i" and len(np.unique(theirs)) > 30
        np.testing.assert_array_equal(ours.cpu().numpy(), theirs)


def test_convolutions_take_seven_bits_and_bytes(tmp_path):
    class Watched(reference.Reference):
        def run(self, job, *parts):
            jobs.add(job)
            for channel in np.moveaxis(np.dstack(parts), -1, 0):
                assert channel.dtype.kind == "i"
                assert np.abs(channel).max() <= 63 or 0 <= channel.min() <= channel.max() <= 127
            return super().run(job, *parts)

    jobs, weights = set(), scrambled(tmp_path, 3).optimiser.exported()
    Watched(weights)(Inputs._make(random_planes(3, 2**15)))
    assert jobs == {name.partition(".")[0] for name in weights}
    for kernel, bias, _ in weights.values():
        largest = np.abs(kernel.astype(int)).max((1, 2, 3))
        assert kernel.dtype == np.int8 and bias.dtype == np.int32
        assert largest.min() >= 63 and largest.max() <= 127


def test_the_inputs_are_the_matchers_own():
    left, right = shifted_pair()
    inputs = Inputs._make(pairs.matched(pairs.greys(left), pairs.greys(right), 32).numpy())
    result = omnisweep.stereo(left, right, disparities=32, fill=True, align=False)
    np.testing.assert_allclose(inputs.filled / SUBSTEPS, result.disparity, atol=0.5 / SUBSTEPS)
    np.testing.assert_array_equal(inputs.filled_confidence, result.confidence)
    for guess in (inputs.winners, inputs.coarse):
        assert np.median(guess) / SUBSTEPS == pytest.approx(12, abs=0.25)


def test_a_crops_truth_leads_to_the_same_point_as_its_scenes():
    pool = pairs.Pool(0, pairs.Diet(96, 32, 64, crops=8, pool=1, steps_per_scene=9), DEVICE)
    scene = pool.scene(0)
    rows, columns = (torch.arange(side, device=DEVICE) for side in scene.shape[1:])
    scene[0], scene[1], scene[2:5], scene[8] = columns - 5, columns, 5 * SUBSTEPS, 5 * SUBSTEPS
    scene[:2] += 200 * rows[:, None]
    pool.scene = lambda _: scene
    pool.load(0)
    inputs, truth, _ = pool.batch.unpacked()
    places = (torch.arange(64, device=DEVICE) - truth / SUBSTEPS).long()
    assert len(pool.batch.margins.unique()) > 2
    assert torch.equal(inputs.right.gather(2, places[..., 5:]), inputs.left[..., 5:])
    assert all(torch.equal(guess, truth) for guess in inputs[2:5])


def test_every_layer_learns_and_the_loss_falls(tmp_path):
    run = learn.Run(tmp_path, 0, NARROW, pairs.Diet(64, 64, 64, 1, 1, 1000), DEVICE)
    first = run.optimiser.exported()
    run.pool.load(0)
    inputs, truth, weight = run.pool.batch.unpacked()

    def measured():
        network = Network(run.table, run.optimiser.quantised(torch.float64))
        return loss.losses(network(inputs), truth, weight)

    before = measured()
    run.train(learn.Schedule(25, 0.15), every=100)
    assert (measured() < 0.9 * before)[[0, 1, 2, 3, -2]].all()
    for name, weights in run.optimiser.exported().items():
        assert np.mean(weights.kernel != first[name].kernel) > 0.3, name


def test_steps_read_no_memory_that_was_freed(tmp_path):
    """On a GPU they replay a graph, while other arrays come and go."""
    run, junk = scrambled(tmp_path, 4, NARROW), []
    load = run.pool.load

    def littering(_):
        load(0)
        junk.extend(torch.full((64,), 1000, device=DEVICE) for _ in range(2000))

    run.pool.load = littering
    run.train(learn.Schedule(2, rate=0), every=1)
    inputs, truth, weight = run.pool.batch.unpacked()
    wanted = loss.losses(Network(run.table, run.optimiser.weights)(inputs), truth, weight)
    for record in log(tmp_path):
        assert record["losses"] == pytest.approx(wanted.tolist(), rel=0.02)


def test_a_blend_that_is_sure_of_the_wrong_candidate_still_learns():
    truth, logits = torch.zeros(1, 1, 1), torch.tensor([[[[0.0, -20.0]]]], requires_grad=True)
    choice = Choice(logits, torch.tensor([50.0 * SUBSTEPS, 0]).expand_as(logits))
    loss.losses(Outputs([truth], truth, truth, [choice]), truth, truth + 1)[-1].backward()
    assert logits.grad.flatten().tolist() == pytest.approx([1, -1], abs=1e-3)


def test_a_stopped_run_resumes_to_the_same_weights(tmp_path):
    command(tmp_path / "whole", "--steps", 5, "--rate", 0.5)
    for _ in range(3):  # each stops after its first step
        command(tmp_path / "parts", "--steps", 5, "--rate", 0.5, "--minutes", 1e-9)
    early = reference.read_weights(tmp_path / "parts" / "weights.npz")
    for _ in range(2):
        command(tmp_path / "parts", "--steps", 5, "--rate", 0.5)
    whole, parts = (
        reference.read_weights(tmp_path / name / "weights.npz") for name in ("whole", "parts")
    )
    assert [record["step"] for record in log(tmp_path / "parts")] == [1, 2, 3, 5]
    np.testing.assert_equal(parts, whole)
    assert not np.array_equal(early["finish.0"].kernel, whole["finish.0"].kernel)


def test_the_saved_weights_score_as_in_training(tmp_path, pair_folder, monkeypatch, capsys):
    command(tmp_path, "--steps", 1, "--validate", pair_folder)
    printed = capsys.readouterr().out
    monkeypatch.setattr(sys, "argv", ["", str(tmp_path / "weights.npz"), str(pair_folder)])
    validate.main()
    assert printed.endswith(table := capsys.readouterr().out) and "| shifted | 0.00, " in table


def test_scores_count_known_errors(pair_folder):
    def repair(planes):
        disparity, confidence = np.full(planes.shape[1:], 12.0), np.full(planes.shape[1:], 255)
        disparity[:7], disparity[7:14], disparity[14:21] = 20, 13.5, 13.125  # a tenth is 1.2
        confidence[:7], confidence[7:21] = 0, 153
        return disparity * SUBSTEPS, confidence

    result = validate.scores([validate.read_pair(pair_folder, "cpu")], repair)
    assert result["pairs"]["shifted"]["network"] == {"bad-1": 30, "bad-2": 10, "gross": 0}
    shares = [(row["said"], row["right"]) for row in result["reliability"]]
    assert shares == [(0, 0), (0.6, 0.5), (1, 1)]


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--seed", 1], "trained with seed 0, not 1"),
        (["--crops", 3], "trained with crops 2, not 3"),
        (["--height", 40], "multiples of 32"),
        (["--widths", 16, 16], "widths must be 5"),
        (["--steps", 0], "must be positive"),
        (["--validate", "nowhere"], "cannot read nowhere/left.png"),
    ],
)
def test_a_refusal_says_why_and_keeps_the_run(tmp_path, capsys, options, message):
    command(tmp_path, "--steps", 1)
    saved = (tmp_path / "checkpoint.pt").read_bytes()
    with pytest.raises(SystemExit):
        command(tmp_path, "--steps", 2, *options)
    assert message in capsys.readouterr().err
    assert (tmp_path / "checkpoint.pt").read_bytes() == saved


@pytest.mark.parametrize("kept", [0, 10, 5000])
def test_a_damaged_checkpoint_is_refused(tmp_path, capsys, kept):
    command(tmp_path, "--steps", 1)
    checkpoint = tmp_path / "checkpoint.pt"
    checkpoint.write_bytes(checkpoint.read_bytes()[:kept])
    with pytest.raises(SystemExit):
        command(tmp_path, "--steps", 2)
    assert f"{checkpoint} is damaged" in capsys.readouterr().err
