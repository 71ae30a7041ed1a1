"""omnisweep rig, and the captures that need a look at their pictures."""

import json
import math
import shlex
import subprocess

import cv2
import numpy as np
import pytest
from running import (
    SIDE,
    WIDTH,
    contents,
    frames_of,
    is_faithful,
    read,
    refusal,
    ring_rig,
    run,
    stitch,
    succeed,
    write_json,
)


def describe(*arguments):
    return json.loads(succeed("rig", "--json", *arguments).stdout)


def pinhole_pair(baseline=0.1):
    lens = {"model": "pinhole", "width": 640, "height": 400, "fx": 400, "fy": 400}
    pose = {"cx": 319.5, "cy": 199.5, "rotation": [1, 0, 0, 0, 1, 0, 0, 0, 1]}
    return {"version": 1, "cameras": [lens | pose | {"position": [x, 0, 0]} for x in (0, baseline)]}


def test_the_text_has_every_figure(tmp_path):
    text = succeed("rig", write_json(tmp_path / "rig.json", pinhole_pair())).stdout
    for figure in ["cam1", "pinhole", "640x400", "77.3", "53.1", "100 mm", "9.0%", "10 m"]:
        assert figure in text


def test_json_is_the_native_file_and_loads_again(tmp_path):
    rig = ring_rig(radius=0.1 + 0.2)
    rig["cameras"][0]["name"] = 'a "}" b'
    report = describe(write_json(tmp_path / "rig.json", rig), "-o", tmp_path / "saved.json")
    saved = json.loads((tmp_path / "saved.json").read_text())
    assert {key: report[key] for key in saved} == saved
    assert report["cameras"][1]["position"] == [0.1 + 0.2, 0, 0]
    assert describe(write_json(tmp_path / "report.json", report)) == report


def test_the_error_follows_the_option(tmp_path):
    path = write_json(tmp_path / "rig.json", pinhole_pair())
    usual, larger = (describe(path, *more)["distance_errors"] for more in ([], ["--match-error=2"]))
    assert [row["distance"] for row in usual] == [1, 3, 10]
    assert usual[2]["median"] == pytest.approx(10**2 * 0.5 / (400 * 0.1), rel=0.15)
    assert larger[2]["median"] == pytest.approx(4 * usual[2]["median"], rel=1e-4)


def test_a_capture_gives_its_masks_or_its_circles(capture):
    assert describe(capture / "rig.json")["views"][0]["diagonal_fov"] > 280
    assert describe(capture)["views"][0]["diagonal_fov"] == pytest.approx(200, abs=2)
    for mask in capture.glob("*/mask.png"):
        mask.unlink()
    assert describe(capture)["views"][0]["diagonal_fov"] == pytest.approx(196, abs=3)
    frames_of(capture)[1].unlink()
    assert "the images are not used" in describe(capture)["notes"][0]


def test_an_unknown_size_is_estimated_given_or_taken_from_the_images(capture, out):
    rig = ring_rig()
    for camera in rig["cameras"]:
        camera["width"] = camera["height"] = 0
    path = write_json(capture / "rig.json", rig)
    done = succeed("rig", path)
    assert f"~{SIDE}x{SIDE}" in done.stdout
    assert "--size WxH" in done.stderr
    assert describe(path, "--size", "300x200")["cameras"][3]["height"] == 200
    assert describe(capture)["cameras"][3]["height"] == SIDE
    assert stitch(capture, "-o", out)["notes"] == []
    assert is_faithful(out, capture / "truth")


@pytest.mark.parametrize("count", [1, 300])
def test_any_number_of_views_fits_a_screen(count, tmp_path):
    camera = pinhole_pair()["cameras"][0]
    cameras = [camera | {"position": [i / 100, 0, 0]} for i in range(count)]
    path = write_json(tmp_path / "rig.json", {"version": 1, "cameras": cameras})
    lines = succeed("rig", path).stdout.splitlines()
    assert lines[0].startswith(f"{count} camera")
    assert len(lines) < 45
    assert len(describe(path)["views"]) == count


def test_the_map_agrees_with_the_shares(tmp_path):
    rig = pinhole_pair()
    rig["cameras"][1]["rotation"] = [0.8, 0, 0.6, 0, 1, 0, -0.6, 0, 0.8]
    report = describe(write_json(tmp_path / "rig.json", rig), "--coverage", tmp_path / "map.png")
    _, green, red = cv2.split(read(tmp_path / "map.png").astype(int))
    area = np.sin((np.arange(len(red)) + 0.5) / len(red) * math.pi)[:, None] * np.ones(red.shape)
    assert np.average(green != red, weights=area) == pytest.approx(report["seen_by_one"], rel=0.04)
    assert np.average(green > red, weights=area) == pytest.approx(report["seen_by_two"], rel=0.04)


def test_no_input_is_replaced(capture, tmp_path):
    (tmp_path / "link").symlink_to(capture)
    before = contents(capture)
    for line in [
        [capture / "rig.json", "-o", tmp_path / "link/rig.json", "--to", "kalibr"],
        [capture, "-o", capture / "cam0/../rig.json"],
        [capture, "--coverage", capture / "cam1/mask.png"],
        [capture, "-o", tmp_path / "new.json", "--coverage", frames_of(capture)[2]],
    ]:
        done = run("rig", *line)
        assert (done.returncode, done.stdout) == (1, "")
        assert "would replace the input" in done.stderr
    assert contents(capture) == before
    assert not (tmp_path / "new.json").exists()


