"""Finds the package beside the command, and makes small captures once."""

import json
import os
import sys
from pathlib import Path

import cv2
import pytest

sys.path.insert(0, str(Path(__file__).parent.parent / "cli"))
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")

from running import COMMAND, WIDTH, change_rig, read, ring_rig, succeed, turn, write_json

sys.path.insert(0, str(Path(COMMAND).parent / "python"))


@pytest.fixture(scope="session")
def ring(tmp_path_factory):
    """A capture without masks, so that its image circles must be found."""
    folder = tmp_path_factory.mktemp("ring")
    rig = write_json(folder / "ring.json", ring_rig())
    succeed("simulate", rig, "-o", folder / "capture", "--width", WIDTH, "--fov", 200)
    for mask in folder.glob("capture/*/mask.png"):
        mask.unlink()
    return folder / "capture"


@pytest.fixture(scope="session")
def knocked(tmp_path_factory):
    """Five frames without masks, of which the first is black. cam1 has turned by 0.7 degrees."""
    folder = tmp_path_factory.mktemp("knocked")
    rig, capture = write_json(folder / "ring.json", ring_rig()), folder / "capture"
    succeed("simulate", rig, "-o", capture, "--width=16", "--fov=190", "--frames=5", "--moving=2")
    for path in capture.glob("cam?/000000.png"):
        assert cv2.imwrite(str(path), 0 * read(path))
        path.with_name("mask.png").unlink()
    change_rig(capture, lambda cameras: turn(cameras[1], [0.5, 0, 0.5]))
    return capture


@pytest.fixture(scope="session")
def pair(tmp_path_factory):
    """A capture of two parallel pinholes."""
    folder = tmp_path_factory.mktemp("pair")
    lens = {"model": "pinhole", "width": 200, "height": 120, "fx": 150, "fy": 150}
    pose = {"cx": 99.5, "cy": 59.5, "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1]}
    cameras = [{**lens, **pose, "position": [x, 0, 0]} for x in (0, 0.2)]
    (folder / "pair.json").write_text(json.dumps({"version": 1, "cameras": cameras}))
    succeed("simulate", folder / "pair.json", "-o", folder / "capture", "--width", 16)
    return folder / "capture"
