"""OpenCV, timed in the same run."""

import statistics
import time
from collections.abc import Callable
from pathlib import Path

import cv2
from cv2.typing import MatLike

FULL_HD = (1920, 1080)


def read_image(path: Path, flags: int = cv2.IMREAD_UNCHANGED) -> MatLike:
    image = cv2.imread(str(path), flags)
    if image is None:
        raise SystemExit(f"cannot read {path}")
    return image


def full_hd_pair(data: Path) -> tuple[MatLike, MatLike]:
    scene = data / "stereo" / "motorcycle"
    left, right = (
        cv2.resize(read_image(scene / name, cv2.IMREAD_GRAYSCALE), FULL_HD)
        for name in ("left.png", "right.png")
    )
    return left, right


def median_ms(call: Callable[[], object], runs: int = 5) -> float:
    call()
    times = []
    for _ in range(runs):
        start = time.perf_counter()
        call()
        times.append(1000 * (time.perf_counter() - start))
    return statistics.median(times)


def sgbm_ms(pair: tuple[MatLike, MatLike], threads: int) -> float:
    """StereoSGBM's fastest mode, with 128 disparities and block 5."""
    cv2.setNumThreads(threads)
    matcher = cv2.StereoSGBM.create(0, 128, 5, 200, 800, mode=cv2.STEREO_SGBM_MODE_SGBM_3WAY)
    return median_ms(lambda: matcher.compute(*pair))
