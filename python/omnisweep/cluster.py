"""Spreads `omnisweep stitch` or `omnisweep stereo` over a Dask cluster. See docs/cluster.md."""

import argparse
import contextlib
import importlib
import json
import logging
import os
import re
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Iterator, Sequence
from multiprocessing import resource_tracker
from typing import Any, NoReturn

from . import _cluster_child as child
from ._cluster_crew import Crew
from ._cluster_ranges import Ledger, within
from ._devices import devices
from ._progress import Progress, printable

__all__ = ["run"]

LOOPBACK = "127.0.0.1"
RETRIES = 3
ADVICE = "Finished frames are kept. {} the same command to go on."


class _Parser(argparse.ArgumentParser):
    def __init__(self, **options: Any) -> None:
        super().__init__(allow_abbrev=False, **options)

    def error(self, message: str) -> NoReturn:
        raise ValueError(message)

    def split(self, words: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
        """Its own options, and all other words as they were."""
        end = words.index("--") if "--" in words else len(words)
        known, rest = self.parse_known_args(words[:end])
        return known, [*rest, *words[end:]]


def _split_command(words: Sequence[str]) -> tuple[argparse.Namespace, list[str]]:
    """Takes out the command's options that differ between its runs."""
    parser = _Parser(add_help=False)
    parser.add_argument("--device", default="auto")
    parser.add_argument("--frames")
    parser.add_argument("--threads")
    for flag in ("--resume", "--json", "--quiet"):
        parser.add_argument(flag, action="store_true")
    options, rest = parser.split(words)
    if not rest or rest[0] not in ("stitch", "stereo"):
        raise ValueError("give stitch or stereo, and then that command's arguments")
    return options, rest


def _span_of(text: str | None) -> tuple[int, int]:
    match = re.fullmatch(r"([0-9]*):([0-9]*)", ":" if text is None else text)
    first, end = (int(match[1] or 0), int(match[2] or sys.maxsize)) if match else (0, 0)
    if first >= end:
        raise ValueError(f"--frames takes a range such as 100:200, 100: or :200, not {text!r}")
    return first, end


def _run_here(arguments: list[str], options: list[str]) -> dict[str, Any]:
    line = [
        child.program(),
        arguments[0],
        "--resume",
        "--json",
        "--quiet",
        *options,
        *arguments[1:],
    ]
    done = subprocess.run(line, stdin=subprocess.DEVNULL, capture_output=True, check=False)
    try:
        report: dict[str, Any] = json.loads(done.stdout)
    except ValueError:
        report = {}
    if done.returncode != 0 or not report:
        cause = report.get("error", f"the command {child.describe_end(done.returncode)}")
        raise (ValueError if done.returncode == 2 else RuntimeError)(cause)
    return report


def _import_dask() -> Any:
    try:
        return importlib.import_module("distributed")
    except ImportError as failure:
        raise ImportError(
            f"the cluster runner needs Dask: pip install 'omnisweep[cluster]' ({failure})"
        ) from failure


@contextlib.contextmanager
def _deaf_to_interrupts() -> Iterator[None]:
    """Threads and processes that start in here never see Ctrl-C: the runner stops them in order.

    It sees its own on leaving, since Dask takes up to a minute to give up a cluster half started.
    """
    resource_tracker.ensure_running()  # whose first start would undo the blocking
    caught: list[int] = []
    with contextlib.ExitStack() as undo:
        if threading.current_thread() is threading.main_thread():
            handler = signal.signal(signal.SIGINT, lambda number, _: caught.append(number))
            undo.callback(signal.signal, signal.SIGINT, handler)
        mask = signal.pthread_sigmask(signal.SIG_BLOCK, {signal.SIGINT})
        undo.callback(signal.pthread_sigmask, signal.SIG_SETMASK, mask)
        yield
    if caught:
        signal.raise_signal(signal.SIGINT)


@contextlib.contextmanager
def _connect(scheduler: Any, workers: int | None, device: str) -> Iterator[Any]:
    distributed = _import_dask()
    if isinstance(scheduler, distributed.Client):
        yield scheduler
        return
    with contextlib.ExitStack() as stack:
        if scheduler is None:
            names = devices() if device in ("auto", "cuda") else []
            with _deaf_to_interrupts():
                cluster = distributed.LocalCluster(
                    n_workers=workers or sum(name.startswith("cuda:") for name in names) or 1,
                    host=LOOPBACK,
                    dashboard_address=None,
                    # Even without a dashboard it serves HTTP, by default on a fixed port.
                    scheduler_kwargs={"dashboard_address": f"{LOOPBACK}:0"},
                    memory_limit=0,
                    silence_logs=logging.CRITICAL,
                )
                scheduler = stack.enter_context(cluster)
        yield stack.enter_context(distributed.Client(scheduler, set_as_default=False))


def run(
    arguments: Sequence[object],
    *,
    scheduler: Any = None,
    workers: int | None = None,
    retries: int = RETRIES,
    range_frames: int | None = None,
) -> dict[str, Any]:
    """Runs a command line such as ["stitch", "capture", "-o", "out.mp4"], and gives its report.

    `scheduler` is an address, or a Dask cluster or client. Without it a local cluster of `workers`
    is started, by default one per GPU. Raises ValueError for wrong arguments, and RuntimeError if
    frames could not be made; all others are then kept.
    """
    if isinstance(arguments, str):
        raise TypeError("arguments must be a list of words, not one string")
    options, words = _split_command([str(word) for word in arguments])
    first, end = _span_of(options.frames)
    if retries < 0 or any(count is not None and count < 1 for count in (workers, range_frames)):
        raise ValueError("workers and a range's frames must be at least 1, and retries at least 0")
    if scheduler is not None and workers is not None:
        raise ValueError("a scheduler has its own workers: leave their number out")
    _import_dask()

    start = time.monotonic()
    # Looking and joining compute nothing, and beside a scheduler there may be no GPU.
    has_device = scheduler is None or not options.device.startswith("cuda")
    here = ["--device", options.device if has_device else "auto"]
    here += [] if options.threads is None else ["--threads", options.threads]
    job = _run_here(words, [*here, "--frames", child.EMPTY_RANGE])
    progress = Progress(options.quiet)
    for note in job["notes"]:
        progress.note(note)
    if job.get("alignment", {}).get("outcome") == "aligned":  # which the command's summary says
        progress.note(job["alignment"]["message"])

    ledger = Ledger(within(job["missing"], first, end), job["boundary"], range_frames, retries)
    used: dict[str, int] = {}
    notes: list[str] = []
    if not ledger.is_settled:
        with _connect(scheduler, workers, options.device) as client:
            crew = Crew(client, words, options.device, options.threads, retries, progress)
            try:
                crew.run(ledger)
            finally:
                progress.end()
                crew.dismiss()
            used, notes = crew.used, list(crew.notes)
    if ledger.done < ledger.total:
        summary = f"{ledger.total - ledger.done} of {ledger.total} frames could not be made:"
        faults = "\n  ".join([summary, *ledger.describe_faults()])
        raise RuntimeError(faults + "\n" + ADVICE.format("Once that is mended, run"))

    report = _run_here(
        words, here if options.frames is None else [*here, "--frames", options.frames]
    )
    report["notes"] += notes
    report["cluster"] = {
        "written": ledger.done,
        "workers": used,
        "retries": ledger.retried,
        "seconds": round(time.monotonic() - start, 3),
    }
    return report


def _main(words: list[str]) -> None:
    parser = _Parser(
        prog="omnisweep-cluster",
        usage="%(prog)s stitch|stereo INPUT... -o DIR|VIDEO [options]",
        description="Spread a sequence over a Dask cluster. It always resumes.",
        epilog="All other options are the command's: see `omnisweep stitch --help`.",
    )
    add = parser.add_argument
    add("--scheduler", metavar="ADDRESS", help="a running Dask scheduler (a local cluster)")
    add("--workers", metavar="N", type=int, help="of the local cluster (one per GPU, or one)")
    add("--retries", metavar="N", type=int, default=RETRIES, help=f"of a failed range ({RETRIES})")
    add("--range-frames", metavar="N", type=int, help="frames in a range (30 to 240)")
    own, arguments = parser.split(words)
    options, _ = _split_command(arguments)
    try:
        report = run(arguments, **vars(own))
    except Exception as failure:
        if options.json:
            print(json.dumps({"version": 1, "error": str(failure)}, indent=2))
        raise
    work = report["cluster"]
    if options.json:
        print(json.dumps(report, indent=2))
    elif not options.quiet:
        print(
            f"Frames written: {work['written']}, in {work['seconds']:.1f} s. "
            f"Workers: {len(work['workers'])}. Retries: {work['retries']}"
        )


def main() -> int:
    stops: list[int] = []

    def stop(number: int, _frame: object) -> None:
        signal.signal(number, signal.SIG_DFL)  # a second one ends it at once
        stops.append(number)
        raise KeyboardInterrupt

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if signal.getsignal(number) != signal.SIG_IGN:
            signal.signal(number, stop)
    try:
        _main(sys.argv[1:])
    except KeyboardInterrupt:
        print("omnisweep-cluster: stopped by a signal", file=sys.stderr)
        print(ADVICE.format("Run"), file=sys.stderr, flush=True)
        os.kill(os.getpid(), stops[0])  # so that a shell script stops too
        return 128 + stops[0]
    except (ValueError, RuntimeError, OSError, ImportError) as failure:
        print(f"omnisweep-cluster: {printable(str(failure))}", file=sys.stderr)
        return 2 if isinstance(failure, ValueError) else 1
    return 0


if __name__ == "__main__":
    sys.exit(main())
