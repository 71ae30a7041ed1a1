"""Ranges of a job give the whole job's bytes, wherever they cut a camera's fault."""

import json
import shutil

import cv2
import numpy as np
import pytest
from running import read, succeed
from shoots import moving_pair, results, save_folders, simulate_shoot

FRAMES = 14
FROZEN, COVERED = range(2, 5), range(11, 13)


def spoil(paths):
    for index in FROZEN:
        shutil.copy(paths[FROZEN.start - 1], paths[index])
    for index in COVERED:
        assert cv2.imwrite(str(paths[index]), np.zeros_like(read(paths[index])))


@pytest.fixture(scope="module", params=["stitch", "stereo"])
def job(request, tmp_path_factory):
    """The words of a command whose second camera freezes, recovers, and is later covered."""
    folder = tmp_path_factory.mktemp(request.param)
    if request.param == "stitch":
        capture = simulate_shoot(folder, FRAMES, "--moving=1")
        spoil(sorted(capture.glob("cam1/0*.png")))
        return ["stitch", capture, "--width=96"]
    sides = save_folders(folder, moving_pair(FRAMES))
    spoil([sides[1] / f"{index}.png" for index in range(FRAMES)])
    return ["stereo", *sides]


@pytest.mark.parametrize("temporal", ["on", "off"])
def test_each_frame_alone_is_the_whole_jobs(job, tmp_path, temporal):
    line = [*job, f"--temporal={temporal}", "--json", "-o"]
    report = json.loads(succeed(*line, tmp_path / "whole").stdout)
    faults = {(fault["camera"], fault["state"]): fault["frames"] for fault in report["left_out"]}
    assert faults == {(1, "frozen"): len(FROZEN), (1, "covered"): len(COVERED)}
    for index in reversed(range(FRAMES)):
        succeed(*line, tmp_path / "parts", f"--frames={index}:{index + 1}")
    assert results(tmp_path / "parts") == results(tmp_path / "whole")
