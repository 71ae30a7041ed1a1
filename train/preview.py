"""Writes samples as capture folders, or as a contact sheet, or measures how fast they come."""

import argparse
import time
from collections.abc import Iterable
from pathlib import Path

import cv2
import numpy as np

from .generator import PLACES, USUAL_PLACES, Generator, Sample, Truth
from .native import Array, on_host
from .rigs import LAYOUTS

TILE = (400, 300)
TILES_ACROSS = 4


def _write(path: Path, image: Array) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    if not cv2.imwrite(str(path), image[..., ::-1] if image.ndim == 3 else image):
        raise OSError(f"cannot write {path}")


def write_capture(sample: Sample, folder: Path) -> None:
    names = [camera.name for camera in sample.shot.true_rig.cameras]
    for name, image in zip(names, sample.images, strict=True):
        _write(folder / name / "0.png", on_host(image))
    for name, truth in zip([*names, "panorama"], [*sample.cameras, sample.panorama], strict=True):
        _write(folder / "truth" / f"{name}_distance.pfm", on_host(truth.distance))
        _write(folder / "truth" / f"{name}_shared.png", on_host(truth.shared) * np.uint8(255))
        _write(folder / "truth" / f"{name}_kind.png", on_host(truth.kind))
        if truth.disparity is not None:
            _write(folder / "truth" / f"{name}_disparity.pfm", on_host(truth.disparity))
    sample.shot.setup.rig.write(folder / "rig.json")


def _coloured(truth: Truth, nearest: float) -> Array:
    """Inverse distance, darker where fewer than two cameras see."""
    level = np.sqrt(np.nan_to_num(nearest / on_host(truth.distance))).clip(0, 1)
    colours = cv2.applyColorMap((255 * level).astype(np.uint8), cv2.COLORMAP_TURBO)[..., ::-1]
    return np.where(on_host(truth.shared)[..., None], colours, colours // 2)


def contact_sheet(samples: Iterable[tuple[int, Sample]]) -> Array:
    """Each sample's first picture, beside its truth."""
    tiles = []
    for index, sample in samples:
        shot, image = sample.shot, on_host(sample.images[0])
        for picture in (image, _coloured(sample.cameras[0], shot.recipe.nearest)):
            scale = min(TILE[0] / picture.shape[1], TILE[1] / picture.shape[0])
            small = cv2.resize(picture, None, fx=scale, fy=scale, interpolation=cv2.INTER_AREA)
            tiles.append(np.zeros((TILE[1], TILE[0], 3), np.uint8))
            tiles[-1][: small.shape[0], : small.shape[1]] = np.atleast_3d(small)
        label = f"{index} {shot.setup.layout} {PLACES[shot.recipe.place]}"
        cv2.putText(tiles[-1], label, (4, 16), cv2.FONT_HERSHEY_SIMPLEX, 0.5, (255, 255, 255))
    tiles += [np.zeros_like(tiles[0])] * (-len(tiles) % TILES_ACROSS)
    rows = [tiles[i : i + TILES_ACROSS] for i in range(0, len(tiles), TILES_ACROSS)]
    return np.vstack([np.hstack(row) for row in rows])


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m train.preview", description=__doc__)
    parser.add_argument("--captures", type=Path, metavar="FOLDER", help="gets a capture per sample")
    parser.add_argument("--sheet", type=Path, metavar="FILE.png")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--first", type=int, default=0, help="the first sample's number")
    parser.add_argument("--count", type=int, default=8)
    parser.add_argument("--device", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--size", type=int, default=512, help="a picture has about size² pixels")
    parser.add_argument("--panorama-width", type=int, default=832)
    parser.add_argument("--per-rig", type=int, default=16, help="samples in a row with one rig")
    parser.add_argument("--layouts", nargs="+", choices=LAYOUTS, default=list(LAYOUTS))
    parser.add_argument("--places", nargs="+", choices=PLACES, default=USUAL_PLACES)
    parser.add_argument(
        "--exact", dest="calibration_error", action="store_false", help="no calibration error"
    )
    parser.add_argument("--ideal", action="store_true", help="cameras without faults")
    options = vars(parser.parse_args())
    captures, sheet, first, count = map(options.pop, ("captures", "sheet", "first", "count"))
    try:
        if count < 1:
            raise ValueError("--count must be positive")
        generator = Generator(**options)
        start, kept = time.perf_counter(), []
        for index in range(first, first + count):
            sample = generator[index]
            kept += [(index, sample)] if sheet else []
            if captures:
                write_capture(sample, captures / f"{index:06}")
        on_host(sample.images[-1])  # waits for a GPU
        print(f"{count} samples in {time.perf_counter() - start:.1f} s")
        if sheet:
            _write(sheet, contact_sheet(kept))
    except (ValueError, OSError) as error:
        parser.exit(1, f"{error}\n")


if __name__ == "__main__":
    main()