def test_a_baseline_of_60_is_probably_millimetres(tmp_path):
    path = write_json(tmp_path / "rig.json", pinhole_pair(60))
    assert "--units mm" in describe(path)["notes"][0]
    report = describe(path, "--units", "mm")
    assert (report["notes"], report["pairs"][0]["baseline"]) == ([], 0.06)


def test_cameras_at_one_position_are_told_of_lens_spacing(capture, out):
    write_json(capture / "rig.json", ring_rig(radius=0))
    for report in [describe(capture), stitch(capture, "-o", out)]:
        assert any("no baseline" in note and "--lens-spacing" in note for note in report["notes"])
    assert stitch(capture, "-o", out, "--lens-spacing", 0.2)["settings"]["steps"] > 0
    assert is_faithful(out, capture / "truth")


def test_smaller_images_scale_the_rig_but_another_shape_is_refused(tmp_path, out):
    write_json(tmp_path / "rig.json", pinhole_pair())
    noise = np.random.default_rng(0).integers(0, 256, (240, 324), np.uint8)
    for height in (240, 200):
        cv2.imwrite(str(tmp_path / "im0.png"), noise[:height, :320])
        cv2.imwrite(str(tmp_path / "im1.png"), noise[:height, 4:])
        if height == 240:
            message = refusal(tmp_path, "-o", out)
            assert "320x240" in message
            assert "640x400" in message
    assert "scaled" in succeed("stereo", tmp_path, "-o", out, "--device", "cpu").stderr
    assert np.nanmedian(read(out / "depth.pfm")) == pytest.approx(200 * 0.1 / 4, rel=0.01)


@pytest.fixture
def dual(original, tmp_path):
    """Two fisheyes side by side, beside a panorama of the same size, in an awkward folder."""
    folder = tmp_path / "Ann's $HOME; shots"
    folder.mkdir()
    rig = ring_rig()
    write_json(folder / "my rig.json", rig | {"cameras": rig["cameras"][::2]})
    cv2.imwrite(str(folder / "raw.png"), np.hstack([read(f) for f in frames_of(original)[::2]]))
    finished = cv2.resize(read(original / "truth/panorama.png"), (2 * SIDE, SIDE))
    cv2.imwrite(str(folder / "finished.png"), finished)
    return folder


def test_image_circles_tell_the_source_from_a_panorama(dual, original, out):
    # The overlap is a few pixels wide, too thin to measure.
    assert "finished.png is ignored" in stitch(dual, "-o", out, "--radius", 2)["notes"][0]
    assert cv2.PSNR(read(out / "panorama.png"), read(original / "truth/panorama.png")) > 22
    assert describe(dual)["views"][1]["diagonal_fov"] < 200


def test_an_ambiguous_folder_gets_a_command_that_works(dual, tmp_path):
    cv2.imwrite(str(dual / "raw.png"), read(dual / "finished.png")[::-1])
    out = tmp_path / "my out"
    message = refusal(dual, "-o", out)
    assert "finished.png, raw.png" in message
    command = message.split("run: ")[1]
    assert shlex.split(command)[1:3] == ["stitch", str(dual / "finished.png")]
    subprocess.run(["sh", "-c", command], check=True, capture_output=True)
    assert read(out / "panorama.png").shape[1] == WIDTH


def test_two_calibrations_get_a_command_too(capture, out):
    (capture / "rig.json").rename(capture / "new one.json")
    write_json(capture / "old one.json", ring_rig(radius=1))
    command = refusal(capture, "-o", out).split("run: ")[1]
    subprocess.run(["sh", "-c", command], check=True, capture_output=True)
    assert is_faithful(out, capture / "truth")


def test_a_colmap_model_is_not_saved_over_itself(capture, tmp_path):
    succeed("rig", capture, "--to", "colmap", "-o", tmp_path / "model")
    before = contents(tmp_path / "model")
    done = run("rig", tmp_path / "model", "--to", "colmap", "-o", tmp_path / "model")
    assert "would replace the input" in done.stderr
    assert contents(tmp_path / "model") == before


def test_a_calibration_may_name_pictures_and_masks_and_wait_for_their_size(tmp_path):
    frames = []
    for index, name in enumerate(["west", "east"]):
        mask = np.full((60, 80), 255 * index, np.uint8)
        cv2.rectangle(mask, (20, 10), (59 - 10 * index, 49), 255 * (1 - index), cv2.FILLED)
        cv2.imwrite(str(tmp_path / f"m{index}.png"), mask)
        cv2.imwrite(str(tmp_path / f"{name}.png"), np.full((60, 80), 99, np.uint8))
        pose = np.eye(4)
        pose[0, 3] = index / 10
        files = {"file_path": f"./{name}", "mask_path": f"m{index}.png"}
        frames.append(files | {"transform_matrix": pose.tolist()})
    write_json(tmp_path / "transforms.json", {"camera_angle_x": math.pi / 2, "frames": frames})
    report = describe(tmp_path, "--units", "m")
    assert report["cameras"][1]["fx"] == pytest.approx(40)
    half, quarter = (math.degrees(math.atan(pixels / 40)) for pixels in (20, 10))
    fields = [view["horizontal_fov"] for view in report["views"]]
    assert fields == pytest.approx([2 * half, half + quarter], abs=0.01)
    assert len(report["notes"]) == 1
    assert "m1.png is black in the middle" in report["notes"][0]
