"""Calibrations and folders as other programs' users really keep them."""

import json
import math

import cv2
import numpy as np
import pytest
from running import read, ring_rig, run, succeed, write_json

FIRST = [[200, 0, 158], [0, 201, 121], [0, 0, 1]]
SECOND = [[205, 0, 162], [0, 204, 118], [0, 0, 1]]
DISTORTION = [-0.2, 0.05, 0.001, -0.002, 0.01]
PAIR = {"K1": FIRST, "K2": SECOND, "R": np.eye(3).tolist(), "T": [-0.1, 0, 0]}
KITTI_PLACES = [0, 0.3, -0.05, 0.35]


def describe(*arguments):
    return json.loads(succeed("rig", "--json", *arguments).stdout)


def column(report, key):
    return [camera[key] for camera in report["cameras"]]


def count_notes(report, text):
    return sum(text in note for note in report["notes"])


def put_picture(path, width=320, height=240, shift=0):
    path.parent.mkdir(parents=True, exist_ok=True)
    noise = np.random.default_rng(1).integers(40, 255, (height, width), np.uint8)
    assert cv2.imwrite(str(path), np.roll(noise, -shift, 1))
    return path


def put_kitti(folder, key):
    lines = (
        f"{key}{i}: 100 0 160 {-100 * x} 0 100 120 0 0 0 1 0\n" for i, x in enumerate(KITTI_PLACES)
    )
    (folder / "calib.txt").write_text("".join(lines))
    return folder / "calib.txt"


@pytest.mark.parametrize(
    ("key", "layout"),
    [
        ("P", "image_{}"),
        ("P_rect_0", "image_{}"),
        ("P_rect_0", "image_0{}/data_rect"),
        ("P_rect_0", "drive_0001_sync/image_0{}/data"),
    ],
)
def test_kittis_colour_pair_needs_no_grey_one(tmp_path, out, key, layout):
    put_kitti(tmp_path, key)
    for camera, shift in [(2, 0), (3, 8)]:
        put_picture(tmp_path / layout.format(camera) / "000000.png", shift=shift)
    report = json.loads(succeed("stereo", tmp_path, "-o", out, "--json", "--device=cpu").stdout)
    assert count_notes(report, "only those with images") == 1
    assert np.nanmedian(read(out / "depth.pfm")) == pytest.approx(100 * 0.4 / 8, rel=0.01)


def test_kittis_cameras_are_told_from_the_inputs_paths(tmp_path):
    calibration = put_kitti(tmp_path, "P")
    files = [put_picture(tmp_path / f"image_{i}" / "0.png") for i in (3, 0)]
    places = column(describe(*files, "--rig", calibration), "position")
    assert [place[0] for place in places] == pytest.approx([0.35, 0])
    done = run("rig", put_picture(tmp_path / "left.png"), files[0], "--rig", calibration)
    assert done.returncode == 1
    assert "left.png: the path does not say which" in done.stderr


@pytest.mark.parametrize(
    ("names", "topic", "layout", "notes"),
    [
        (["front", "side", "back"], "/{}/image_raw", "{}/0.png", 0),
        (["front", "side", "back"], "/car/{}/image_raw/compressed", "{}.png", 1),
        (["cam2", "cam0", "cam1"], "/{}/image_raw", "mav0/{}/data/0.png", 1),
    ],
)
def test_kalibrs_topics_give_the_order(tmp_path, names, topic, layout, notes):
    text = ""
    for i, name in enumerate(names):
        pose = [[1, 0, 0, -0.1 * i], [0, 1, 0, 0], [0, 0, 1, 0], [0, 0, 0, 1]]
        text += f"cam{i}:\n  camera_model: pinhole\n  intrinsics: [200, 200, 160, 120]\n"
        text += f"  T_cam_imu: {pose}\n  rostopic: {topic.format(name)}\n"
        put_picture(tmp_path / layout.format(name), width=320 + i)
    (tmp_path / "camchain.yaml").write_text(text)
    report = describe(tmp_path)
    assert column(report, "width") == [320, 321, 322]
    assert count_notes(report, "taken") == notes


def test_a_ros_messages_region_moves_the_principal_point(tmp_path):
    path = tmp_path / "info.yaml"
    text = f"width: 320\nheight: 240\nD: []\nK: {np.ravel(FIRST).tolist()}\n"
    text += "P: [200, 0, 158, 0, 0, 201, 121, 0, 0, 0, 1, 0]\n"
    for region, wanted in [
        ((0, 0, 0, 0), [320, 240, 158, 121]),
        ((80, 50, 160, 120), [160, 120, 78, 71]),
    ]:
        keys = ["x_offset", "y_offset", "width", "height"]
        path.write_text(text + f"roi: {dict(zip(keys, region, strict=True))}\n")
        camera = describe(path)["cameras"][0]
        assert [camera[key] for key in ["width", "height", "cx", "cy"]] == wanted


def test_a_pairs_file_outranks_those_of_its_cameras(tmp_path):
    write_json(tmp_path / "stereo.json", PAIR)
    for side in ["left", "right"]:
        write_json(tmp_path / f"{side}.json", {"K": np.diag([9, 9, 1]).tolist(), "D": DISTORTION})
    report = describe(tmp_path)
    assert column(report, "fx") == [200, 205]
    assert count_notes(report, "has the whole pair") == 2


def test_one_distortion_serves_both_cameras(tmp_path):
    report = describe(write_json(tmp_path / "stereo.json", PAIR | {"D": DISTORTION}))
    assert column(report, "distortion") == [DISTORTION, DISTORTION]


