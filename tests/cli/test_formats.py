"""TIFF frames, and the files of --format, as other readers see them."""

import os
import struct
from xml.etree import ElementTree

import cv2
import numpy as np
import pytest
from pairs import save, shifted, stereo, write_rig
from running import (
    PICTURES,
    WIDTH,
    contents,
    frames_of,
    read,
    rewrite_frames,
    run,
    same_pictures,
    stitch,
)

os.environ["OPENCV_IO_ENABLE_OPENEXR"] = "1"

DISTANCES = ["--format=tiff", "--format=exr", "--format=mm"]


@pytest.fixture(scope="module")
def results(original, tmp_path_factory):
    folder = tmp_path_factory.mktemp("formats")
    done = run("stitch", original, "-o", folder, "--width", 16, "--device", "cpu", *DISTANCES)
    if "this build has no" in done.stderr:
        pytest.skip(done.stderr)
    stitch(original, "-o", folder, *DISTANCES, "--format=jpeg", "--format=cube")
    return folder


def check_lengths(folder, kind):
    metres = read(folder / f"{kind}.pfm")
    assert np.array_equal(read(folder / f"{kind}.tiff"), metres, equal_nan=True)
    assert np.array_equal(read(folder / f"{kind}.exr"), metres, equal_nan=True)
    millimetres = read(folder / f"{kind}_mm.png")
    assert millimetres.dtype == np.uint16
    assert (
        np.abs(millimetres - 1000.0 * np.where((metres > 0) & (metres < 65.535), metres, 0)).max()
        < 0.51
    )


def test_every_format_holds_the_same_distances(results, reference):
    assert same_pictures(results, reference)
    check_lengths(results, "distance")
    check_lengths(results, "distance_cube")
    assert read(results / "panorama_cube.png").shape == (WIDTH // 4, 6 * WIDTH // 4, 3)


@pytest.mark.usefixtures("results")
def test_the_four_meanings_reach_every_format(original, out):
    report = stitch(original, "-o", out, *DISTANCES, "--format=cube", "--near=1.5", "--far=3")
    assert "the PFM file has them all" in report["notes"][0]
    for kind in ("distance", "distance_cube"):
        metres = read(out / f"{kind}.pfm")
        assert all(
            f(metres).mean() > 0.005 for f in (np.isfinite, np.isposinf, np.isneginf, np.isnan)
        )
        check_lengths(out, kind)


def test_the_jpeg_is_a_photo_sphere(results):
    assert cv2.PSNR(read(results / "panorama.jpg"), read(results / "panorama.png")) > 37
    data = (results / "panorama.jpg").read_bytes()
    signature = b"http://ns.adobe.com/xap/1.0/\0"
    start = data.index(signature)
    marker, length = struct.unpack_from(">HH", data, start - 4)
    assert marker == 0xFFE1
    tags = ElementTree.fromstring(data[start + len(signature) : start - 2 + length])[0][0].attrib
    for name, value in {
        "ProjectionType": "equirectangular",
        **{"FullPanoWidthPixels": WIDTH, "FullPanoHeightPixels": WIDTH // 2},
        **{"CroppedAreaImageWidthPixels": WIDTH, "CroppedAreaImageHeightPixels": WIDTH // 2},
        **{"CroppedAreaLeftPixels": 0, "CroppedAreaTopPixels": 0},
    }.items():
        assert tags["{http://ns.google.com/photos/1.0/panorama/}" + name] == str(value)


def test_a_sequence_in_16_bits(capture, out):
    rewrite_frames(capture, lambda image: image.astype(np.uint16) * 257)
    for path in frames_of(capture):
        path.with_stem("000001").write_bytes(path.read_bytes())
    stitch(capture, "-o", out, "--format=jpeg", "--format=cube", "--format=mm")
    kinds = [*PICTURES, "panorama.jpg", "panorama_cube.png", "distance_cube.pfm"]
    kinds += ["distance_mm.png", "distance_cube_mm.png"]
    names = {kind.replace(".", f"/00000{frame}.") for kind in kinds for frame in (0, 1)}
    assert set(contents(out)) == names | {"job.json", "result.json"}
    narrowed = cv2.imread(str(out / "panorama/000001.png"))
    assert cv2.PSNR(read(out / "panorama/000001.jpg"), narrowed) > 37


@pytest.mark.usefixtures("results")
@pytest.mark.parametrize("suffix", [".tif", ".TIFF"])
def test_tiff_frames(suffix, capture, reference, out):
    rewrite_frames(capture, lambda image: image, suffix)
    stitch(capture, "-o", out)
    assert same_pictures(out, reference)


@pytest.mark.usefixtures("results")
def test_a_pairs_depth(tmp_path, out):
    images = save(tmp_path, shifted(8), ".tif")
    stereo(*images, "--rig", write_rig(tmp_path / "rig.json"), "-o", out, *DISTANCES)
    check_lengths(out, "depth")
    assert np.median(read(out / "depth_mm.png")) == pytest.approx(5000, abs=20)


def test_depth_needs_a_calibration(tmp_path, out):
    done = run("stereo", *save(tmp_path, shifted(8)), "-o", out, "--format", "mm")
    assert done.returncode == 2
    assert "--rig" in done.stderr
