"""Other forms of a capture, and untidy ones, give the same result."""

import json
import math
import shutil
import struct

import cv2
import numpy as np
from running import (
    FRAME,
    SIDE,
    frames_of,
    is_faithful,
    read,
    rewrite_frames,
    ring_rig,
    same_pictures,
    stitch,
    write_json,
)


def test_stray_files_and_other_spellings_change_nothing(capture, reference, out):
    for folder in [capture, capture / "cam0", capture / "cam2"]:
        for name in [".DS_Store", f"._{FRAME}", "._rig.json", "Thumbs.db", "notes.txt"]:
            (folder / name).write_bytes(b"\0\5\26\7")
    (capture / "half-written.json").write_text("{")
    write_json(capture / "shoot.json", {"version": 3, "cameras": [{"model": "X4", "serial": 7}]})
    (capture / "cam1/old").mkdir()
    (capture / "empty").mkdir()
    shutil.copytree(reference, capture / "out2")
    shutil.copytree(reference, capture, dirs_exist_ok=True)
    (capture / "cam1" / FRAME).rename(capture / "cam1/000000.PNG")
    (capture / "cam2" / FRAME).rename(capture / "cam2/000000.jpeg")
    (capture / "cam3/mask.png").rename(capture / "cam3/Mask.PNG")
    text = (capture / "rig.json").read_bytes()
    (capture / "rig.json").rename(capture / "rig.json.bak")
    (capture / "My Rig.JSON").write_bytes(b"\xef\xbb\xbf" + text.replace(b"\n", b"\r\n"))
    assert stitch(f"{capture}/", "-o", out)["notes"] == []
    assert same_pictures(out, reference)


def test_basalt_describes_the_same_rig(capture, out):
    cameras = ring_rig()["cameras"]
    poses = [
        dict(zip(["px", "py", "pz"], camera["position"], strict=True))
        | {"qx": 0, "qy": math.sin(index * math.pi / 4), "qz": 0}
        | {"qw": math.cos(index * math.pi / 4)}
        for index, camera in enumerate(cameras)
    ]
    values = {key: cameras[0][key] for key in ["fx", "fy", "cx", "cy"]}
    lens = {"camera_type": "kb4", "intrinsics": values | {f"k{i}": 0 for i in range(1, 5)}}
    rig = {"T_imu_cam": poses, "intrinsics": [lens] * 4, "resolution": [[SIDE, SIDE]] * 4}
    (capture / "rig.json").unlink()
    write_json(capture / "calibration.json", {"value0": rig})
    stitch(capture, "-o", out)
    assert is_faithful(out, capture / "truth")


def test_files_folders_and_side_by_side_agree(capture, out, tmp_path):
    for mask in capture.glob("*/mask.png"):
        mask.unlink()
    stitch(capture, "-o", out)
    assert is_faithful(out, capture / "truth")
    files = frames_of(capture)
    cv2.imwrite(str(tmp_path / "strip.png"), np.hstack([read(path) for path in files]))
    for inputs in [files, [path.parent for path in files], [tmp_path / "strip.png"]]:
        stitch(*inputs, "--rig", capture / "rig.json", "-o", tmp_path / "other")
        assert same_pictures(tmp_path / "other", out)


def test_exif_orientation_is_ignored(capture, tmp_path):
    rewrite_frames(capture, lambda image: image, ".jpg")
    path = capture / "cam1/000000.jpg"
    plain = path.read_bytes()
    as_viewers_show_it = set()
    for orientation in (1, 3, 6):
        exif = b"Exif\0\0MM" + struct.pack(">HIHHHIHHI", 42, 8, 1, 0x112, 3, 1, orientation, 0, 0)
        path.write_bytes(plain[:2] + struct.pack(">HH", 0xFFE1, len(exif) + 2) + exif + plain[2:])
        as_viewers_show_it.add(cv2.imread(str(path)).tobytes())
        stitch(capture, "-o", tmp_path / str(orientation))
        assert same_pictures(tmp_path / str(orientation), tmp_path / "1")
    assert len(as_viewers_show_it) == 3
    assert is_faithful(tmp_path / "1", capture / "truth")


def test_sixteen_bits_are_kept(capture, out):
    rewrite_frames(capture, lambda image: image.astype(np.uint16) * 257)
    stitch(capture, "-o", out)
    panorama = read(out / "panorama.png")
    assert panorama.dtype == np.uint16
    assert len(np.unique(panorama)) > 2000
    assert is_faithful(out, capture / "truth")


def test_pfm_pictures_become_sixteen_bits(capture, out):
    rewrite_frames(capture, lambda image: image.astype(np.float32) / 255, ".pfm")
    stitch(capture, "-o", out)
    assert read(out / "panorama.png").dtype == np.uint16
    assert is_faithful(out, capture / "truth")


def test_grey_is_kept(capture, reference, out):
    rewrite_frames(capture, lambda image: cv2.cvtColor(image, cv2.COLOR_BGR2GRAY))
    stitch(capture, "-o", out)
    expected = cv2.cvtColor(read(reference / "panorama.png"), cv2.COLOR_BGR2GRAY)
    assert read(out / "panorama.png").shape == expected.shape
    assert cv2.PSNR(read(out / "panorama.png"), expected) > 30


def test_sixteen_bit_colour_masks_change_nothing(capture, reference, out):
    for path in capture.glob("*/mask.png"):
        cv2.imwrite(str(path), np.dstack([read(path).astype(np.uint16) * 257] * 3))
    stitch(capture, "-o", out)
    assert same_pictures(out, reference)


def test_scaled_images_scale_the_lens(capture, out):
    rewrite_frames(capture, lambda image: cv2.resize(image, (2 * SIDE, 2 * SIDE)))
    assert f"{SIDE}x{SIDE} is scaled" in stitch(capture, "-o", out)["notes"][0]
    assert is_faithful(out, capture / "truth")


def test_millimetres_get_a_warning_and_an_option(capture, out):
    write_json(capture / "rig.json", ring_rig(radius=100))
    assert "--units mm" in stitch(capture, "-o", out)["notes"][0]
    assert stitch(capture, "-o", out, "--units", "mm")["notes"] == []
    assert is_faithful(out, capture / "truth")


def test_a_large_rig_in_a_format_that_states_metres_runs_with_a_note(capture, out):
    write_json(capture / "rig.json", ring_rig(radius=2))
    assert "2.828 m apart, which is far for a rig" in stitch(capture, "-o", out)["notes"][0]


def test_cameras_at_one_position_give_a_panorama_and_the_reason(capture, reference, out):
    write_json(capture / "rig.json", ring_rig(radius=0))
    stitch(capture, "-o", out)
    report = json.loads((out / "result.json").read_text())
    # The pictures have parallax that this rig lacks, so the alignment may object too.
    (reason,) = (note for note in report["notes"] if note != report["alignment"]["message"])
    assert report["settings"]["steps"] == 0 and "no baseline" in reason
    assert np.isnan(read(out / "distance.pfm")).all() and report["shares"]["unknown"] == 1
    assert read(out / "confidence.png").max() == 0
    assert cv2.PSNR(read(out / "panorama.png"), read(reference / "panorama.png")) > 16
