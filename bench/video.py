"""Sequences from host memory to host memory: frames a second, and memory over a long run."""

import json
import math
import subprocess
import time
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from typing import Any, NamedTuple

import cv2
from command import Command, print_table
from peer import read_image

WARM_FRAMES = 10
LONGEST_RENDERED_SIDE = 1280
RESULTS = {"All three": (7, None), "The panorama": (1, ["panorama"])}


class Job(NamedTuple):
    """Fisheyes on a ring, with their longer sides upright."""

    cameras: int
    shape: tuple[int, int]
    degrees: float
    radius: float
    width: int
    depth_scale: float | None
    frames: int

    def __str__(self) -> str:
        return f"{self.cameras} x {self.shape[1]}x{self.shape[0]} to {self.width}x{self.width // 2}"


ROBOT = Job(4, (1216, 1216), 220, 0.14, 2048, None, 1000)
CINEMA = Job(6, (2160, 3840), 200, 0.1, 7680, 2048 / 7680, 100)
SMALL = Job(4, (64, 64), 220, 0.14, 64, None, 0)


def write_rig(omnisweep: Any, job: Job, reduction: int, path: Path) -> None:
    height, width = (side // reduction for side in job.shape)
    turns = [2 * math.pi * index / job.cameras for index in range(job.cameras)]
    cameras = [
        omnisweep.Camera(
            model="equidistant",
            shape=(height, width),
            focal=(width / math.radians(job.degrees),) * 2,
            principal_point=((width - 1) / 2, (height - 1) / 2),
            position=(job.radius * sine, 0, job.radius * cosine),
            rotation=((0, -cosine, sine), (1, 0, 0), (0, sine, cosine)),
        )
        for sine, cosine in zip(map(math.sin, turns), map(math.cos, turns), strict=True)
    ]
    omnisweep.Rig(cameras).write(path)


def enlarge(shape: tuple[int, int], path: Path) -> None:
    cv2.imwrite(str(path), cv2.resize(read_image(path), shape[::-1]))


def shoot(command: Command, job: Job, frames: int = 2, moving: int = 0) -> Path:
    """Large pictures are rendered smaller and enlarged, since ray tracing them takes minutes."""
    reduction = math.ceil(max(job.shape) / LONGEST_RENDERED_SIDE)
    rig, folder = command.output / "video.json", command.output / f"video-{job.width}-{frames}"
    write_rig(command.package(), job, reduction, rig)
    options = ["--width", 16, "--frames", frames, "--moving", moving, "--fov", job.degrees]
    command.run("simulate", rig, "-o", folder, *options)
    if reduction > 1:
        write_rig(command.package(), job, 1, folder / "rig.json")
        with ThreadPoolExecutor() as threads:
            list(threads.map(partial(enlarge, job.shape), folder.glob("cam*/*.png")))
    return folder


def in_c(command: Command, folder: Path, device: str, job: Job, results: int) -> Any:
    words = [folder, device, job.width, job.depth_scale or 0, results, job.frames]
    line = [str(command.program.parent / "bench_video"), *map(str, words)]
    return json.loads(subprocess.check_output(line))


def in_python(stitcher: Any, shots: list[Any], job: Job, results: list[str] | None) -> float:
    frames = islice(cycle(shots), WARM_FRAMES + job.frames)
    times = [time.perf_counter() for _ in stitcher.sequence(frames, results=results)]
    return job.frames / (times[-1] - times[WARM_FRAMES - 1])


def report_rates(command: Command, device: str, jobs: list[Job]) -> None:
    omnisweep = command.package()
    rows = []
    for job in jobs:
        folder = shoot(command, job)
        capture = omnisweep.Capture(folder)
        shots = list(capture)
        stitcher = omnisweep.Stitcher(
            capture.rig, width=job.width, depth_scale=job.depth_scale, device=device
        )
        for title, (bits, names) in RESULTS.items():
            run = in_c(command, folder, device, job, bits)
            rates = [run["rate"], in_python(stitcher, shots, job, names)]
            stages = [run[f"{stage}_ms"] for stage in ("copy", "upload", "compute", "download")]
            rows.append(
                [str(job), f"{run['depth_scale'] * job.width:.0f}", title]
                + [f"{rate:.0f}" for rate in rates]
                + [f"{milliseconds:.2f}" for milliseconds in stages]
            )
    header = ["Job", "Distance's width", "Results", "C", "Python"]
    print_table(
        f"Video on {device}: frames a second, and each stage's milliseconds in C",
        [*header, "Copying", "Upload", "Computing", "Download"],
        rows,
    )


def report_memory(command: Command, devices: list[str]) -> None:
    folder = shoot(command, SMALL)
    rows = []
    for device in devices:
        for frames in (100, 10_000):
            run = in_c(command, folder, device, SMALL._replace(frames=frames), 0)
            rows.append([device, str(frames), f"{run['host_mb']:.1f}", f"{run['gpu_mb']:.1f}"])
    print_table(f"Megabytes for {SMALL}", ["Device", "Frames", "Host, at its peak", "GPU"], rows)


def report(command: Command, _data: Path) -> None:
    on_gpu = "cuda:0" in command.usable_devices()
    report_memory(command, ["cpu", "cuda"] if on_gpu else ["cpu"])
    if on_gpu:
        report_rates(command, "cuda", [ROBOT, CINEMA])
    else:
        report_rates(command, "cpu", [ROBOT._replace(frames=20)])
