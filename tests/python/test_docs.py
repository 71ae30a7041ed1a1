"""The manual's Python examples run, in a folder with the captures that they name."""

import re
from pathlib import Path

import pytest

import omnisweep

DOCS = Path(__file__).parents[2] / "docs"


@pytest.mark.parametrize("page", ["python", "robot", "video360", "pytorch"])
def test_examples_run(page, ring, pair, tmp_path, monkeypatch):
    if page == "pytorch":
        pytest.importorskip("torch", reason="PyTorch is too large to install for every run")
    (tmp_path / "capture").symlink_to(ring)
    (tmp_path / "pair").symlink_to(pair)
    monkeypatch.chdir(tmp_path)
    text = (DOCS / f"{page}.md").read_text(encoding="utf-8")
    examples = re.findall(r"^```python\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert len(examples) >= 3
    exec(compile("\n".join(examples), f"{page}.md", "exec"), {})
    assert page != "video360" or (tmp_path / "panorama-000000.jpg").exists()


def test_the_reference_names_everything():
    words = set(re.findall(r"\w+", (DOCS / "python.md").read_text(encoding="utf-8")))
    assert set(omnisweep.__all__) <= words
