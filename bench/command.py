"""Runs the omnisweep command and reads what it reports."""

import hashlib
import importlib
import json
import os
import subprocess
import sys
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from statistics import mean
from typing import Any

MEASURE_PEAK = """
import os, sys
_, status, usage = os.wait4(os.posix_spawn(sys.argv[1], sys.argv[1:], os.environ), 0)
print(usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""


@dataclass(frozen=True)
class Run:
    report: dict[str, Any]
    wall_ms: float
    peak_mb: float

    @property
    def compute_ms(self) -> float:
        return float(self.report["timings"]["compute_ms"])


@dataclass(frozen=True)
class Command:
    program: Path
    output: Path

    def run(self, *words: object) -> Run:
        start = time.perf_counter()
        line = [str(self.program), *map(str, words), "--json", "--quiet"]
        with subprocess.Popen(line, stdout=subprocess.PIPE) as child:
            assert child.stdout is not None
            text = child.stdout.read()
            _, status, usage = os.wait4(child.pid, 0)
        wall_ms = 1000 * (time.perf_counter() - start)
        if status != 0:
            raise SystemExit(f"{' '.join(line)} failed")
        return Run(json.loads(text), wall_ms, usage.ru_maxrss * 1024 / 1e6)

    def peak_bytes(self, *words: object) -> int:
        """Through a small process, since a child's peak counts what its parent held at the fork."""
        line = [str(self.program), *map(str, words), "--quiet"]
        done = subprocess.run(
            [sys.executable, "-S", "-c", MEASURE_PEAK, *line], stdout=subprocess.PIPE, check=False
        )
        if done.returncode != 0:
            raise SystemExit(f"{' '.join(line)} failed")
        return int(done.stdout)

    def package(self) -> Any:
        """The Python package that was built with the program."""
        sys.path.insert(0, str(self.program.parent / "python"))
        return importlib.import_module("omnisweep")

    def usable_devices(self) -> list[str]:
        devices = self.run("devices").report["devices"]
        return [device["name"] for device in devices if device["usable"]]

    def digest(self, names: Sequence[str]) -> str:
        return hashlib.sha256(b"".join((self.output / n).read_bytes() for n in names)).hexdigest()


def print_table(title: str, header: Sequence[str], rows: Sequence[Sequence[str]]) -> None:
    print(f"\n{title}\n")
    for row in [header, ["---"] * len(header), *rows]:
        print("| " + " | ".join(row) + " |", flush=True)


def print_trust(
    title: str,
    kind: str,
    names: Sequence[str],
    settings: Sequence[str],
    scores: Sequence[Sequence[tuple[float, float]]],
) -> None:
    """`scores` has a row for each scene, with each setting's gross errors and their density."""
    means = [
        (mean(gross for gross, _ in column), mean(density for _, density in column))
        for column in zip(*scores, strict=True)
    ]
    rows = [
        [name, *(f"{gross:.2f} at {density:.1f}" for gross, density in row)]
        for name, row in zip([*names, "Mean"], [*scores, means], strict=True)
    ]
    print_table(title, [kind, *(f"`{s}`" if s else "Defaults" for s in settings)], rows)
