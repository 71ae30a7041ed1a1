"""Tiny sequences, as folders and videos, and running the command on them."""

import json
import re
import subprocess
import time

import cv2
import numpy as np
from pairs import noise
from running import COMMAND, contents, ring_rig, succeed, write_json

LOOK_BACK = 5
PAIR_WIDTH, PAIR_HEIGHT = 64, 32


def simulate_shoot(folder, frames, *options, side=64):
    rig = ring_rig()
    for camera in rig["cameras"]:
        scale = side / camera["width"]
        camera |= {"width": side, "height": side, "cx": (side - 1) / 2, "cy": (side - 1) / 2}
        camera |= {"fx": camera["fx"] * scale, "fy": camera["fy"] * scale}
    path = write_json(folder / "ring.json", rig)
    capture = folder / "shoot"
    succeed(
        "simulate", path, "-o", capture, "--frames", frames, "--width", 2 * side, "--fov=200",
        *options,
    )  # fmt: skip
    return capture


def moving_pair(frames, shift=4, still_rows=PAIR_HEIGHT // 2):
    """Left and right frames with fresh noise. The texture drifts, but for its first rows."""
    random = np.random.default_rng(frames)
    texture = noise(PAIR_WIDTH + shift + frames, PAIR_HEIGHT)
    sides = np.array(
        [[texture[:, i + x : i + x + PAIR_WIDTH] for i in range(frames)] for x in (0, shift)]
    )
    sides[:, :, :still_rows] = sides[:, :1, :still_rows]
    return np.clip(sides + random.normal(0, 4, sides.shape), 0, 255).astype(np.uint8)


def save_folders(folder, sides):
    paths = [folder / "left", folder / "right"]
    for path, frames in zip(paths, sides, strict=True):
        path.mkdir()
        for index, frame in enumerate(frames):
            assert cv2.imwrite(str(path / f"{index}.png"), frame)
    return paths


def save_video(path, frames, rate=30, sound=False):
    """Lossless, from grey or RGB frames."""
    frames = np.ascontiguousarray(frames)
    pixels = "gray" if frames.ndim == 3 else "rgb24"
    line = f"ffmpeg -v error -f rawvideo -pix_fmt {pixels} -r {rate}"
    line += f" -s {frames.shape[2]}x{frames.shape[1]} -i -"
    line += f" -f lavfi -i sine=duration={len(frames) / rate} -c:a aac" if sound else ""
    line += " -c:v png -movflags faststart" if path.suffix == ".mov" else " -c:v ffv1"
    subprocess.run([*line.split(), path], input=frames.tobytes(), check=True)
    return path


def probe(path):
    line = ["ffprobe", "-v", "error", "-show_streams", "-of", "json", path]
    return json.loads(subprocess.run(line, capture_output=True, check=True).stdout)["streams"]


def decode(path, pixels="rgb24"):
    line = ["ffmpeg", "-nostdin", "-i", path, "-f", "rawvideo", "-pix_fmt", pixels, "-"]
    done = subprocess.run(line, capture_output=True, check=True)
    data = done.stdout
    width, height = map(int, re.search(rb"Video: .*, (\d+)x(\d+)", done.stderr).groups())
    if pixels == "rgb24":
        return np.frombuffer(data, np.uint8).reshape(-1, height, width, 3)
    return np.frombuffer(data, "<u2").reshape(-1, height, width)


def report_of(line, *options):
    return json.loads(succeed(*line, *options, "--json").stdout)


def start(line, *options, **streams):
    streams = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **streams}
    return subprocess.Popen([COMMAND, *map(str, (*line, *options))], **streams)


def wait_for(condition, process):
    """Or for the process to end."""
    deadline = time.monotonic() + 60
    while not condition() and process.poll() is None:
        assert time.monotonic() < deadline
        time.sleep(0.001)


def results(folder):
    """Every file, hidden ones too, but for the report with its timings."""
    return {name: data for name, data in contents(folder).items() if name != "result.json"}


def stamps(folder):
    return {path: (path.stat().st_ino, path.stat().st_mtime_ns) for path in folder.rglob("*")}
