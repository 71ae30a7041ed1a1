"""Turns one camera of each rendered rig, and measures what check and refine make of it."""

import json
from pathlib import Path

import cv2
import numpy as np
from command import Command, print_table
from stitching import accuracy

REAL_CAPTURES = ["t265-office", "kaist-hall", "omnimvs-itbt"]

# Degrees, and the camera's own axis; None is a random one.
TURNS = [(0.3, 0), (0.3, 1), (0.3, 2), (1, None), (2, 1), (2, None)]


def rotations(rig: Path) -> np.ndarray:
    cameras = json.loads(rig.read_text())["cameras"]
    return np.array([camera["rotation"] for camera in cameras]).reshape(-1, 3, 3)


def degrees_apart(first: Path, second: Path) -> float:
    gaps = np.linalg.norm(rotations(first) - rotations(second), axis=(1, 2))
    return float(np.degrees(2 * np.arcsin(gaps.max() / np.sqrt(8))))


def stitch_error(command: Command, capture: Path, rig: Path) -> float:
    options = ["--axes=rig", "--center=0,0,0", "--fill", "--align=off"]
    command.run("stitch", capture, "--rig", rig, "-o", command.output, *options)
    return accuracy(capture, command.output)[0]


def findings(command: Command, capture: Path, *options: object) -> list[tuple[str, int]]:
    found = command.run("check", capture, "-o", command.output, *options).report["findings"]
    return [(finding["kind"], finding["camera"]) for finding in found]


def measure_turns(command: Command, capture: Path) -> list[str]:
    sound, turned, refined = (command.output / f"{n}.json" for n in ("sound", "turned", "refined"))
    command.run("rig", capture, "-o", sound)
    sound_error = stitch_error(command, capture, sound)
    random = np.random.default_rng(0)
    named, left, ratios = 0, [], []
    for degrees, axis in TURNS:
        rig = json.loads(sound.read_text())
        camera = int(random.integers(len(rig["cameras"])))
        direction = random.normal(size=3) if axis is None else np.eye(3)[axis]
        turn = cv2.Rodrigues(np.radians(degrees) * direction / np.linalg.norm(direction))[0]
        rig["cameras"][camera]["rotation"] = (rotations(sound)[camera] @ turn).ravel().tolist()
        turned.write_text(json.dumps(rig))
        named += findings(command, capture, "--rig", turned) == [("rotation", camera)]
        command.run("refine", capture, "--rig", turned, "-o", refined)
        left.append(degrees_apart(refined, sound))
        ratios.append(stitch_error(command, capture, refined) / sound_error)
    silent = str(len(findings(command, capture)))
    return [
        capture.name,
        silent,
        f"{named} of {len(TURNS)}",
        f"{max(left):.4f}",
        f"{max(ratios):.3f}",
    ]


def measure_real(command: Command, capture: Path) -> list[str]:
    run = command.run("refine", capture, "-o", command.output / "refined.json")
    errors = [f"{run.report[key]:.3f}" for key in ("error_before", "error_after")]
    kinds = ", ".join(kind for kind, _ in findings(command, capture))
    return [capture.name, str(run.report["held_out"]), *errors, f"{run.wall_ms / 1000:.1f}", kinds]


def report(command: Command, data: Path) -> None:
    rendered = sorted(path for path in (data / "rendered").iterdir() if path.is_dir())
    print_table(
        "One camera turned by 0.3 to 2 degrees",
        [
            "Rig",
            "Findings when sound",
            "Named alone",
            "Most left, degrees",
            "Most stitch error over sound",
        ],
        [measure_turns(command, capture) for capture in rendered],
    )
    print_table(
        "Real captures: the median epipolar error of held-out matches, in degrees",
        ["Capture", "Matches", "Before", "After", "Seconds", "Check's findings"],
        [measure_real(command, data / "rigs" / name) for name in REAL_CAPTURES],
    )
