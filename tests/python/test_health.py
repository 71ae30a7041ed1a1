"""Cameras that are left out: their states, the marks on late ones, and the notes."""

import shutil
import warnings

import numpy as np
import pytest
from pairs import shifted
from running import ring_rig, stitch, succeed, write_json
from samples import assert_same, notes, rgb_frame, stitched

import omnisweep
from omnisweep import CameraState

WIDTH = 128
OK = [CameraState.OK] * 4


@pytest.fixture(scope="module")
def shoot(tmp_path_factory):
    folder = tmp_path_factory.mktemp("shoot")
    rig = write_json(folder / "ring.json", ring_rig())
    succeed("simulate", rig, "-o", folder / "capture", "--width=16", "--frames=7", "--moving=2")
    return folder / "capture"


def only(camera, state):
    return [state if index == camera else CameraState.OK for index in range(4)]


FAULTS = {
    CameraState.COVERED: lambda frames, i: 0 * frames[i][2],
    CameraState.OVEREXPOSED: lambda frames, i: np.full_like(frames[i][2], 255),
    CameraState.FROZEN: lambda frames, i: frames[0][2],
    CameraState.DUPLICATED: lambda frames, i: frames[i][1],
    CameraState.LATE: lambda frames, i: frames[i][2],
    CameraState.MISMATCHED: lambda frames, i: frames[i][2][::-1],
}


@pytest.mark.parametrize("state", FAULTS)
def test_a_camera_is_named_while_it_is_left_out(shoot, state):
    capture = omnisweep.Capture(shoot)
    frames = [capture[index] for index in range(4)]
    for index in (1, 2):
        frames[index][2] = FAULTS[state](frames, index)
        frames[index] = omnisweep.Frame(frames[index], [2] if state == CameraState.LATE else [])
    plan = omnisweep.Stitcher(capture.rig, width=WIDTH)
    with notes() as said:
        results = list(map(plan, frames))
        streamed = list(plan.sequence(frames, temporal=False))
    assert [list(r.states) for r in results] == [OK, only(2, state), only(2, state), OK]
    fault = "covered or too dark" if state == CameraState.COVERED else state.name.lower()
    assert said == [f"camera cam2 is {fault}, and left out", "camera cam2 is back"] * 2
    for result, wanted in zip(streamed, results, strict=True):
        assert_same(result, wanted)
    unknown = [np.isnan(result.distance).mean() for result in results]
    assert min(unknown[1:3]) > 0.05 + max(unknown[0], unknown[3])


def test_the_default_filter_shows_a_fault_that_returns_but_no_flood():
    plan = omnisweep.StereoMatcher(disparities=16)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("default")
        for index in range(41):
            left, right = shifted(5, seed=index)
            plan(left, 0 * right if index % 2 else right)
    endings = ["", *(f" ({times} times so far)" for times in (2, 3, 4, 5, 6, 7, 8, 16))]
    said = [str(warning.message) for warning in caught]
    for news in ("camera right is covered or too dark, and left out", "camera right is back"):
        assert [text.removeprefix(news) for text in said if text.startswith(news)] == endings


def test_blind_cameras_give_nan_and_the_cause(ring):
    black = [0 * image for image in rgb_frame(ring)]
    with pytest.warns(omnisweep.Note) as caught:
        result = omnisweep.stitch(ring, black, width=WIDTH)
    assert np.isnan(result.distance).all() and not result.confidence.any()
    assert [str(warning.message) for warning in caught] == [
        "cameras cam0, cam1, cam2 and cam3 are covered or too dark, and left out",
        "next to nothing was measured, since cameras cam0, cam1, cam2 and cam3 are left out",
    ]
    assert {warning.filename for warning in caught} == {__file__}


@pytest.mark.parametrize("results", [None, "disparity"])
def test_little_measured_is_said_once_until_it_recovers(results):
    good = [shifted(5, seed=seed) for seed in range(5)]
    pairs = [
        (a[0], b[1]) if i in (1, 2, 4) else a
        for i, (a, b) in enumerate(zip(good, [*good[2:], *good[:2]], strict=True))
    ]
    with notes() as said:
        list(omnisweep.StereoMatcher(disparities=16).sequence(pairs, results=results))
    assert len(said) == 2 and all("was measured, since the pictures" in text for text in said)


def test_no_note_where_nothing_is_meant_to_be_measured_or_all_is_too_near(ring):
    with notes() as said:
        omnisweep.stitch(ring, rgb_frame(ring), width=WIDTH, radius=2)
        omnisweep.stereo(*shifted(5), raw=True)
        near = omnisweep.stereo(*shifted(60, 480, 240), disparities=24)
    assert said == [] and np.mean(near.disparity == np.inf) > 0.7


@pytest.fixture(scope="module")
def gap(shoot, tmp_path_factory):
    """Ten frames a second, of which cam1 lacks frames 2 to 4."""
    folder = shutil.copytree(shoot, tmp_path_factory.mktemp("gap") / "capture")
    for path in folder.glob("cam?/0*.png"):
        if path.parent.name == "cam1" and 2 <= int(path.stem) <= 4:
            path.unlink()
        else:
            path.rename(path.with_stem(str(1_400_000_000_000 + 100 * int(path.stem))))
    return folder


@pytest.mark.parametrize(("skew", "late"), [(None, [2, 3, 4]), (0, [2, 3, 4]), (0.15, [3])])
def test_a_capture_marks_late_cameras_as_the_command_does(gap, tmp_path, skew, late):
    stitch(gap, "-o", tmp_path, "--width", WIDTH, *([] if skew is None else ["--max-skew", skew]))
    with notes():
        capture = omnisweep.Capture(gap, max_skew=skew)
        results = list(omnisweep.Stitcher(capture.rig, width=WIDTH).sequence(capture))
    assert [capture.late(frame) for frame in capture] == [[1] * (i in late) for i in range(7)]
    assert [i for i, result in enumerate(results) if result.states[1] == CameraState.LATE] == late
    for index, result in enumerate(results):
        assert_same(result, stitched(tmp_path, 1_400_000_000_000 + 100 * index))


def test_the_mark_stays_on_views_and_leaves_plain_arrays(gap):
    with notes():
        capture = omnisweep.Capture(gap)
        frame = capture[3]
        assert type(frame) is list and {type(image) for image in frame} == {np.ndarray}
        turned = [image[..., ::-1][:] for image in frame]
        result = omnisweep.stitch(capture.rig, turned, width=WIDTH, bgr=True)
        copied = omnisweep.stitch(
            capture.rig, np.array(turned), width=WIDTH, bgr=True, late=capture.late(frame)
        )
        left, right = frame[:2]
        matched = omnisweep.stereo(left, right, disparities=16)
    assert list(result.states) == only(1, CameraState.LATE)
    assert_same(copied, result)
    assert list(matched.states) == [CameraState.OK, CameraState.LATE]
    assert np.isnan(matched.disparity).all()
