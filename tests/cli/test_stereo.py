"""`omnisweep stereo` on rectified pairs: matching, the range, options and files."""

import json
import resource

import cv2
import numpy as np
import pytest
from pairs import (
    FILES,
    disparity_of,
    noise,
    refusal,
    save,
    seen_by_both,
    share_near,
    shifted,
    stereo,
)
from running import contents, read, succeed

METHODS = pytest.mark.parametrize("method", ["sgm", "bm"])


@pytest.fixture
def pair(tmp_path):
    return save(tmp_path, shifted(8))


def test_two_files_are_enough(pair, out):
    report = stereo(*pair, "-o", out)
    assert set(contents(out)) == FILES
    assert json.loads((out / "result.json").read_text()) == report
    disparity, confidence = read(out / "disparity.pfm"), read(out / "confidence.png")
    assert share_near(seen_by_both(disparity, 8), 8) > 0.98
    assert not np.isnan(disparity).any()
    assert np.isposinf(disparity[:, :4]).mean() > 0.5
    assert not confidence[np.isinf(disparity)].any()
    assert report["share_known"] == pytest.approx(np.isfinite(disparity).mean())
    assert report["geometry"] is None
    assert report["notes"] == []
    preview = read(out / "preview.png")
    assert (preview[:120, :, 1] == read(pair[0])).all()
    assert (preview[120:].any(axis=2) == np.isfinite(disparity)).all()


@METHODS
@pytest.mark.parametrize("shift", [-12, 1, 300])
def test_the_range_is_found_and_matches_reach_the_margins(method, shift, tmp_path, out):
    report = stereo(*save(tmp_path, shifted(shift, width=900)), "-o", out, "--method", method)
    assert report["range"]["found"]
    assert report["range"]["min"] <= shift <= report["range"]["max"]
    disparity = seen_by_both(read(out / "disparity.pfm"), shift)
    assert share_near(disparity, shift) > 0.98
    for margin in (disparity[:, :8], disparity[:, -8:], disparity[:2], disparity[-2:]):
        assert share_near(margin, shift) > 0.8


def test_a_given_least_disparity_is_kept_and_the_range_is_printed(pair, out):
    text = succeed("stereo", *pair, "-o", out, "--min-disparity", -5).stdout
    limits = json.loads((out / "result.json").read_text())["range"]
    assert limits["min"] == -5
    assert limits["max"] >= 8
    assert f"from -5 to {limits['max']}" in text
    assert "lower limit" in text


@pytest.mark.parametrize(
    ("least", "crowded", "empty", "remedy"),
    [(8, "min", "max", "lower --min-disparity"), (-7, "max", "min", "raise --disparities")],
)
def test_pixels_at_a_limit_are_reported(least, crowded, empty, remedy, pair, out):
    report = stereo(*pair, "-o", out, "--min-disparity", least, "--disparities", 16)
    assert not report["range"]["found"]
    assert report["range"][f"share_at_{crowded}"] > 0.9
    assert report["range"][f"share_at_{empty}"] < 0.02
    assert [note for note in report["notes"] if remedy in note]


@pytest.mark.parametrize(
    ("width", "height", "options"),
    [(65, 49, ""), (129, 20, ""), (129, 20, "--method bm"), (22, 8, "--method bm --window 11")],
)
def test_odd_sizes_give_the_same_bytes_each_run(width, height, options, tmp_path):
    images = shifted(2, width, height)
    options = ["--disparities", 8, *options.split()]
    first = disparity_of(tmp_path, images, *options)
    again = disparity_of(tmp_path, images, *options, "--repeat", 3, "--threads", 3)
    assert first.tobytes() == again.tobytes()
    assert share_near(seen_by_both(first, 2), 2) > 0.8


@pytest.mark.parametrize(("width", "height"), [(1, 1), (2100, 1), (1, 20000)])
def test_a_sliver_still_gets_every_file(width, height, tmp_path, out):
    image = noise(width, height)
    assert disparity_of(tmp_path, (image, image)).shape == (height, width)
    assert set(contents(out)) == FILES


