"""Small simulated captures, made once and copied for the tests that change them."""

import shutil

import pytest
from running import WIDTH, ring_rig, stitch, succeed, write_json
from shoots import moving_pair, save_folders, simulate_shoot


@pytest.fixture(scope="session")
def original(tmp_path_factory):
    folder = tmp_path_factory.mktemp("original")
    rig = write_json(folder / "ring.json", ring_rig())
    succeed("simulate", rig, "-o", folder / "capture", "--width", WIDTH, "--fov", 200)
    return folder / "capture"


@pytest.fixture(scope="session")
def reference(original, tmp_path_factory):
    """The folder of results for the untouched capture."""
    folder = tmp_path_factory.mktemp("reference")
    stitch(original, "-o", folder)
    return folder


@pytest.fixture
def capture(original, tmp_path):
    return shutil.copytree(original, tmp_path / "capture")


@pytest.fixture
def out(tmp_path):
    return tmp_path / "out"


@pytest.fixture(scope="session")
def shoot(tmp_path_factory):
    """A capture of 24 tiny frames, with moving objects."""
    return simulate_shoot(tmp_path_factory.mktemp("shoot"), 24, "--moving=2", "--noise=4")


@pytest.fixture(scope="session")
def jobs(shoot, tmp_path_factory):
    """For each command, its words without -o."""
    pair = save_folders(tmp_path_factory.mktemp("pair"), moving_pair(24))
    return {
        "stitch": ["stitch", shoot, "--width=128", "--device=cpu"],
        "stereo": ["stereo", *pair, "--device=cpu"],
    }


@pytest.fixture(scope="session")
def whole(jobs, tmp_path_factory):
    """For each command, the folder that one run writes."""
    folders = {name: tmp_path_factory.mktemp(name) for name in jobs}
    for name, folder in folders.items():
        succeed(*jobs[name], "-o", folder)
    return folders
