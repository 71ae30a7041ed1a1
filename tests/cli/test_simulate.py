"""`simulate` and `demo`."""

import json

import numpy as np
import pytest
from running import (
    FRAME,
    SIDE,
    WIDTH,
    accuracy,
    contents,
    is_faithful,
    read,
    ring_rig,
    run,
    stitch,
    succeed,
    write_json,
)


def simulate(rig, folder, *options):
    path = write_json(folder.parent / "design.json", rig)
    done = succeed("simulate", path, "-o", folder, "--width", WIDTH, "--json", *options)
    return json.loads(done.stdout)


def test_a_capture_has_the_rig_pictures_masks_and_truth(original):
    cameras = [f"cam{index}/{name}" for index in range(4) for name in (FRAME, "mask.png")]
    others = ["rig.json", "truth/distance.pfm", "truth/panorama.png"]
    assert sorted(contents(original)) == cameras + others
    assert json.loads((original / "rig.json").read_text()) == ring_rig()
    mask = read(original / "cam0/mask.png")
    assert (mask > 0).sum() == pytest.approx(np.pi * (SIDE / 2 - 4) ** 2, rel=0.01)
    assert read(original / "cam0" / FRAME)[mask == 0].max() == 0


def test_only_the_seed_changes_the_capture(original, out):
    simulate(ring_rig(), out, "--fov=200", "--threads=1")
    assert contents(out) == contents(original)
    simulate(ring_rig(), out, "--fov=200", "--seed=7")
    assert contents(out)["truth/distance.pfm"] != contents(original)["truth/distance.pfm"]


def test_moving_objects_have_a_truth_for_each_frame(out):
    def distances():
        return [contents(out)[f"truth/distance/{frame:06}.pfm"] for frame in range(3)]

    rig = ring_rig()
    del rig["cameras"][1:]
    simulate(rig, out, "--frames=3", "--moving=2", "--moving-from=1", "--noise=0")
    moving = distances()
    assert len(set(moving)) == 3
    assert contents(out)["truth/distance.pfm"] == moving[0]
    assert len({contents(out)[f"cam0/{frame:06}.png"] for frame in range(3)}) == 3

    simulate(rig, out, "--frames=3")
    assert distances() == [moving[0]] * 3


def test_frames_have_fresh_noise_and_cameras_their_own_gain(out):
    rig = ring_rig()
    rig["cameras"] = [rig["cameras"][0] | {"name": name, "fx": 200, "fy": 200} for name in "ab"]
    simulate(rig, out, "--frames=2", "--noise=3")
    first, second, other = (
        read(out / name).astype(float) for name in [f"a/{FRAME}", "a/000001.png", f"b/{FRAME}"]
    )
    assert (first - second).std() == pytest.approx(3 * 2**0.5, rel=0.15)
    assert 0.01 < abs(first.mean() / other.mean() - 1) < 0.07
    assert not (out / "a/mask.png").exists()

    before = contents(out)
    done = run("simulate", out, "-o", out)
    assert (done.returncode, contents(out)) == (1, before)
    assert "longer capture" in done.stderr


def test_the_truth_is_seen_from_the_default_viewpoint_of_any_rig(out, tmp_path):
    z_up = np.array([[0, 0, 1], [-1, 0, 0], [0, -1, 0]])
    rig = ring_rig()
    for camera in rig["cameras"]:
        camera["position"] = (z_up @ camera["position"] + [5, 6, 7]).tolist()
        camera["rotation"] = (z_up @ np.reshape(camera["rotation"], (3, 3))).ravel().tolist()
    assert simulate(rig, tmp_path / "capture", "--scene=yard", "--fov=200")["scale"] == 1
    assert np.isinf(read(tmp_path / "capture/truth/distance.pfm")[0]).all()
    stitch(tmp_path / "capture", "-o", out)
    assert is_faithful(out, tmp_path / "capture/truth")


def test_the_scene_grows_to_fit_a_large_rig(original, out):
    scale = simulate(ring_rig(radius=3), out)["scale"]
    distance = read(out / "truth/distance.pfm")
    assert distance.min() > 3
    np.testing.assert_allclose(distance, scale * read(original / "truth/distance.pfm"), 1e-3)


def test_camera_names_cannot_leave_the_capture(reference, out, tmp_path):
    rig = ring_rig()
    names = ["../../escape", "truth", '<b> "é"', "cam0"]
    for camera, name in zip(rig["cameras"], names, strict=True):
        camera["name"] = name
    capture = tmp_path / "deep/capture"
    capture.parent.mkdir()
    assert len(simulate(rig, capture, "--fov=200")["notes"]) == 3
    outside = [name for name in contents(tmp_path) if not name.startswith("deep/capture/")]
    assert outside == ["deep/design.json"]
    assert stitch(capture, "-o", out)["camera_names"] == ["cam0", "cam1", names[2], "cam3"]
    assert contents(out)["panorama.png"] == contents(reference)["panorama.png"]


def test_the_demo_reports_its_true_accuracy(tmp_path):
    text = succeed("demo", "--width=512", cwd=tmp_path).stdout
    folder = tmp_path / "out/demo"
    error, psnr, known = accuracy(folder / "filled", folder / "capture/truth")
    assert f"error {error:.4f} /m, PSNR {psnr:.1f} dB" in text
    assert "out/demo/preview.png" in text
    assert text.endswith("No faults found\nOpen out/demo/check/report.html in a browser\n")
    assert (folder / "check/report.html").is_file()
    assert is_faithful(folder, folder / "capture/truth")
    assert not json.loads((folder / "result.json").read_text())["settings"]["fill"]
    assert known == pytest.approx(1)

    report = json.loads(succeed("demo", "--width=512", "-o", folder, "--json").stdout)
    assert report["accuracy"] == pytest.approx({"inverse_distance_error": error, "psnr": psnr})
    assert report["check"]["findings"] == []


@pytest.mark.parametrize("name", ["rig.json", "cam3/000000.png"])
def test_a_real_capture_is_not_written_over(tmp_path, name):
    folder = tmp_path / "capture"
    (folder / name).parent.mkdir(parents=True)
    (folder / name).write_text("the only copy")
    before = contents(folder)
    done = run("simulate", write_json(tmp_path / "design.json", ring_rig()), "-o", folder)
    assert done.returncode == 1
    assert name.split("/")[0] in done.stderr
    assert contents(folder) == before
