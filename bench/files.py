"""Sequences from files to files: their rate against what the stages allow, and their memory."""

import json
import math
import os
import re
import shutil
import subprocess
import time
from pathlib import Path

from command import Command, print_table

SIDE, WIDTH, FRAMES = 1216, 2048, 240
SMALL_SIDE, SMALL_WIDTH, FEW, MANY = 64, 128, 100, 10_000
DISTINCT_FRAMES = 6
CAMERAS = 4


def simulate(command: Command, folder: Path, side: int) -> Path:
    """A few frames from four fisheyes on a ring."""
    focal, centre = side * 0.97 / math.radians(200), (side - 1) / 2
    cameras = [
        {
            **{"model": "kannala_brandt", "width": side, "height": side, "distortion": [0] * 4},
            **{"fx": focal, "fy": focal, "cx": centre, "cy": centre},
            "position": [sine / 10, 0, cosine / 10],
            "rotation": [cosine, 0, sine, 0, 1, 0, -sine, 0, cosine],
        }
        for sine, cosine in [(0, 1), (1, 0), (0, -1), (-1, 0)]
    ]
    folder.mkdir()
    (folder / "ring.json").write_text(json.dumps({"version": 1, "cameras": cameras}))
    options = f"--frames {DISTINCT_FRAMES} --moving 2 --fov 200 --width 64".split()
    command.run("simulate", folder / "ring.json", "-o", folder / "rendered", *options)
    return folder / "rendered"


def lengthen(rendered: Path, frames: int, as_videos: bool) -> Path:
    """A capture that repeats the rendered frames."""
    capture = rendered.with_name(f"{'videos' if as_videos else 'frames'}{frames}")
    capture.mkdir()
    shutil.copy(rendered / "rig.json", capture)
    for camera in (f"cam{index}" for index in range(CAMERAS)):
        if as_videos:
            line = ["ffmpeg", "-v", "error", "-stream_loop", "-1", "-framerate", "30", "-i"]
            line += [str(rendered / camera / "%06d.png"), "-frames:v", str(frames)]
            line += ["-pix_fmt", "yuv420p", "-preset", "veryfast", "-crf", "20"]
            subprocess.run([*line, capture / f"{camera}.mp4"], check=True)
            continue
        (capture / camera).mkdir()
        for index in range(frames):
            source = rendered / camera / f"{index % DISTINCT_FRAMES:06}.png"
            os.link(source, capture / camera / f"{index:06}.png")
    return capture


def measure_rate(command: Command, capture: Path, output: Path, device: str) -> list[str]:
    """bench_alone runs each stage by itself. The whole run is timed less its start."""
    line = [command.program.with_name("bench_alone"), capture, output, WIDTH, device]
    stages = json.loads(
        subprocess.run(list(map(str, line)), stdout=subprocess.PIPE, check=True).stdout
    )
    shutil.rmtree(output.parent)
    stitch = ["stitch", capture, "-o", output, "--width", WIDTH, "--device", device]
    starting_ms = command.run(*stitch, "--frames", "0:0").wall_ms
    rate = 1000 * stages.pop("frames") / (command.run(*stitch).wall_ms - starting_ms)
    alone = [1 / stage["wall"] for stage in stages.values()]
    cores = len(os.sched_getaffinity(0)) / sum(stage["processor"] for stage in stages.values())
    figures = (f"{value:.3g}" for value in (*alone, cores, rate))
    return [*figures, f"{rate / min(*alone, cores):.0%}"]


def compare_rates(command: Command, folder: Path, frames: int = FRAMES) -> None:
    rendered = simulate(command, folder, SIDE)
    devices = ["cpu", *(name for name in command.usable_devices() if name.startswith("cuda"))]
    rows = []
    for name, as_videos in [("PNG to frames", False), ("H.264 to H.264", True)]:
        capture = lengthen(rendered, frames, as_videos)
        for device in devices:
            output = folder / "results" / ("out.mp4" if as_videos else "out")
            rows.append([name, device, *measure_rate(command, capture, output, device)])
            shutil.rmtree(output.parent)
    header = ["Files", "Device", "Reading", "Computing", "Writing", "Cores' limit", "Together"]
    title = f"Frames a second, over {frames} frames of {CAMERAS} x {SIDE}² to a width of {WIDTH}"
    print_table(title, [*header, "Of the least"], rows)


def own_peak_bytes(command: Command, *words: object) -> int:
    """Watched from outside, since the figure that a parent is told may be ffmpeg's."""
    peak = 0
    with subprocess.Popen([command.program, *map(str, words), "--quiet"]) as child:
        while child.poll() is None:
            found = re.search(r"VmHWM:\s*(\d+)", Path(f"/proc/{child.pid}/status").read_text())
            peak = 1024 * int(found[1]) if found else peak
            time.sleep(0.002)
    if child.returncode != 0:
        raise SystemExit(f"{' '.join(map(str, words))} failed")
    return peak


def compare_memory(command: Command, folder: Path) -> None:
    rendered = simulate(command, folder, SMALL_SIDE)
    rows = []
    for name, as_videos in [("PNG to frames", False), ("H.264 to H.264", True)]:
        peaks = []
        for frames in (FEW, MANY):
            output = folder / "results" / ("out.mp4" if as_videos else "out")
            capture = lengthen(rendered, frames, as_videos)
            peaks.append(
                own_peak_bytes(command, "stitch", capture, "-o", output, "--width", SMALL_WIDTH)
            )
            shutil.rmtree(output.parent)
        rows.append(
            [name, *(f"{peak / 1e6:.2f}" for peak in peaks), f"{peaks[1] / peaks[0] - 1:+.1%}"]
        )
    title = f"Peak MB without ffmpeg, for {CAMERAS} x {SMALL_SIDE}² to a width of {SMALL_WIDTH}"
    print_table(title, ["Files", f"{FEW} frames", f"{MANY} frames", "Change"], rows)


def report(command: Command, _data: Path) -> None:
    compare_rates(command, command.output / "rates")
    compare_memory(command, command.output / "memory")
