"""omnisweep check: its figures and pictures, and that every rig gets a page."""

import json
import shutil

import cv2
import numpy as np
import pytest
from running import (
    FRAME,
    WIDTH,
    change_rig,
    check,
    contents,
    frames_of,
    read,
    refusal,
    rewrite_frames,
    run,
    succeed,
    turn,
)

VIEWS = ["checker.png", "count.png", "error.png", "exposure.png", "pair.png"]
FILES = sorted([*VIEWS, "report.html", "result.json"])


def faults(report):
    return [(finding["kind"], finding["camera"]) for finding in report["findings"]]


def at(path, longitude):
    """The mean colour of a patch on the horizon, as RGB."""
    x = round((longitude + 180) / 360 * WIDTH)
    return read(path)[WIDTH // 4 - 8 : WIDTH // 4 + 8, x - 4 : x + 4].mean((0, 1))[::-1]


def flatten(capture, levels):
    for path, level in zip(frames_of(capture), levels, strict=True):
        cv2.imwrite(str(path), np.full_like(read(path), level))


def test_a_sound_rig_gets_figures_and_no_findings(original, out):
    report = check(original, "-o", out)
    assert report == json.loads((out / "result.json").read_text())
    assert (report["findings"], report["notes"], report["unchecked"]) == ([], [], 0)
    assert sorted(contents(out)) == FILES
    assert all(read(out / name).shape == (WIDTH // 2, WIDTH, 3) for name in VIEWS)
    pairs = {tuple(pair["cameras"]): pair for pair in report["pairs"]}
    for cameras in [(0, 1), (1, 2), (2, 3), (0, 3)]:
        assert pairs[cameras]["baseline"] == pytest.approx(0.1 * 2**0.5)
        assert pairs[cameras]["matches"] > 20
        assert pairs[cameras]["gain"] == pytest.approx([1, 1, 1], abs=0.08)
    assert [camera["name"] for camera in report["cameras"]] == report["camera_names"]


def test_findings_are_in_the_summary_and_the_status_is_zero(capture, out):
    change_rig(capture, lambda cameras: turn(cameras[2], [1.5, 0, 1]))
    report = check(capture, "-o", out)
    assert faults(report) == [("rotation", 2)]
    text = succeed("check", capture, "-o", out, "--width", 64, "--repeat", 2).stdout
    assert report["findings"][0]["message"] in text
    rows = [line.split() for line in text.splitlines() if line.startswith("  cam")]
    assert [int(row[4]) for row in rows] == [pair["matches"] for pair in report["pairs"]]
    assert text.endswith(f"Open {out}/report.html in a browser\n")


@pytest.mark.parametrize("wide", [False, True])
def test_the_views_show_the_chosen_cameras_uncorrected(capture, out, wide):
    flatten(capture, [100, 110, 100, 140])
    if wide:
        rewrite_frames(capture, lambda image: image[..., 0].astype(np.uint16) * 16)
    check(capture, "-o", out)
    assert at(out / "pair.png", 45) == pytest.approx([100, 110, 0], abs=1)
    assert at(out / "exposure.png", 45) == pytest.approx([40] * 3, abs=1)
    assert at(out / "exposure.png", -45) == pytest.approx([160] * 3, abs=1)
    assert at(out / "error.png", -45).sum() > at(out / "error.png", 45).sum() + 100
    assert at(out / "count.png", 45).tolist() == [110, 190, 100]
    check(capture, "-o", out, "--pair", "3,0")
    assert at(out / "pair.png", -45) == pytest.approx([140, 100, 0], abs=1)
    assert at(out / "checker.png", 45) == pytest.approx([100] * 3, abs=1)


def test_a_dark_camera_is_named(capture, out):
    path = frames_of(capture)[1]
    cv2.imwrite(str(path), (read(path) * 0.6).astype(np.uint8))
    report = check(capture, "-o", out)
    assert faults(report) == [("exposure", 1)]
    assert report["cameras"][1]["gain"] == pytest.approx([0.6] * 3, abs=0.06)


def test_an_image_of_another_shape_is_a_finding(capture, out):
    path = frames_of(capture)[3]
    cv2.imwrite(str(path), read(path)[32:-32])
    assert "another shape" in refusal(capture, "-o", out)
    assert ("size", 3) in faults(check(capture, "-o", out))
    assert sorted(contents(out)) == FILES


def test_so_is_one_that_cameras_cannot_share_evenly(capture, out, tmp_path):
    (tmp_path / "frames").mkdir()
    together = np.hstack([read(path) for path in frames_of(capture)])[:, :-3]
    for name in ("0.png", "1.png"):
        cv2.imwrite(str(tmp_path / "frames" / name), together)
    report = check(tmp_path / "frames", "--rig", capture / "rig.json", "-o", out, "--frame", 1)
    assert {("size", camera) for camera in range(4)} <= set(faults(report))


def test_units_confirm_an_unlikely_size(capture, out):
    def enlarge(cameras):
        for camera in cameras:
            camera["position"] = [1000 * x for x in camera["position"]]

    change_rig(capture, enlarge)
    assert faults(check(capture, "-o", out)) == [("units", None)]
    assert faults(check(capture, "-o", out, "--units", "m")) == []


def test_a_rig_without_depth_gets_its_views(capture, out):
    change_rig(capture, lambda cameras: [c.update(position=[0, 0, 0]) for c in cameras])
    report = check(capture, "-o", out)
    assert any("no distance" in note for note in report["notes"])
    assert sorted(contents(out)) == FILES
    page = (out / "report.html").read_text(encoding="utf-8")
    assert "no baseline" in page
    assert "id='distance'" not in page


def test_a_rig_without_overlap_gets_findings_and_a_page(capture, out):
    change_rig(capture, lambda cameras: [camera.update(fov=60) for camera in cameras])
    report = check(capture, "-o", out)
    assert {kind for kind, _ in faults(report)} == {"overlap"}
    assert (report["pairs"], report["error_before"]) == ([], None)
    assert sorted(contents(out)) == FILES


def test_a_frame_can_be_chosen(capture, out):
    for path in frames_of(capture):
        cv2.imwrite(str(path.with_name("000001.png")), np.full_like(read(path), 77))
    report = check(capture, "-o", out, "--frame", 1)
    assert (report["frame"], report["frames"], report["matches"]) == ("000001", 1, 0)
    assert any("4 of the 4 cameras is unchecked" in note for note in report["notes"])
    assert "cameras is unchecked" in (out / "report.html").read_text(encoding="utf-8")
    for option, cause in [("--frame=2", "frames are 0 to 1"), ("--pair=0,4", "cameras are 0 to 3")]:
        done = run("check", capture, "-o", out, option)
        assert done.returncode == 2
        assert cause in done.stderr


def test_tiny_footage_does_not_pass_for_a_sound_rig(capture, out):
    def shrink(cameras):
        for camera in cameras:
            focal = camera["fx"] * 64 / camera["width"]
            camera.update(width=64, height=64, fx=focal, fy=focal, cx=31.5, cy=31.5)

    change_rig(capture, shrink)
    rewrite_frames(capture, lambda image: cv2.resize(image, (64, 64), interpolation=cv2.INTER_AREA))
    text = succeed("check", capture, "-o", out, "--width", 64).stdout
    report = json.loads((out / "result.json").read_text())
    assert (report["findings"], report["unchecked"]) == ([], 4)
    for verdict in (text, (out / "report.html").read_text(encoding="utf-8")):
        assert "Could not judge the geometry" in verdict
        assert "No faults found" not in verdict


def test_a_finding_on_exposure_does_not_hide_unchecked_geometry(capture, out):
    flatten(capture, [100, 0, 100, 100])
    report = check(capture, "-o", out)
    assert (faults(report), report["unchecked"]) == ([("exposure", 1)], 4)
    assert any("4 of the 4 cameras is unchecked" in note for note in report["notes"])


def test_an_input_is_never_replaced_by_a_view(capture, tmp_path):
    inputs = [shutil.copy(capture / "cam0" / FRAME, tmp_path / "pair.png"), *frames_of(capture)[1:]]
    before = contents(tmp_path)
    done = run("check", *inputs, "--rig", capture / "rig.json", "-o", tmp_path)
    assert done.returncode == 1
    assert "would replace the input" in done.stderr
    assert contents(tmp_path) == before
