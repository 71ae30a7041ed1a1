"""Accuracy on real captures: each camera's image is predicted from the other cameras'."""

import math
from pathlib import Path
from typing import Any, NamedTuple

import cv2
import numpy as np
from command import Command, print_table
from numpy.typing import NDArray
from stitching import QUALITIES

CAPTURES = ("kaist-hall", "omnimvs-itbt")
WIDTH = 2048
RADII = (1, 1.5, 2, 3, 5, 10, math.inf)


class Prediction(NamedTuple):
    image: NDArray[Any]
    covered: NDArray[np.bool_]


class View:
    """Where a camera's pixels lie in a panorama that has its position and the rig's axes."""

    def __init__(self, rig: Any, index: int) -> None:
        camera = rig.cameras[index]
        pixels = np.indices(camera.shape)[::-1].transpose(1, 2, 0)
        rays = rig.unproject(index, pixels) @ np.reshape(camera.rotation, (3, 3)).T
        self.valid = np.isfinite(rays).all(2)
        if camera.mask is not None:
            self.valid &= camera.mask != 0
        x, y, z = np.nan_to_num(rays).astype(np.float32).transpose(2, 0, 1)
        self.columns = (np.arctan2(x, z) / (2 * np.pi) + 0.5) * WIDTH - 0.5
        rows = (np.arctan2(y, np.hypot(x, z)) / np.pi + 0.5) * (WIDTH // 2) - 0.5
        self.rows = rows.clip(0, WIDTH // 2 - 1)

    def sample(self, panorama: NDArray[Any]) -> NDArray[Any]:
        return cv2.remap(panorama, self.columns, self.rows, cv2.INTER_LINEAR, None, cv2.BORDER_WRAP)

    def predict(self, result: Any) -> Prediction:
        unseen = np.isnan(result.distance).astype(np.float32)
        return Prediction(self.sample(result.panorama), self.sample(unseen) == 0)


def psnr(predicted: NDArray[Any], image: NDArray[Any], scored: NDArray[np.bool_]) -> float:
    """After the one gain that makes the means equal."""
    mask = scored.astype(np.uint8)
    gain = sum(cv2.mean(image, mask)) / sum(cv2.mean(predicted, mask))
    squared = np.square(np.float32(gain) * predicted - image)
    channels = image.size // scored.size
    return 10 * math.log10(np.iinfo(image.dtype).max ** 2 * channels / sum(cv2.mean(squared, mask)))


def leave_out(omnisweep: Any, rig: Any, frame: list[Any], index: int) -> tuple[list[float], float]:
    """The per cent scored, then each quality's PSNR and the best radius's; and that radius.

    All are scored on the same pixels: the valid ones that every one of them predicts.
    """
    others = omnisweep.Rig(camera for i, camera in enumerate(rig.cameras) if i != index)
    images = frame[:index] + frame[index + 1 :]
    view = View(rig, index)
    common = {"width": WIDTH, "center": rig.cameras[index].position, "axes": "rig", "device": "cpu"}
    common |= {"fill": True}
    settings: list[dict[str, object]] = [{"quality": quality} for quality in QUALITIES]
    settings += [{"radius": radius} for radius in RADII]
    predictions = [view.predict(omnisweep.stitch(others, images, **common, **s)) for s in settings]
    scored = view.valid & np.logical_and.reduce([p.covered for p in predictions])
    scores = [psnr(p.image, frame[index], scored) for p in predictions]
    baseline, radius = max(zip(scores[len(QUALITIES) :], RADII, strict=True))
    return [100 * scored.sum() / view.valid.sum(), *scores[: len(QUALITIES)], baseline], radius


def cells(figures: list[float]) -> list[str]:
    return [f"{figures[0]:.0f}%", *(f"{decibels:.2f}" for decibels in figures[1:])]


def report(command: Command, data: Path) -> None:
    omnisweep = command.package()
    rows = []
    for name in CAPTURES:
        capture = omnisweep.Capture(data / "rigs" / name)
        rig, frame, table = capture.rig, capture[0], []
        for index, camera in enumerate(rig.cameras):
            figures, radius = leave_out(omnisweep, rig, frame, index)
            table.append(figures)
            rows.append([name, camera.name, *cells(figures), f"{radius:g}"])
        rows.append([name, "Mean", *cells(np.mean(table, axis=0).tolist()), ""])
    print_table(
        "PSNR in dB of a camera's image, predicted from the others",
        ["Capture", "Left out", "Of its valid pixels", *QUALITIES, "One distance", "Which, m"],
        rows,
    )
