"""report.html in headless Chromium, without WebGL."""

import re
import shutil

import cv2
import numpy as np
import pytest
from browser import PROGRAM, Browser, decode_data_uri
from running import WIDTH, change_rig, check, frames_of, read, stitch, turn

pytestmark = pytest.mark.skipif(PROGRAM is None, reason="Chromium is not installed")

NAMES = ["<script>alert(1)</script>", "<script>", "'\"><img src=x> &lt; $s %s", "</script><!-- é"]
VIEWS = ["panorama", "distance", "count", "error", "exposure", "checker", "pair"]
MAIN = "#views canvas"


@pytest.fixture(scope="module")
def browser(tmp_path_factory):
    browser = Browser(tmp_path_factory.mktemp("profile"))
    yield browser
    browser.close()


@pytest.fixture(scope="module")
def checked(original, tmp_path_factory):
    """The folder and the report of a rig with awkward names, whose camera 1 has turned."""
    capture = shutil.copytree(original, tmp_path_factory.mktemp("checked") / "capture")
    change_rig(capture, lambda cameras: turn(cameras[1], [1.5, 0, 1]))
    change_rig(capture, lambda cs: [c.update(name=n) for c, n in zip(cs, NAMES, strict=True)])
    first = shutil.copytree(capture / "cam0", capture / "<b>")
    inputs = [first, *(path.parent for path in frames_of(capture)[1:])]
    folder = capture.parent / "out"
    stitch(*inputs, "--rig", capture / "rig.json", "--align=off", "-o", capture.parent / "stitched")
    return folder, check(*inputs, "--rig", capture / "rig.json", "-o", folder)


@pytest.fixture
def page(browser, checked, tmp_path):
    """The page is opened away from the other files."""
    shutil.copy(checked[0] / "report.html", tmp_path)
    browser.open(tmp_path / "report.html")
    yield browser
    assert browser.problems == []


def source(page, view):
    return decode_data_uri(page.evaluate(f"document.querySelector('#{view} img').src"))


def gap(a, b):
    """The mean difference of two pictures at one small size."""
    a, b = (cv2.resize(image, (96, 48), interpolation=cv2.INTER_AREA) for image in (a, b))
    return np.abs(a.astype(float) - b).mean()


def through_lens(panorama, like, longitude, latitude, field):
    """What a pinhole shows of it, by OpenCV. Angles are degrees, and latitude runs down."""
    height, width = like.shape[:2]
    focal = width / 2 / np.tan(np.radians(field / 2))
    x, y = np.meshgrid(np.arange(width) + 0.5 - width / 2, np.arange(height) + 0.5 - height / 2)
    turns = [cv2.Rodrigues(np.radians(v))[0] for v in ([0, longitude, 0], [-latitude, 0, 0])]
    rays = np.dstack([x, y, np.full_like(x, focal)]) @ (turns[0] @ turns[1]).T
    u = np.arctan2(rays[..., 0], rays[..., 2]) / (2 * np.pi) * WIDTH + WIDTH / 2 - 0.5
    v = np.arcsin(rays[..., 1] / np.linalg.norm(rays, axis=2)) / (2 * np.pi) * WIDTH + WIDTH / 4
    maps = u.astype(np.float32), (v - 0.5).astype(np.float32)
    return cv2.remap(panorama, *maps, cv2.INTER_LINEAR, borderMode=cv2.BORDER_WRAP)


def test_findings_come_first_and_names_stay_text(page, checked):
    folder, report = checked
    assert page.evaluate("document.querySelector('section').id") == "findings"
    assert page.texts(".finding p") == [finding["message"] for finding in report["findings"]]
    assert page.texts(".chip") == ["<script>"]
    assert page.texts("#cameras tbody th") == NAMES
    assert page.texts("#seams option")[0] == f"{NAMES[0]} and {NAMES[1]}"
    assert page.texts("header p")[0].endswith("<b>, …")
    assert len(page.texts("script")) == 1
    assert page.texts("#pairs td:nth-child(4)") == [str(p["matches"]) for p in report["pairs"]]
    assert page.texts("#pairs td:nth-child(5)")[0] == f"{report['pairs'][0]['error_before']:.3f}"
    text = (folder / "report.html").read_text(encoding="utf-8")
    assert set(re.findall(r"(?:src|href)='(.{5})", text)) == {"data:"}


