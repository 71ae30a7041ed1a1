"""Scores the matcher and the repair network on real pairs, one by one."""

import argparse
import json
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any, NamedTuple, TypeAlias
from zipfile import BadZipFile

import cv2
import numpy as np
import torch

from . import pairs
from .design import SUBSTEPS, Inputs
from .native import Array, on_host
from .reference import Reference, read_weights

# From a pair's stacked Inputs to its disparity in SUBSTEPS and its confidence.
Repair: TypeAlias = Callable[[torch.Tensor], tuple[Array, Array]]

DENSITY = 0.9  # the most confident share of pixels, whose gross errors are counted
BINS = 10


class RealPair(NamedTuple):
    name: str
    planes: torch.Tensor
    truth: Array
    scored: Array


def _read(path: Path, flags: int) -> Array:
    image = cv2.imread(str(path), flags) if path.is_file() else None
    if image is None:
        raise ValueError(f"cannot read {path}")
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def read_pair(folder: Path, device: str) -> RealPair:
    left, right = (_read(folder / f"{side}.png", cv2.IMREAD_COLOR) for side in ("left", "right"))
    truth = _read(folder / "truth.png", cv2.IMREAD_ANYDEPTH) / 256
    visible = folder / "visible.png"
    seen = _read(visible, cv2.IMREAD_GRAYSCALE) == 255 if visible.exists() else truth > 0
    if not left.shape[:2] == right.shape[:2] == truth.shape == seen.shape:
        raise ValueError(f"the pictures in {folder} differ in size")
    if not (scored := seen & (truth > 0)).any():
        raise ValueError(f"{folder} has no pixel with a known truth")
    try:
        disparities = int(json.loads((folder / "scene.json").read_bytes())["disparities"])
    except (ValueError, LookupError, TypeError):
        raise ValueError(f'{folder / "scene.json"} must give a number of "disparities"') from None
    planes = pairs.matched(pairs.greys(left).to(device), pairs.greys(right).to(device), disparities)
    return RealPair(folder.resolve().name, pairs.whole_cells(planes), truth, scored)


def _errors(error: Array, confidence: Array) -> dict[str, float]:
    surest = np.argsort(-confidence, kind="stable")[: int(np.ceil(DENSITY * len(error)))]
    shares = {"bad-1": error > 1, "bad-2": error > 2, "gross": error[surest] > 3}
    return {name: round(100 * float(np.mean(bad)), 2) for name, bad in shares.items()}


def scores(real: Sequence[RealPair], repair: Repair) -> dict[str, Any]:
    """Each pair's errors in per cent, and for each tenth of the confidence how often it holds."""
    rows, tally = {}, np.zeros((3, BINS))
    for name, planes, truth, scored in real:
        inputs = Inputs._make(planes)
        before, ranks, after, confidence = (
            on_host(plane)[: len(truth), : truth.shape[1]][scored].astype(float)
            for plane in (inputs.filled, inputs.filled_confidence, *repair(planes))
        )
        before, after = (np.abs(found / SUBSTEPS - truth[scored]) for found in (before, after))
        rows[name] = {"matcher": _errors(before, ranks), "network": _errors(after, confidence)}
        right = after <= np.maximum(truth[scored] / 10, 1)
        bins = (confidence * BINS // 256).astype(int)
        tally += [np.bincount(bins, part, BINS) for part in (None, confidence / 255, right)]
    reliability = [
        {"pixels": int(count), "said": round(said / count, 3), "right": round(right / count, 3)}
        for count, said, right in tally.T.tolist()
        if count
    ]
    return {"pairs": rows, "reliability": reliability}


def table(result: dict[str, Any]) -> str:
    rows = [
        (name, [(row["matcher"][key], row["network"][key]) for key in row["matcher"]])
        for name, row in result["pairs"].items()
    ]
    rows.append(("Mean", np.mean([cells for _, cells in rows], 0).tolist()))
    lines = [f"| Matcher, network; % | bad-1 | bad-2 | gross at {DENSITY:.0%} |", "|---" * 4 + "|"]
    for name, cells in rows:
        lines.append(f"| {name} | {' | '.join(f'{a:.2f}, {b:.2f}' for a, b in cells)} |")
    shares = ", ".join(f"{row['said']:.2f}: {row['right']:.2f}" for row in result["reliability"])
    return "\n".join([*lines, f"Confidence, and the share that is right: {shares}"])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m train.validate", description=__doc__)
    parser.add_argument("weights", type=Path, help="a run's weights.npz")
    parser.add_argument("pairs", nargs="+", type=Path, metavar="PAIR_FOLDER")
    options = parser.parse_args()
    try:
        network = Reference(read_weights(options.weights))
    except (ValueError, KeyError, TypeError, OSError, EOFError, BadZipFile) as error:
        parser.exit(1, f"cannot read the weights in {options.weights}: {error}\n")
    try:
        real = [read_pair(folder, "cpu") for folder in options.pairs]
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")
    print(table(scores(real, lambda planes: network(Inputs._make(planes.numpy())))))


if __name__ == "__main__":
    main()
