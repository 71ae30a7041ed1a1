"""Small simulated captures, made once and copied for the tests that change them."""

import shutil

import pytest
from running import WIDTH, ring_rig, stitch, succeed, write_json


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
