"""The code of docs/robot.md, on scenes whose answers are known."""

import math
import re
from pathlib import Path

import cv2
import numpy as np
import pytest
from running import change_rig, frames_of, read, ring_rig, write_json
from samples import notes

PAGE = (Path(__file__).parents[2] / "docs/robot.md").read_text(encoding="utf-8")
OF_A_PAIR, ALL_ROUND, STATES, _ = re.findall(
    r"^```python\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL
)
SIDE = 384
Z_UP = [[0, 0, 1], [-1, 0, 0], [0, -1, 0]]
X_UP = [[0, -1, 0], [1, 0, 0], [0, 0, 1]]


@pytest.fixture(autouse=True)
def in_a_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def run(*examples):
    names = {}
    with notes():
        exec("\n".join(["import numpy as np, omnisweep", *examples]), names)
    return names


def photograph(folder, cameras, balls):
    """Ray-traces textured spheres, each a centre and a radius, through equidistant fisheyes."""
    texture = np.random.default_rng(0).normal(size=(40, 3))
    grid = np.stack(np.meshgrid(np.arange(SIDE), np.arange(SIDE)), -1) - (SIDE - 1) / 2
    off_centre = np.linalg.norm(grid, axis=-1, keepdims=True)
    focal = (SIDE - 8) / math.radians(200)
    angle = off_centre / focal
    own = np.concatenate([grid / off_centre * np.sin(angle), np.cos(angle)], -1)
    for index, camera in enumerate(cameras):
        camera |= {"width": SIDE, "height": SIDE, "fx": focal, "fy": focal, "fov": 200}
        camera |= {"cx": (SIDE - 1) / 2, "cy": (SIDE - 1) / 2, "name": f"cam{index}"}
        rays = own @ np.reshape(camera["rotation"], (3, 3)).T
        reach, image = np.full((SIDE, SIDE), np.inf), np.zeros((SIDE, SIDE))
        for centre, radius in balls:
            offset = np.subtract(centre, camera["position"])
            along = rays @ offset
            square = along**2 - offset @ offset + radius**2
            half = np.sqrt(np.maximum(square, 0))
            hit = np.where(along > half, along - half, along + half)
            seen = (square > 0) & (hit > 0) & (hit < reach)
            points = rays[seen] * hit[seen, None] - offset
            waves = texture * 16 / max(np.linalg.norm(centre), radius)
            reach[seen], image[seen] = hit[seen], np.sin(points @ waves.T + range(40)).sum(-1)
        path = folder / f"cam{index}/000000.png"
        path.parent.mkdir(parents=True)
        assert cv2.imwrite(str(path), (128 + 9 * image).clip(1, 250).astype(np.uint8))
    write_json(folder / "rig.json", {"version": 1, "cameras": cameras})


def fisheye_pair():
    front = ring_rig()["cameras"][0]
    return [{**front, "position": [x, 0, 0]} for x in (0, 0.1)]


ROOM = ((0, 0, 0), 2)


@pytest.mark.parametrize("centre", [(0, 0, 0.6), (0, 0.6, 0), (0, -0.59, -0.05)])
def test_the_nearest_thing_is_measured_along_the_ray(tmp_path, capsys, centre):
    """From 90 degrees off the axis, depth is 0 or less."""
    photograph(tmp_path / "pair", fisheye_pair(), [ROOM, (centre, 0.15)])
    run(OF_A_PAIR)
    printed = float(re.match(r"nearest: (\S+) m", capsys.readouterr().out)[1])
    assert printed == pytest.approx(np.linalg.norm(centre) - 0.15, abs=0.03)


def test_an_empty_room_has_no_obstacle_beside_the_epipoles(tmp_path):
    photograph(tmp_path / "pair", fisheye_pair(), [ROOM])
    distance = run(OF_A_PAIR)["distance"]
    assert np.nanmin(distance) > 1.5 and (distance > 2.6).mean() < 0.009
    assert np.isfinite(distance).mean() > 0.64


def test_too_near_is_nearest_and_blindness_is_no_distance(tmp_path, capsys):
    photograph(tmp_path / "pair", fisheye_pair(), [ROOM, ((0, 0, 0.55), 0.15)])
    names = run(OF_A_PAIR.replace("(pair.rig)", "(pair.rig, near=0.9)"))
    assert (names["distance"] == -np.inf).any()
    assert capsys.readouterr().out.startswith("nearest: 0.00 m")
    path = frames_of(tmp_path / "pair")[1]
    assert cv2.imwrite(str(path), 0 * read(path))
    run(OF_A_PAIR)
    assert capsys.readouterr().out == "nearest: nan m, unknown: 100%\n"


@pytest.mark.parametrize("axes", [np.eye(3), Z_UP, X_UP], ids=["y down", "z up", "x up"])
def test_the_scan_is_horizontal_and_counter_clockwise(tmp_path, axes):
    """One ball is on the left, in beam 270, and a nearer one overhead."""
    balls = [ROOM, ((-1.1, 0, 0), 0.3), ((0, -0.8, 0), 0.2)]
    photograph(tmp_path / "capture", ring_rig()["cameras"], balls)

    def restate(cameras):
        for camera in cameras:
            camera["position"] = np.dot(axes, camera["position"]).tolist()
            camera["rotation"] = (axes @ np.reshape(camera["rotation"], (3, 3))).ravel().tolist()

    change_rig(tmp_path / "capture", restate)
    ranges = run(ALL_ROUND)["ranges"]
    assert np.isfinite(ranges).mean() > 0.85
    assert np.nanmedian(ranges[265:275]) == pytest.approx(0.8, rel=0.07)
    wall = np.r_[ranges[:245], ranges[295:]]
    assert 1.7 < np.nanmin(wall) <= np.nanmax(wall) < 2.3


def test_a_ball_inside_the_near_limit_is_not_clear(tmp_path):
    photograph(tmp_path / "capture", ring_rig()["cameras"], [ROOM, ((0.2, 0, 0.2), 0.06)])
    names = run(ALL_ROUND)
    assert np.nanmax(names["ranges"][128:142]) < 0.3 and not names["clear"][125:145].any()


@pytest.mark.parametrize("covered", [[0, 1], [0, 1, 2, 3]])
def test_what_blind_cameras_would_see_is_not_clear(tmp_path, capsys, covered):
    photograph(tmp_path / "capture", ring_rig()["cameras"], [ROOM])
    for camera in covered:
        assert cv2.imwrite(f"capture/cam{camera}/000000.png", np.zeros((SIDE, SIDE), np.uint8))
    clear = run(ALL_ROUND, STATES)["clear"]
    assert not clear[30:240].any() and clear[290:340].any() == (len(covered) == 2)
    assert capsys.readouterr().out.splitlines() == [f"cam{i} is covered" for i in covered]


def test_one_pixel_that_is_unknown_or_too_near_decides_its_beam():
    scan = run(ALL_ROUND.split("\nrig = ")[0])["scan"]
    distance = np.full((360, 720), np.inf, np.float32)
    distance[179, [0, 2, 4, 6]] = np.nan, 3, np.nan, np.nan
    distance[180, [4, 6]] = -np.inf, 5
    distance[100] = np.nan
    np.testing.assert_allclose(scan(distance)[-5:], [np.inf, np.nan, -np.inf, 3, np.nan], 1e-4)
    assert np.isnan(scan(distance, beams=1440)).sum() >= 720
