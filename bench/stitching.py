"""Accuracy, time and memory of `omnisweep stitch` on rendered captures with truth."""

import statistics
from pathlib import Path

import cv2
import numpy as np
from command import Command, Run, print_table
from peer import full_hd_pair, read_image, sgbm_ms

TIMED_SCENE = "compact-room"
THREADS = 2
ROUNDS = 5
OUTPUTS = ("panorama.png", "distance.pfm", "confidence.png")
SETTINGS = (
    "--quality fast",
    "--quality balanced",
    "--quality best",
    "--method pyramid",
    "--method wta",
    "--method sgm --steps 256",
    "--method pyramid --steps 256",
)


def stitch(command: Command, scene: Path, options: str) -> Run:
    view = "--width 2048 --axes rig --center 0,0,0"
    return command.run("stitch", scene, "-o", command.output, *f"{view} {options}".split())


def accuracy(scene: Path, output: Path) -> tuple[float, float]:
    """The error of inverse distance in 1/m and the PSNR, as means over solid angle."""
    true_inverse = read_image(scene / "truth/inverse_distance.png").astype(np.float64) / 4096
    height = len(true_inverse)
    row_areas = np.sin((np.arange(height) + 0.5) * np.pi / height)
    areas = row_areas[:, None] * (read_image(scene / "truth/scored.png") != 0)

    distance = read_image(output / "distance.pfm").astype(np.float64)
    inverse = np.where(np.isnan(distance), 0, 1 / distance)
    error = np.average(np.abs(inverse - true_inverse), weights=areas)

    truth = read_image(scene / "truth/panorama.jpg").astype(np.float64)
    ours = read_image(output / "panorama.png", cv2.IMREAD_COLOR).astype(np.float64)
    gain = np.average(truth.mean(2), weights=areas) / np.average(ours.mean(2), weights=areas)
    squared = np.average(np.square(gain * ours - truth).mean(2), weights=areas)
    return float(error), float(20 * np.log10(255 / np.sqrt(squared)))


def compare_settings(command: Command, scenes: list[Path], gpus: list[str]) -> None:
    timed = scenes[0].with_name(TIMED_SCENE)
    rows = []
    for options in SETTINGS:
        scores = []
        for scene in scenes:
            stitch(command, scene, options)
            scores.append(accuracy(scene, command.output))
        scores.append(tuple(np.mean(scores, axis=0)))
        devices = [f"cpu --threads {THREADS} --repeat 9", *(f"{gpu} --repeat 200" for gpu in gpus)]
        times = [stitch(command, timed, f"{options} --device {d}").compute_ms for d in devices]
        rows.append(
            [
                f"`{options}`",
                *(f"{error:.4f}, {psnr:.1f}" for error, psnr in scores),
                *(f"{ms:.3g}" for ms in times),
            ]
        )
    header = ["Settings", *(s.name for s in scenes), "Mean", f"{THREADS} threads", *gpus]
    print_table(f"Error in 1/m and PSNR in dB; milliseconds for {TIMED_SCENE}", header, rows)


def compare_with_peer(command: Command, data: Path) -> None:
    """Rounds alternate, so that a busy machine slows both sides alike."""
    scene = data / "rendered" / TIMED_SCENE
    pair = full_hd_pair(data)
    on_cpu = f"--device cpu --threads {THREADS}"
    peer, frame, whole = [], [], []
    for _ in range(ROUNDS):
        peer.append(sgbm_ms(pair, THREADS))
        frame.append(stitch(command, scene, f"{on_cpu} --repeat 7").compute_ms)
        whole.append(stitch(command, scene, on_cpu))
    times = {
        f"OpenCV {cv2.__version__} StereoSGBM 3WAY": peer,
        "One frame": frame,
        "Creating the plan": [run.report["timings"]["plan_ms"] for run in whole],
        f"The whole command ({max(run.peak_mb for run in whole):.0f} MB at most)": [
            run.wall_ms for run in whole
        ],
    }
    rows = [
        [
            name,
            f"{statistics.median(ms):.0f}",
            f"{statistics.median(ms) / statistics.median(peer):.2f}",
        ]
        for name, ms in times.items()
    ]
    print_table(f"{TIMED_SCENE} on {THREADS} threads", ["What", "ms", "Of OpenCV's"], rows)


def check_same_bytes(command: Command, scenes: list[Path], devices: list[str]) -> None:
    variants = [f"--device {d}" for d in devices] + [f"--device cpu --threads {n}" for n in (1, 7)]
    for scene in scenes:
        digests = set()
        for variant in variants:
            stitch(command, scene, variant)
            digests.add(command.digest(OUTPUTS))
        if len(digests) != 1:
            raise SystemExit(f"{scene.name}: the outputs differ between back ends")
    print(f"\nIdentical bytes on {', '.join(devices)}, and with 1 and 7 threads.")


def report(command: Command, data: Path) -> None:
    scenes = sorted(truth.parent for truth in data.glob("rendered/*/truth"))
    if not scenes:
        raise SystemExit(f"{data} holds no rendered/SCENE/truth; see docs/performance.md")
    devices = command.usable_devices()
    # First, because a child's peak memory counts what this process held when it forked.
    compare_with_peer(command, data)
    compare_settings(command, scenes, [d for d in devices if d.startswith("cuda")])
    check_same_bytes(command, scenes, devices)
