"""The ABI check, on a small library of its own."""

import subprocess
import sys
from pathlib import Path

import pytest

SCRIPT = Path(__file__).parents[2] / "scripts" / "abi.py"
LIBRARY = """
#include <stdint.h>
#define OSW_API __attribute__((visibility("default")))
#define OSW_LIMIT 8
typedef enum osw_kind { OSW_ONE = 1, OSW_TWO = 2 } osw_kind;
typedef struct osw_point { float x; float y; } osw_point;
typedef struct osw_inner { uint32_t size; int32_t inner; } osw_inner;
typedef struct osw_outer { uint32_t size; osw_inner held; } osw_outer;
typedef struct osw_options { uint32_t size; double scale; char name[8]; } osw_options;
OSW_API void osw_run(const osw_options *options, int32_t count) {}
OSW_API void osw_stop(void) {}
"""


def examine(folder, text, *options):
    header = folder / "omnisweep" / "all.h"
    header.parent.mkdir(exist_ok=True)
    header.write_text(text)
    flags = ["-shared", "-fPIC", "-fvisibility=hidden", "-Wl,-soname,libomnisweep.so.0", "-xc"]
    subprocess.run(["cc", *flags, header, "-o", folder / "libomnisweep.so"], check=True)
    command = [sys.executable, SCRIPT, folder, "--include", folder, *options]
    return subprocess.run(command, capture_output=True, text=True)


@pytest.fixture(scope="module")
def record(tmp_path_factory):
    path = tmp_path_factory.mktemp("record") / "abi.txt"
    path.write_text(examine(path.parent, LIBRARY).stdout)
    assert "field osw_options.name: 16 8 char[8]\n" in path.read_text()
    return path


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("name[8];", "name[8]; double more;", None),
        ("OSW_TWO = 2", "OSW_TWO = 2, OSW_THREE = 3", None),
        ("(void) {}", "(void) {}\nOSW_API void osw_more(void) {}", None),
        ("name[8];", "name[8]; int32_t more;", "osw_options ends in 4 bytes of padding"),
        ("double scale;", "int32_t more; double scale;", "more is new, but not at the end"),
        ("double scale;", "int64_t scale;", "osw_options.scale was 8 8 double"),
        ("float y;", "float y; float z;", "osw_point was 8, and is 12"),
        ("int32_t inner;", "int32_t inner, more;", "osw_inner was 8, and is 12"),
        ("OSW_TWO = 2", "OSW_TWO = 3", "OSW_TWO was 2, and is 3"),
        ("OSW_LIMIT 8", "OSW_LIMIT 9", "OSW_LIMIT was 8, and is 9"),
        ("int32_t count", "int64_t count", "function osw_run was"),
        ("OSW_API void osw_stop", "void osw_stop", "void (), and is gone"),
        ("OSW_API void osw_stop", "OSW_API void stop", "in no public header: stop"),
        ("(void) {}", "(void);", "not exported: osw_stop"),
    ],
)
def test_additions_pass_and_breaks_fail(record, tmp_path, old, new, complaint):
    done = examine(tmp_path, LIBRARY.replace(old, new), "--against", record)
    if complaint is None:
        assert (done.returncode, done.stderr) == (0, "")
        assert "additions are not recorded" in done.stdout
    else:
        assert done.returncode == 1
        assert complaint in done.stderr
