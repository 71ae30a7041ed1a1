"""Checks that each folder includes only from the layers before its own."""

import re
import sys
from collections.abc import Iterator
from pathlib import Path

# Folders on one line are independent of each other.
LAYERS = [
    ["include"],
    ["src/base"],
    ["src/geometry"],
    ["src/kernels"],
    ["src/device"],
    ["src/rig"],
    ["src/health", "src/temporal"],
    ["src/stereo", "src/sweep", "src/corners", "src/rays", "src/overlap"],
    ["src/panorama", "src/simulate"],
    ["src/sequence"],
    ["calibrate"],
    ["io/files"],
    ["io/images"],
    ["io/video"],
    ["io/formats"],
    ["io/capture", "io/output"],
    ["io/export", "io/report"],
    ["cli", "python", "train"],
    ["tests"],
    ["bench", "examples"],
]
RANK = {folder: rank for rank, folders in enumerate(LAYERS) for folder in folders}

# These stand outside the core, and see less of it than their rank would allow.
MAY_ONLY_USE = {
    "io": {"include", "src/base", "src/geometry", "io"},
    "cli": {"include"},
    "python": {"include"},
    "train": {"include", "src/geometry"},
    "examples": {"include"},
}

SEARCH_PATH = ["include", "src", "io", "tests", "."]
SOURCE_SUFFIXES = {".c", ".h", ".cu", ".cuh"}
INCLUDE = re.compile(r'\s*#\s*include\s*["<]([^">]+)[">]')


def folder_of(path: Path, root: Path) -> str:
    parts = path.relative_to(root).parts
    return "/".join(parts[:2]) if parts[0] in ("src", "io") else parts[0]


def top_of(folder: str) -> str:
    return folder.split("/", maxsplit=1)[0]


def may_include(user: str, used: str) -> bool:
    if user == used:
        return True
    allowed = MAY_ONLY_USE.get(top_of(user))
    if allowed is not None and allowed.isdisjoint({used, top_of(used)}):
        return False
    return used in RANK and RANK[used] < RANK[user]


def included_files(source: Path, root: Path) -> Iterator[tuple[int, Path]]:
    """The line number and target of each include of the project's own files."""
    folders = [source.parent, *(root / folder for folder in SEARCH_PATH)]
    for number, line in enumerate(source.read_text(encoding="utf-8").splitlines(), start=1):
        if match := INCLUDE.match(line):
            candidates = ((folder / match[1]).resolve() for folder in folders)
            target = next((path for path in candidates if path.is_file()), None)
            if target is not None and target.is_relative_to(root):
                yield number, target


def violations(root: Path) -> Iterator[str]:
    for top in sorted({top_of(folder) for folder in RANK}):
        for source in sorted((root / top).rglob("*")):
            if source.suffix not in SOURCE_SUFFIXES:
                continue
            name = source.relative_to(root)
            user = folder_of(source, root)
            if user not in RANK:
                yield f"{name}: {user} has no layer: add it to scripts/check_layers.py"
                continue
            for number, target in included_files(source, root):
                used = folder_of(target, root)
                if not may_include(user, used):
                    yield f"{name}:{number}: {user} may not include from {used}"


def main() -> int:
    root = Path(sys.argv[1]) if len(sys.argv) > 1 else Path(__file__).parent.parent
    found = list(violations(root.resolve()))
    for violation in found:
        print(violation)
    return 1 if found else 0


if __name__ == "__main__":
    sys.exit(main())
