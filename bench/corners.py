"""The corner detector: agreement with the published one, repeatability, and time."""

import os
import statistics
from functools import partial
from pathlib import Path

import cv2
import numpy as np
import peer
from command import Command, print_table
from cv2.typing import MatLike
from numpy.typing import NDArray

Points = NDArray[np.float64]

BEST = 500
ASKED = 3000  # so that BEST remain in the region that two views share
ROUNDS = 5
MODES: dict[str, tuple[object, ...]] = {"The default": (), f"`--max {BEST}`": ("--max", BEST)}


def read_points(path: Path) -> Points:
    return np.loadtxt(path, delimiter=",", skiprows=1, usecols=(0, 1), ndmin=2)


def detect(command: Command, image: Path, *options: object) -> Points:
    command.run("corners", image, "-o", command.output / "corners.csv", *options)
    return read_points(command.output / "corners.csv")


def harris(image: MatLike, count: int, quality: float) -> Points:
    found = cv2.goodFeaturesToTrack(image, count, quality, 3, useHarrisDetector=True)
    return np.asarray(found, np.float64).reshape(-1, 2)


def distances(first: Points, second: Points) -> Points:
    return np.asarray(np.linalg.norm(first[:, None] - second[None], axis=2))


def report_agreement(command: Command, folder: Path) -> None:
    rows = []
    for listing in sorted(folder.glob("*.csv")):
        apart = distances(read_points(listing), detect(command, listing.with_suffix(".png")))
        nearest = apart.min(1)
        counts = [len(apart), (nearest == 0).sum(), (nearest <= 1).sum(), (apart.min(0) > 1).sum()]
        rows.append([listing.stem, *map(str, counts)])
    header = ["Image", "Published", "On the same pixel", "Within a pixel", "Extra"]
    print_table("Corners beside the published detector's", header, rows)


def repeatability(first: Points, second: Points, homography: Points, shape: tuple[int, ...]) -> str:
    """Per cent of the best in the shared region that are mutually nearest, within 1.5 pixels."""

    def carried(points: Points, matrix: Points) -> Points:
        return np.asarray(cv2.perspectiveTransform(points[None], matrix)[0], np.float64)

    def visible(points: Points) -> NDArray[np.bool_]:
        return np.asarray(((points >= 0) & (points <= (shape[1] - 1, shape[0] - 1))).all(1))

    first = carried(first, homography)
    second = second[visible(carried(second, np.asarray(np.linalg.inv(homography), np.float64)))]
    apart = distances(first[visible(first)][:BEST], second[:BEST])
    mutual = apart.argmin(0)[apart.argmin(1)] == np.arange(len(apart))
    errors = apart.min(1)[mutual & (apart.min(1) <= 1.5)]
    return f"{100 * len(errors) / min(apart.shape):.1f}, {np.median(errors):.2f}"


def report_repeatability(command: Command, folder: Path) -> None:
    pairs = sorted(path.parent for path in folder.glob("*/H.txt"))
    rows = [["The default"], ["`--max`"], ["OpenCV's Harris"]]
    for pair in pairs:
        paths = [pair / "a.png", pair / "b.png"]
        images = [peer.read_image(path, cv2.IMREAD_GRAYSCALE) for path in paths]
        found = [
            [detect(command, path) for path in paths],
            [detect(command, path, "--max", ASKED) for path in paths],
            [harris(image, ASKED, 1e-6) for image in images],
        ]
        for row, (first, second) in zip(rows, found, strict=True):
            row.append(repeatability(first, second, np.loadtxt(pair / "H.txt"), images[0].shape))
    title = "Repeatability in per cent, and the median distance of a repeat in pixels"
    print_table(title, ["Detector", *(pair.name for pair in pairs)], rows)


def timed_images(folder: Path) -> dict[str, MatLike]:
    images = {
        name: peer.read_image(folder / f"{name}.png", cv2.IMREAD_GRAYSCALE)
        for name in ("camera", "lab", "graf/a", "leuven/a")
    }
    # Tiled, since enlarging would leave few corners.
    width, height = peer.FULL_HD
    images["graf/a, tiled"] = np.tile(images["graf/a"], (2, 3))[:height, :width].copy()
    return images


def report_times(command: Command, folder: Path) -> None:
    threads = sorted({1, min(2, len(os.sched_getaffinity(0)))})
    gpus = [name for name in command.usable_devices() if name.startswith("cuda")][:1]
    path = command.output / "timed.png"

    def own_ms(*options: object) -> float:
        return command.run("corners", path, "-o", path.with_suffix(".csv"), *options).compute_ms

    rows = []
    for name, image in timed_images(folder).items():
        cv2.imwrite(str(path), image)
        for mode, options in MODES.items():
            row = [f"{name}, {image.shape[1]}×{image.shape[0]}", mode]
            for count in threads:
                cv2.setNumThreads(count)
                rounds = []
                for _ in range(ROUNDS):
                    theirs = peer.median_ms(partial(harris, image, BEST, 0.01))
                    ours = own_ms(*options, "--device", "cpu", "--threads", count, "--repeat", 5)
                    rounds.append((ours, ours / theirs))
                ms, ratio = map(statistics.median, zip(*rounds, strict=True))
                row.append(f"{ms:.1f}, {ratio:.2f}")
            row += [f"{own_ms(*options, '--device', gpu, '--repeat', 200):.3f}" for gpu in gpus]
            rows.append(row)
    header = ["Image", "Settings", *(f"Threads: {count}" for count in threads), *gpus]
    print_table("Milliseconds, and as a multiple of goodFeaturesToTrack's", header, rows)


def report(command: Command, data: Path) -> None:
    folder = data / "corners"
    report_agreement(command, folder)
    report_repeatability(command, folder)
    report_times(command, folder)
