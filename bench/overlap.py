"""The overlap views, which bench_overlap times."""

import subprocess
from pathlib import Path

from command import Command


def report(command: Command, _data: Path) -> None:
    for device in ["cpu", "cuda"] if "cuda:0" in command.usable_devices() else ["cpu"]:
        print(f"\nOverlap views on {device}, in milliseconds\n", flush=True)
        subprocess.run([command.program.parent / "bench_overlap", device], check=True)
