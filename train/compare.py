"""Prints simple statistics of generated pictures beside those of real ones."""

import argparse
from pathlib import Path

import cv2
import numpy as np

import omnisweep

from .generator import Generator, Kind
from .native import Array, on_host

BLOCK = 16


def picture_statistics(image: Array) -> dict[str, float]:
    grey = (image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)).astype(float)
    rows, columns = (side // BLOCK for side in grey.shape)
    blocks = grey[: rows * BLOCK, : columns * BLOCK].reshape(rows, BLOCK, columns, BLOCK)
    blocks = blocks.swapaxes(1, 2).reshape(-1, BLOCK, BLOCK)
    blocks = blocks[blocks.mean((1, 2)) > 12]  # leaves out a fisheye's surround
    unclipped = blocks[blocks.max((1, 2)) < 250]
    # The cosine spectrum without shading. In the flattest blocks what remains is noise.
    power = np.array([cv2.dct(block) for block in unclipped]) ** 2
    frequency = np.hypot(*np.indices((BLOCK, BLOCK))) / BLOCK
    detail = power[:, frequency > 0.15].mean(1)
    flat = power[detail <= np.quantile(detail, 0.1)].mean(0)
    low, high = (frequency > 0.15) & (frequency < 0.4), frequency > 0.7
    gradients = np.hypot(*np.gradient(blocks, axis=(1, 2)))
    return {
        "Noise at low frequencies, levels": np.sqrt(flat[low].mean()),
        "Noise, high over low frequencies": np.sqrt(flat[high].mean() / (flat[low].mean() + 1e-9)),
        "Detail, high over low frequencies": np.sqrt(power[:, high].mean() / power[:, low].mean()),
        **{f"Gradient, {p}th percentile": np.percentile(gradients, p) for p in (50, 90, 99)},
        "Blank blocks, %": 100 * np.mean(detail < 1.5**2),
        "Burnt out, %": 100 * np.mean(blocks >= 250),
        "Mean level": blocks.mean(),
    }


def pair_statistics(left: Array, right: Array, truth: Array, scored: Array) -> dict[str, float]:
    statistics = picture_statistics(on_host(left))
    if scored.any():
        disparities = int(truth[scored].max()) + 8
        found = omnisweep.stereo(left, right, disparities=disparities, fill=True).disparity
        error = np.abs(np.nan_to_num(on_host(found)) - truth)[scored]
        statistics |= {f"`stereo`, bad-{n}, %": 100 * np.mean(error > n) for n in (1, 2)}
    return statistics


def _read(path: Path) -> Array:
    image = cv2.imread(str(path), cv2.IMREAD_ANYDEPTH | cv2.IMREAD_ANYCOLOR)
    if image is None:
        raise SystemExit(f"cannot read {path}")
    return image if image.ndim == 2 else cv2.cvtColor(image, cv2.COLOR_BGR2RGB)


def real_statistics(path: Path) -> dict[str, float]:
    if not path.is_dir():
        return picture_statistics(_read(path))
    left, right, truth = (_read(path / f"{name}.png") for name in ("left", "right", "truth"))
    visible = _read(path / "visible.png") == 255 if (path / "visible.png").exists() else True
    return pair_statistics(left, right, truth / 256, (truth > 0) & visible)


def generated_statistics(generator: Generator, index: int) -> dict[str, float]:
    sample = generator[index]
    left, right = sample.images
    truth = sample.cameras[0]
    # Real pairs have no truth for the sky, mirrors or glass.
    solid = ~np.isin(on_host(truth.kind), [Kind.SKY, Kind.MIRROR, Kind.GLASS])
    return pair_statistics(left, right, on_host(truth.disparity), on_host(truth.shared) & solid)


def print_table(*groups: list[dict[str, float]]) -> None:
    """The 10th, 50th and 90th percentile of each statistic, for each group."""
    for name in dict.fromkeys(name for group in groups for row in group for name in row):
        columns = [[row[name] for row in group if name in row] or [np.nan] for group in groups]
        cells = [", ".join(f"{x:.3g}" for x in np.percentile(c, [10, 50, 90])) for c in columns]
        print(f"| {name} | {' | '.join(cells)} |")


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m train.compare", description=__doc__)
    parser.add_argument("real", nargs="*", type=Path, help="pictures, or folders of pairs")
    parser.add_argument("--count", type=int, default=400, help="of generated rectified pairs")
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    options = parser.parse_args()
    real = [real_statistics(path) for path in options.real]
    generator = Generator(0, device=options.device, layouts=["rectified"], per_rig=1)
    print_table([generated_statistics(generator, i) for i in range(options.count)], real)


if __name__ == "__main__":
    main()