def test_the_switches_show_each_view(page, checked):
    assert page.evaluate("document.createElement('canvas').getContext('webgl')") is None
    assert page.texts("#views .switch button") == [view.title() for view in VIEWS]
    wanted = {view: read(checked[0] / f"{view}.png") for view in VIEWS[2:]}
    stitched = checked[0].with_name("stitched")
    wanted["panorama"] = read(stitched / "panorama.png")
    wanted["distance"] = read(stitched / "preview.png")[WIDTH // 2 :]
    unknown = np.isnan(read(stitched / "distance.pfm"))
    assert unknown.mean() > 0.03
    wanted["distance"][unknown] = 43  # the mean of the page's stripes
    for view in reversed(VIEWS):
        page.click(f"#views [data-view={view}]")
        assert page.texts("#views .switch [aria-pressed=true]") == [view.title()]
        assert page.texts(".caption p") == page.texts(f"#{view} p")
        shown = page.canvas(MAIN)
        assert gap(shown, source(page, view)) < 4
        assert gap(shown, wanted[view]) < 6
    assert np.array_equal(source(page, "count"), wanted["count"])


def test_dragging_turns_the_panorama(page):
    panorama = source(page, "panorama")
    width = page.canvas(MAIN).shape[1]
    page.drag(MAIN, -width / 4, 0)
    assert gap(page.canvas(MAIN), np.roll(panorama, -WIDTH // 4, 1)) < 4
    assert gap(page.canvas(MAIN), panorama) > 12

    page.click("#around")
    focal = width / 2 / np.tan(np.radians(50))
    page.drag(MAIN, -focal * np.radians(60), focal * np.radians(25))
    shown = page.canvas(MAIN)
    assert gap(shown, through_lens(panorama, shown, 150, -25, 100)) < 2
    page.press("ArrowRight")
    page.click("#in")
    assert gap(page.canvas(MAIN), through_lens(panorama, shown, 150 + 100 / 12, -25, 80)) < 2


def test_a_finding_leads_to_its_camera(page):
    page.click(".chip")
    assert gap(page.canvas(MAIN), np.roll(source(page, "error"), -WIDTH // 4, 1)) < 4


def test_the_seams_turn_together_and_are_better_with_depth(page):
    page.click("#seams [data-view=pair]")
    page.click("#pairs tbody tr:last-child button")
    assert page.evaluate("document.querySelector('select').value") == f"{NAMES[2]} and {NAMES[3]}"
    sides = [".side:first-child canvas", ".side:last-child canvas"]
    focal = page.canvas(sides[0]).shape[1] / 2 / np.tan(np.radians(30))
    page.drag(sides[0], focal * np.radians(10), 0)
    row = page.evaluate("({...document.querySelector('#pairs tbody tr:last-child').dataset})")
    longitude, latitude = np.degrees([float(row["longitude"]), float(row["latitude"])])
    assert (longitude, latitude) == pytest.approx((-135, 0), abs=1)
    fringes = []
    for side, view in zip(sides, ["far-pair", "pair"], strict=True):
        shown = page.canvas(side)
        wanted = through_lens(source(page, view), shown, longitude - 10, latitude, 60)
        assert gap(shown, wanted) < 1
        fringes.append(np.abs(shown[..., 1].astype(float) - shown[..., 2]).mean())
    assert fringes[1] < 0.7 * fringes[0]


@pytest.mark.parametrize("change", [{"position": [0, 0, 0]}, {"fov": 60}])
def test_a_rig_without_depth_has_a_working_page(browser, capture, out, change):
    change_rig(capture, lambda cameras: [camera.update(change) for camera in cameras])
    check(capture, "-o", out)
    browser.open(out / "report.html", width=380)
    assert "no distance" in browser.texts(".lack")[0]
    assert "Distance" not in browser.texts("#views .switch button")
    assert len(browser.texts(".side")) == ("position" in change)
    before = browser.canvas(MAIN)
    browser.drag(MAIN, 60, 0)
    assert gap(browser.canvas(MAIN), before) > 3
    assert browser.evaluate("document.documentElement.scrollWidth <= innerWidth")
    assert browser.problems == []


def test_a_rig_that_cannot_be_drawn_still_has_its_findings(browser, capture, out):
    change_rig(capture, lambda cameras: cameras[1].update(crop={"rectangle": [-9, -9, -5, -5]}))
    report = check(capture, "-o", out)
    browser.open(out / "report.html")
    assert browser.texts(".finding p") == [finding["message"] for finding in report["findings"]]
    assert browser.texts(".chip") == ["cam1"]
    assert "no usable pixel" in browser.texts(".lack")[0]
    assert (browser.texts("canvas"), browser.problems) == ([], [])
