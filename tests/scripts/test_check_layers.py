"""The layering check, on small trees of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "check_layers.py"
HEADERS = [
    "include/omnisweep/rig.h",
    "src/base/a.h",
    "src/rig/a.h",
    "src/stereo/a.h",
    "io/video/a.h",
]


@pytest.mark.parametrize(
    ("source", "included", "complaint"),
    [
        ("src/sweep/x.c", '"rig/a.h"', None),
        ("src/kernels/cuda/x.cu", '"base/a.h"', None),
        ("src/base/x.c", "<stdio.h>", None),
        ("io/images/x.c", '"base/a.h"', None),
        ("cli/x.c", "<omnisweep/rig.h>", None),
        ("src/base/x.c", '"rig/a.h"', "src/base/x.c:2: src/base may not include from src/rig"),
        ("src/base/x.c", '"../rig/a.h"', "src/base may not include from src/rig"),
        ("src/sweep/x.c", '"stereo/a.h"', "src/sweep may not include from src/stereo"),
        ("io/capture/x.c", '"io/video/a.h"', None),
        ("io/images/x.c", '"io/video/a.h"', "io/images may not include from io/video"),
        ("io/images/x.c", '"rig/a.h"', "io/images may not include from src/rig"),
        ("cli/x.c", '"io/video/a.h"', "cli may not include from io/video"),
        ("examples/c/x.c", '"base/a.h"', "examples may not include from src/base"),
        ("train/render/x.cu", '"rig/a.h"', "train may not include from src/rig"),
        ("src/new/x.c", "<stdio.h>", "src/new has no layer"),
    ],
)
def test_an_include_is_judged_by_its_layers(tmp_path, source, included, complaint):
    for name in [*HEADERS, source]:
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(f"\n#include {included}\n" if name == source else "")
    result = subprocess.run([sys.executable, SCRIPT, tmp_path], capture_output=True, text=True)
    assert result.returncode == (1 if complaint else 0), result.stdout + result.stderr
    assert (complaint or "") in result.stdout
