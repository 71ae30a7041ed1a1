"""`omnisweep stereo` with a calibration: depth, point clouds and captures."""

import json

import cv2
import numpy as np
import pytest
from pairs import (
    FILES,
    noise,
    read_cloud,
    refusal,
    save,
    share_near,
    shifted,
    stereo,
    write_rig,
)
from running import contents, read, write_json


@pytest.fixture
def rig(tmp_path):
    return write_rig(tmp_path / "rig.json")


def inner_depth(out):
    return read(out / "depth.pfm")[16:-16, 16:-16]


def test_a_shift_of_8_is_5_metres(rig, tmp_path, out):
    report = stereo(*save(tmp_path, shifted(8)), "--rig", rig, "-o", out)
    assert set(contents(out)) == FILES | {"depth.pfm", "distance.pfm"}
    disparity, depth = read(out / "disparity.pfm"), read(out / "depth.pfm")
    assert np.median(disparity) == pytest.approx(8, abs=0.02)
    assert np.nanmedian(depth) == pytest.approx(5, abs=0.02)
    assert (np.isnan(depth) == np.isinf(disparity)).all()
    assert report["geometry"]["baseline"] == pytest.approx(0.1)
    assert report["geometry"]["near"] < 5 < float(report["geometry"]["far"])


@pytest.mark.parametrize("shift", [(-8, 0), (0, 8), (0, -8), (6, 6), (-8, 4)])
def test_the_baseline_may_point_anywhere(shift, tmp_path, out):
    texture = noise(260, 180)
    images = [texture[10 + y : 170 + y, 10 + x : 250 + x] for x, y in [(0, 0), shift]]
    rig = write_rig(tmp_path / "rig.json", 240, 160, (shift[0] / 80, shift[1] / 80, 0))
    stereo(*save(tmp_path, images), "--rig", rig, "-o", out)
    assert share_near(inner_depth(out), 5, 0.25) > 0.95


def test_middlebury_principal_points_500_apart(tmp_path, out):
    calibration = tmp_path / "calib.txt"
    calibration.write_text(
        "cam0=[400 0 -130; 0 400 60; 0 0 1]\ncam1=[400 0 370; 0 400 60; 0 0 1]\n"
        "doffs=500\nbaseline=100\nwidth=240\nheight=120\n"
    )
    stereo(*save(tmp_path, shifted(8)), "--rig", calibration, "-o", out)
    assert share_near(inner_depth(out), 40 / 508, 1e-4) > 0.95


def test_the_cloud_is_in_the_calibrations_frame(rig, tmp_path, out):
    turned = json.loads(rig.read_text())
    for camera, z in zip(turned["cameras"], (3, 2.9), strict=True):
        camera |= {"position": [1, 2, z], "rotation": [0, 0, 1, 0, 1, 0, -1, 0, 0]}
    images = shifted(8)
    stereo(*save(tmp_path, images), "--rig", write_json(rig, turned), "-o", out, "--ply", "--fill")
    depth = read(out / "depth.pfm")
    y, x = np.nonzero(np.isfinite(depth) & (read(out / "confidence.png") > 0))
    assert 0.9 < len(x) / depth.size < 1
    rays = np.stack([np.ones(len(x)), (y - 59.5) / 400, (119.5 - x) / 400], axis=1)
    cloud = read_cloud(out / "cloud.ply")
    assert np.allclose(cloud["place"], rays * depth[y, x, None] + [1, 2, 3], atol=1e-4)
    assert (cloud["colour"] == images[0][y, x, None]).all()
    assert np.median(cloud["place"][:, 0]) == pytest.approx(6, abs=0.02)


def test_scaled_images_side_by_side(rig, tmp_path, out):
    both = tmp_path / "both.png"
    cv2.imwrite(str(both), np.hstack(shifted(16, 480, 240)))
    report = stereo(both, "--rig", rig, "-o", out)
    assert "scaled" in report["notes"][0]
    assert read(out / "depth.pfm").shape == (240, 480)
    assert share_near(inner_depth(out), 5, 0.15) > 0.98


def test_a_capture_of_two_frames_with_a_mask(tmp_path, out):
    capture = tmp_path / "capture"
    for side in (0, 1):
        (capture / f"cam{side}").mkdir(parents=True)
        for frame, shift in enumerate((8, 4)):
            image = shifted(shift, 65, 49, seed=frame)[side]
            cv2.imwrite(str(capture / f"cam{side}/{frame}.png"), image)
    mask = np.full((49, 65), 255, np.uint8)
    mask[:6] = 0
    cv2.imwrite(str(capture / "cam0/mask.png"), mask)
    write_rig(capture / "rig.json", 65, 49)
    report = stereo(capture, "-o", out, "--disparities", 16)
    assert report["frames"] == 2
    assert len(contents(out)) == 2 * 5 + 2
    for frame, metres in enumerate((5, 10)):
        depth = read(out / f"depth/{frame}.pfm")
        assert np.isnan(depth[:6]).all()
        assert share_near(depth[12:, 12:], metres, metres / 10) > 0.95


def test_unsuitable_calibrations_are_named(rig, original, tmp_path, out):
    assert "needs two cameras, but the calibration has 4" in refusal(original, "-o", out)
    pair = save(tmp_path, shifted(8))
    message = refusal(*pair, "--rig", write_rig(rig, offset=(0, 0, 0)), "-o", out)
    assert str(rig) in message
    assert "baseline" in message
    message = refusal(*pair, "--rig", write_rig(rig, height=100), "-o", out)
    assert "240x120" in message
    assert "240x100" in message
    assert not out.exists()