@METHODS
def test_black_pixels_are_matched(method, tmp_path):
    images = [np.where(image > 127, 255, 0).astype(np.uint8) for image in shifted(8)]
    disparity = disparity_of(tmp_path, images, "--disparities", 32, "--method", method)
    assert share_near(disparity[:, 8:][images[0][:, 8:] == 0], 8) > 0.9


@METHODS
def test_a_narrow_band_of_16_bits_is_as_good_as_8(method, tmp_path):
    levels = [np.round(image / 2.55) for image in shifted(8)]
    options = ["--disparities", 32, "--method", method]
    deep = disparity_of(tmp_path, [(1000 + i).astype(np.uint16) for i in levels], *options)
    plain = disparity_of(tmp_path, [(2.55 * i).astype(np.uint8) for i in levels], *options)
    assert share_near(deep, 8) > share_near(plain, 8) - 0.01 > 0.9


@METHODS
def test_stripes_have_low_confidence(method, tmp_path, out):
    stripes = np.tile(np.repeat(np.uint8([40, 210]), 4), (120, 31))
    options = ["--disparities", 32, "--method", method]
    disparity_of(tmp_path, (stripes[:, :240], stripes[:, 3:243]), *options)
    doubtful = read(out / "confidence.png")[:, 40:]
    disparity_of(tmp_path, shifted(3), *options)
    assert doubtful.mean() < read(out / "confidence.png")[:, 40:].mean() / 4


def test_formats_may_be_mixed(tmp_path, out):
    left, right = shifted(8)
    colour = cv2.cvtColor(left, cv2.COLOR_GRAY2BGR)
    report = stereo(*save(tmp_path, (colour, right.astype(np.uint16) * 257)), "-o", out)
    assert (report["settings"]["channels"], report["settings"]["bits"]) == (3, 16)
    assert share_near(read(out / "disparity.pfm")[:, 8:], 8) > 0.98
    report = stereo(*save(tmp_path, np.float32([left, right]), ".pfm"), "-o", out)
    assert "white" in report["notes"][0]
    assert share_near(read(out / "disparity.pfm")[:, 8:], 8) > 0.98


def test_masks_hide_their_own_image(pair, tmp_path, out):
    masks = np.full((2, 60, 120), 255, np.uint8)
    masks[0, :, 20:30] = masks[1, :, 80:100] = 0
    (tmp_path / "masks").mkdir()
    left, right = save(tmp_path / "masks", masks)
    stereo(*pair, "-o", out, "--disparities", 16, "--left-mask", left, "--right-mask", right)
    disparity = read(out / "disparity.pfm")
    assert np.isinf(disparity[:, 40:60]).all()
    assert np.isinf(disparity[:, 176:200]).all()
    assert share_near(disparity[:, 70:160], 8) > 0.98


def test_options_reach_the_plan(pair, out):
    given = {"window": 7, "prefilter_cap": 20, "texture": 2, "uniqueness": 12, "left_right": 3}
    given |= {"speckle_size": 33, "disparities": 20, "min_disparity": -2, "method": "bm"}
    options = [f"--{name.replace('_', '-')}={value}" for name, value in given.items()]
    settings = stereo(*pair, "-o", out, *options, "--memory", "1.5GiB")["settings"]
    assert settings.items() >= {**given, "memory": 3 << 29, "paths": None}.items()

    filters = ["prefilter_cap", "texture", "uniqueness", "left_right", "speckle_size"]
    options = [f"--{name.replace('_', '-')}=off" for name in filters]
    settings = stereo(*pair, "-o", out, "--method=bm", *options, "--memory=2G")["settings"]
    assert settings.items() >= {**dict.fromkeys(filters), "memory": 2 * 10**9}.items()

    report = stereo(*pair, "-o", out, "--paths", 8, "--quality", "fast", "--window", 5)
    assert report["settings"].items() >= {"paths": 8, "quality": "fast", "window": None}.items()
    assert report["notes"] == ["--window is ignored without --method bm"]


def test_options_without_effect_are_noted(pair, out):
    options = ["--raw", "--quality", "best", "--right-mask", pair[1], "--units", "mm"]
    notes = stereo(*pair, "-o", out, *options)["notes"]
    assert [note.split()[0] for note in notes] == ["--quality", "--right-mask", "--units"]


