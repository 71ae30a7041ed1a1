"""Synthetic pairs, their calibrations, and running `omnisweep stereo` on them."""

import json

import cv2
import numpy as np
from running import read, run, succeed, write_json

FOCAL = 400
BASELINE = 0.1
FILES = {"confidence.png", "disparity.pfm", "preview.png", "result.json"}


def noise(width, height, seed=0):
    """Fine and coarse grain together, so that a reduced copy has texture too."""
    random = np.random.default_rng(seed)
    layers = (
        cv2.resize(random.random((height // grain + 1, width // grain + 1)), (width, height))
        for grain in (1, 2, 8)
    )
    return cv2.normalize(sum(layers), None, 0, 255, cv2.NORM_MINMAX, cv2.CV_8U)


def shifted(shift, width=240, height=120, seed=0):
    """The left image's x appears at x - shift in the right one."""
    texture = noise(width + abs(shift), height, seed)
    first, second = texture[:, :width], texture[:, abs(shift) :]
    return (first, second) if shift >= 0 else (second, first)


def seen_by_both(image, shift):
    return image[:, shift:] if shift >= 0 else image[:, :shift]


def save(folder, images, suffix=".png"):
    paths = [folder / f"{name}{suffix}" for name in ("left", "right")]
    for path, image in zip(paths, images, strict=True):
        assert cv2.imwrite(str(path), image)
    return paths


def write_rig(path, width=240, height=120, offset=(BASELINE, 0, 0)):
    first = {
        **{"model": "pinhole", "width": width, "height": height, "fx": FOCAL, "fy": FOCAL},
        **{"cx": (width - 1) / 2, "cy": (height - 1) / 2},
        **{"position": [0, 0, 0], "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1]},
    }
    cameras = [first, {**first, "position": list(offset)}]
    return write_json(path, {"version": 1, "cameras": cameras})


def stereo(*arguments):
    """Returns the report."""
    return json.loads(succeed("stereo", "--device", "cpu", "--json", *arguments).stdout)


def refusal(*arguments, **options):
    done = run("stereo", "--device", "cpu", *arguments, **options)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def disparity_of(folder, images, *options):
    stereo(*save(folder, images), "-o", folder / "out", *options)
    return read(folder / "out/disparity.pfm")


def share_near(values, wanted, tolerance=0.5):
    return (np.abs(values - wanted) <= tolerance).mean()


def read_cloud(path):
    header, body = path.read_bytes().split(b"end_header\n", 1)
    points = np.frombuffer(body, [("place", "<f4", 3), ("colour", "u1", 3)])
    assert f"element vertex {len(points)}\n".encode() in header
    return points
