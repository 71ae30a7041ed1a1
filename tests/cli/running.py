"""Running the command, and reading what it wrote with OpenCV."""

import json
import math
import os
import subprocess
from pathlib import Path

import cv2
import numpy as np

COMMAND = str(Path(os.environ.get("OMNISWEEP", "build/omnisweep")).resolve())
SIDE = 256
WIDTH = 384
PICTURES = ["confidence.png", "distance.pfm", "panorama.png", "preview.png"]
FRAME = "000000.png"


def run(*arguments, **options):
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
    return subprocess.run([COMMAND, *map(str, arguments)], text=True, errors="replace", **options)


def succeed(*arguments, **options):
    done = run(*arguments, **options)
    assert done.returncode == 0, done.stderr
    return done


def stitch(*arguments):
    """Returns the report."""
    done = succeed("stitch", "--width", WIDTH, "--device", "cpu", "--json", *arguments)
    return json.loads(done.stdout)


def refusal(*arguments, **options):
    """Returns the message of a stitch that must fail."""
    done = run("stitch", "--width", WIDTH, "--device", "cpu", *arguments, **options)
    assert (done.returncode, done.stdout) == (1, "")
    return done.stderr


def ring_rig(radius=0.1):
    """Four outward fisheyes, in the native format."""
    cameras = []
    for index, (sine, cosine) in enumerate([(0, 1), (1, 0), (0, -1), (-1, 0)]):
        focal = (SIDE - 8) / math.radians(200)
        centre = (SIDE - 1) / 2
        cameras.append(
            {
                "name": f"cam{index}",
                "model": "kannala_brandt",
                "width": SIDE,
                "height": SIDE,
                **{"fx": focal, "fy": focal, "cx": centre, "cy": centre},
                "distortion": [0, 0, 0, 0],
                "position": [radius * sine, 0, radius * cosine],
                "rotation": [cosine, 0, sine, 0, 1, 0, -sine, 0, cosine],
            }
        )
    return {"version": 1, "cameras": cameras}


def change_rig(capture, change):
    """Calls `change` on the cameras in the capture's calibration."""
    rig = json.loads((capture / "rig.json").read_text(encoding="utf-8"))
    change(rig["cameras"])
    write_json(capture / "rig.json", rig)


def turn(camera, degrees):
    """About a rotation vector in the camera's own frame."""
    rotation = np.reshape(camera["rotation"], (3, 3)) @ cv2.Rodrigues(np.radians(degrees))[0]
    camera["rotation"] = rotation.ravel().tolist()


def check(*arguments):
    """Returns the report."""
    done = succeed("check", "--width", WIDTH, "--device", "cpu", "--json", *arguments)
    return json.loads(done.stdout)


def write_json(path, content):
    path.write_text(json.dumps(content, indent=1))
    return path


def read(path):
    image = cv2.imread(str(path), cv2.IMREAD_UNCHANGED)
    assert image is not None, path
    return image


def frames_of(capture):
    return sorted(capture.glob(f"cam?/{FRAME}"))


def rewrite_frames(capture, change, suffix=".png"):
    for path in frames_of(capture):
        image = change(read(path))
        path.unlink()
        assert cv2.imwrite(str(path.with_suffix(suffix)), image)


def contents(folder):
    """Every file under a folder, hidden ones too."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def same_pictures(folder, other):
    return all((folder / name).read_bytes() == (other / name).read_bytes() for name in PICTURES)


def accuracy(folder, truth):
    """By solid angle: the inverse-distance error in 1/m where it is known, the PSNR, and the share
    that is known."""
    inverse, true_inverse = (1 / read(f / "distance.pfm") for f in (folder, truth))
    height, width = inverse.shape
    weight = np.sin((np.arange(height) + 0.5) / height * np.pi)[:, None] * np.ones(width)
    weight /= weight.sum()
    colour, wanted = (cv2.imread(str(f / "panorama.png")).astype(float) for f in (folder, truth))
    colour *= (weight[..., None] * wanted).sum() / (weight[..., None] * colour).sum()
    squared = (weight * ((colour - wanted) ** 2).mean(2)).sum()
    known = weight[~np.isnan(inverse)].sum()
    error = np.nansum(weight * np.abs(inverse - true_inverse)) / known
    return error, 10 * np.log10(255**2 / squared), known


def is_faithful(folder, truth):
    """Loose enough for tiny images, but a wrong camera, lens or viewpoint fails it."""
    error, psnr, known = accuracy(folder, truth)
    return error < 0.035 and psnr > 27 and known > 0.8