def test_whole_pixels_and_filling(tmp_path, out):
    texture = noise(1000, 120)
    halves = [cv2.resize(texture[:, x : x + 960], (480, 120)) for x in (0, 17)]
    fine = disparity_of(tmp_path, halves, "--disparities", 16)
    assert np.median(fine) == pytest.approx(8.5, abs=0.25)
    holes = np.isinf(fine)
    assert holes.any()
    filled = disparity_of(tmp_path, halves, "--disparities", 16, "--fill")
    assert np.isfinite(filled).all()
    assert not read(out / "confidence.png")[holes].any()
    for option in ("--no-subpixel", "--raw"):
        whole = disparity_of(tmp_path, halves, "--disparities", 16, option)
        assert (whole == np.round(whole)).all()
        assert share_near(whole, 8.5) > 0.9


def test_integer_formats(tmp_path, out):
    images = [np.vstack(rows) for rows in zip(*map(shifted, (-6, 0, 9)), strict=True)]
    options = "--min-disparity -10 --disparities 32 --format int16 --format kitti"
    report = stereo(*save(tmp_path, images), "-o", out, *options.split())
    disparity = read(out / "disparity.pfm")
    known = np.isfinite(disparity)

    sixteenths = np.load(out / "disparity_int16.npy")
    assert sixteenths.dtype == np.int16
    assert (sixteenths[~known] == -11 * 16).all()
    assert np.abs(sixteenths / 16 - disparity)[known].max() <= 1 / 32

    kitti = read(out / "disparity_kitti.png")
    fits = known & (disparity > -0.5)
    assert ((kitti > 0) == fits).all()
    assert (kitti[fits] == np.maximum(disparity[fits] * 256, 1)).all()
    assert (kitti == 1).any()
    assert f"{(known & ~fits).sum()} pixels" in report["notes"][0]


@METHODS
def test_every_device_gives_the_same_files(method, pair, tmp_path, out):
    mask = tmp_path / "mask.png"
    cv2.imwrite(str(mask), np.tri(120, 240, 180, np.uint8))
    results = set()
    for device in json.loads(succeed("devices", "--json").stdout)["devices"]:
        if device["usable"]:
            options = ["--method", method, "--right-mask", mask, "--repeat", 2]
            stereo(*pair, "-o", out, *options, "--device", device["name"])
            results.add(tuple((out / name).read_bytes() for name in FILES - {"result.json"}))
    assert len(results) == 1


def test_bad_input_is_named_and_leaves_nothing(pair, tmp_path, out):
    left, right = pair
    other = tmp_path / "other.png"
    cv2.imwrite(str(other), noise(241, 120))
    assert f"{left} is 240x120, but {other} is 241x120" in refusal(left, other, "-o", out)
    assert f"{other}: the mask is 241x120" in refusal(*pair, "-o", out, "--left-mask", other)
    assert "missing.png: cannot open" in refusal(tmp_path / "missing.png", right, "-o", out)
    message = refusal(*pair, "-o", out, "--min-disparity", 500, "--disparities", 16)
    assert str(left) in message
    assert "500" in message
    assert "memory" in refusal(*pair, "-o", out, "--disparities", 16, "--memory", "1K")
    assert not out.exists()


def test_a_failed_write_keeps_the_earlier_results(pair, out):
    stereo(*pair, "-o", out)
    before = contents(out)

    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (100_000, 100_000))

    assert "cannot write" in refusal(*pair, "-o", out, "--raw", preexec_fn=limit_files)
    assert contents(out) == before


@pytest.mark.parametrize("outlier", [0, 65535])
def test_a_lamp_or_a_shadow_does_not_crush_a_narrow_band_of_16_bits(outlier, tmp_path):
    scene = np.random.default_rng(1).integers(30000, 30101, (120, 208)).astype(np.uint16)
    scene[:24, 90:120] = outlier
    disparity = disparity_of(tmp_path, (scene[:, :200], scene[:, 8:]), "--disparities", 16)
    assert share_near(disparity[30:, 16:], 8) > 0.95