@pytest.mark.parametrize(("size", "notes"), [([320, 240], 0), ([240, 320], 1), ([240, 320, 3], 0)])
def test_an_arrays_shape_serves_as_the_size(tmp_path, size, notes):
    report = describe(write_json(tmp_path / "stereo.json", PAIR | {"image_size": size}))
    assert (column(report, "width"), column(report, "height")) == ([320, 320], [240, 240])
    assert count_notes(report, "height and width") == notes


def test_an_upright_camera_keeps_its_size(tmp_path):
    content = {"K": [[200, 0, 121], [0, 200, 158], [0, 0, 1]], "image_size": [240, 320]}
    assert column(describe(write_json(tmp_path / "camera.json", content)), "width") == [240]


def test_opencvs_yaml_needs_no_space_after_a_colon(tmp_path):
    path = tmp_path / "camera.yaml"
    matrix = f"  rows: 3\n  cols: 3\n  dt: d\n  data:{np.ravel(FIRST).tolist()}\n"
    path.write_text(f"%YAML:1.0\nwidth:320\nheight: 240\nK: !!opencv-matrix\n{matrix}")
    report = describe(path)
    assert (column(report, "width"), column(report, "fy")) == ([320], [201])


@pytest.mark.parametrize(
    ("suffix", "distortion", "notes"),
    [("_rect", DISTORTION, 1), ("_rect", [0] * 5, 0), ("_direct", DISTORTION, 0)],
)
def test_rectified_pictures_with_a_raw_lens_get_a_note(tmp_path, suffix, distortion, notes):
    write_json(tmp_path / "stereo.json", PAIR | {"D": distortion})
    for side in ["left", "right"]:
        put_picture(tmp_path / f"{side}{suffix}" / "0.png")
    assert count_notes(describe(tmp_path), "like a rectified image") == notes


def put_transforms(folder, **fields):
    frames = [{"transform_matrix": np.eye(4).tolist()}]
    return write_json(folder / "transforms.json", {"w": 400, "h": 300, "frames": frames} | fields)


def test_a_nerfstudio_panorama_may_be_part_of_the_sphere(tmp_path):
    lens = {"camera_model": "EQUIRECTANGULAR", "fl_x": 400, "fl_y": 450, "cx": 190, "cy": 160}
    camera = describe(put_transforms(tmp_path, **lens))["cameras"][0]
    found = [camera[key] for key in ["fx", "fy", "cx", "cy"]]
    assert found == pytest.approx([400 / math.pi, 450 / math.pi, 189.5, 159.5])
    done = run("rig", put_transforms(tmp_path, **lens | {"fl_x": 100}))
    assert done.returncode == 1
    assert "720 by 120 degrees" in done.stderr


@pytest.mark.parametrize("key", ["latlong", "ftheta_p0"])
def test_instant_ngps_own_lenses_do_not_pass_for_pinholes(tmp_path, key):
    done = run("rig", put_transforms(tmp_path, fl_x=200, **{key: 1}))
    assert done.returncode == 1
    assert f'"{key}" selects' in done.stderr


def test_videostitchs_embedded_mask_gets_a_note(tmp_path):
    lens = {"proj": "ff_fisheye", "width": 320, "height": 240, "hfov": 120}
    inputs = [lens | {"mask_data": data} for data in ["", "iVBORw0KGgo="]]
    report = describe(write_json(tmp_path / "rig.ptv", {"inputs": inputs}))
    assert count_notes(report, "embedded mask") == count_notes(report, "input 1: the embedded") == 1


@pytest.mark.parametrize(
    ("limit", "loss"),
    [({}, None), ({"fov": 190}, "fov"), ({"crop": {"ellipse": [0, 0, 255, 255]}}, "crop")],
)
def test_an_export_says_what_it_leaves_out(tmp_path, out, limit, loss):
    rig = ring_rig()
    rig["cameras"][2] |= limit
    path = write_json(tmp_path / "rig.json", rig)
    for form in ["native", "basalt"]:
        report = describe(path, "--to", form, "-o", out)
        noted = loss is not None and form != "native"
        assert (
            count_notes(report, "loses") == count_notes(report, f"cam2 loses its {loss}") == noted
        )


@pytest.mark.parametrize(
    ("names", "layout"),
    [
        (["front", "right", "back", "left"], "{}/0.png"),
        (["Front", "Right", "Rear", "Left"], "shot_{}.png"),
        (["cam0", "cam1", "cam2", "cam3"], "video/color/{}/000000.png"),
    ],
)
def test_a_rings_pictures_find_their_cameras(tmp_path, names, layout):
    rig = ring_rig()
    for i, camera in enumerate(rig["cameras"]):
        camera["width"] = camera["height"] = None
        put_picture(tmp_path / layout.format(names[i]), width=256 + i)
    write_json(tmp_path / "rig.json", rig)
    assert column(describe(tmp_path), "width") == [256, 257, 258, 259]


def test_a_misleading_output_name_is_not_taken_in_silence(tmp_path):
    rig = write_json(tmp_path / "rig.json", ring_rig())
    photo = put_picture(tmp_path / "photo.png")
    assert run("rig", rig, "-o", photo).returncode == 2
    assert read(photo).shape == (240, 320)
    assert count_notes(describe(rig, "-o", tmp_path / "camchain.yaml"), "--to kalibr") == 1
