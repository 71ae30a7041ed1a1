"""The error of `omnisweep stitch` against the lidar of a scene from TRI's DGP data set.

It also shows how little a native rig file takes: `native_rig` converts DGP's own calibration.
"""

import argparse
import json
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from command import Command, print_table
from peer import read_image


def native_rig(calibration: dict[str, Any], width: int, height: int) -> dict[str, Any]:
    """DGP's poses are camera to rig already, in metres, and its images are undistorted."""
    cameras = []
    sensors = (calibration[key] for key in ("names", "intrinsics", "extrinsics"))
    for name, lens, pose in zip(*sensors, strict=True):
        if lens["fx"] == 0:  # the lidar
            continue
        w, x, y, z = (pose["rotation"][f"q{part}"] for part in "wxyz")
        cross = np.array([[0, -z, y], [z, 0, -x], [-y, x, 0]])
        cameras.append(
            {"name": name, "model": "pinhole", "width": width, "height": height}
            | {key: lens[key] for key in ("fx", "fy", "cx", "cy")}
            | {"position": [pose["translation"][axis] for axis in "xyz"]}
            | {"rotation": (np.eye(3) + 2 * w * cross + 2 * cross @ cross).ravel().tolist()}
        )
    return {"version": 1, "cameras": cameras}


def in_frame(points: np.ndarray, pose: dict[str, Any]) -> np.ndarray:
    return np.asarray((points - pose["position"]) @ np.reshape(pose["rotation"], (3, 3)))


def is_in_view(points: np.ndarray, camera: dict[str, Any]) -> np.ndarray:
    x, y, z = in_frame(points, camera).T
    column = np.rint(camera["fx"] * x / z + camera["cx"])
    row = np.rint(camera["fy"] * y / z + camera["cy"])
    inside = (column >= 0) & (column < camera["width"]) & (row >= 0) & (row < camera["height"])
    return np.asarray(inside & (z > 0))


def sample(panorama: np.ndarray, points: np.ndarray) -> np.ndarray:
    x, y, z = points.T
    height, width = panorama.shape
    column = (np.arctan2(x, z) / (2 * np.pi) + 0.5) * width
    row = (np.arctan2(y, np.hypot(x, z)) / np.pi + 0.5) * height
    return np.asarray(panorama[row.astype(int).clip(0, height - 1), column.astype(int) % width])


def errors(found: np.ndarray, true: np.ndarray) -> list[str]:
    """An unknown distance counts as infinitely far."""
    found = np.where(np.isnan(found), np.inf, found)
    inverse = np.abs(1 / found - 1 / true)
    relative = np.abs(found / true - 1)
    return [
        str(len(true)),
        f"{np.median(true):.1f}",
        f"{inverse.mean():.4f}",
        f"{np.median(inverse):.4f}",
        f"{np.median(relative):.1%}",
        f"{np.mean(relative < 0.1):.1%}",
    ]


def measure(command: Command, scene: Path, options: list[str]) -> None:
    height, width = read_image(next(scene.glob("rgb/*/*"))).shape[:2]
    calibration = json.loads(next(scene.glob("calibration/*.json")).read_text())
    rig = native_rig(calibration, width, height)
    rig_file = command.output / "rig.json"
    rig_file.write_text(json.dumps(rig, indent=1))
    run = command.run("stitch", scene, "--rig", rig_file, "-o", command.output, "--fill", *options)

    points = np.load(next(scene.glob("point_cloud/LIDAR/*.npz")))["data"][:, :3]
    views = sum(is_in_view(points, camera).astype(int) for camera in rig["cameras"])
    from_viewpoint = in_frame(points, run.report["viewpoint"])
    true = np.linalg.norm(from_viewpoint, axis=1)
    found = sample(read_image(command.output / "distance.pfm"), from_viewpoint)
    regions = {"two cameras": views >= 2, "one camera": views == 1, "any camera": views >= 1}
    header = ["Seen by", "Points", "Median distance, m", "Mean error, 1/m", "Median error, 1/m"]
    print_table(
        "Distance against lidar",
        [*header, "Median relative error", "Within 10%"],
        [[name, *errors(found[chosen], true[chosen])] for name, chosen in regions.items()],
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, epilog="Other options go to stitch.")
    parser.add_argument("data", type=Path, help="the data folder, or one scene of one frame")
    parser.add_argument("--program", type=Path, default=Path("build/omnisweep"))
    parser.add_argument("--keep", type=Path, help="a folder for the rig file and the results")
    arguments, options = parser.parse_known_args()
    nested = arguments.data / "rigs/dgp-car"
    with tempfile.TemporaryDirectory() as scratch:
        output = arguments.keep or Path(scratch)
        output.mkdir(parents=True, exist_ok=True)
        scene = nested if nested.is_dir() else arguments.data
        measure(Command(arguments.program, output), scene, options)


if __name__ == "__main__":
    main()
