"""Raw frames through pipes, progress, and stopping."""

import array
import fcntl
import os
import pty
import re
import signal
import subprocess
import termios

import numpy as np
import pytest
from running import read, succeed
from shoots import PAIR_HEIGHT, PAIR_WIDTH, decode, moving_pair, results, start, wait_for

RAW_PAIR = ["stereo", "-", f"--raw-size={PAIR_WIDTH}x{PAIR_HEIGHT}", "--raw-format=gray"]


def feed(process, data):
    process.stdin.write(data)
    process.stdin.flush()


def waiting_bytes(pipe):
    count = array.array("i", [0])
    fcntl.ioctl(pipe, termios.FIONREAD, count)
    return count[0]


def test_each_raw_result_comes_before_the_next_frame(shoot, whole):
    line = ["stitch", "-", "--rig", shoot / "rig.json", "--width=128", "-o", "-"]
    with start(line, "--write=distance,panorama", stdin=subprocess.PIPE) as process:
        for name in (f"{index:06}" for index in range(8)):
            for path in sorted(shoot.glob(f"cam?/{name}.png")):
                feed(process, read(path)[..., ::-1].tobytes())
            panorama = np.frombuffer(process.stdout.read(128 * 64 * 3), np.uint8)
            distance = np.frombuffer(process.stdout.read(128 * 64 * 4), np.float32)
            wanted = read(whole["stitch"] / f"panorama/{name}.png")[..., ::-1]
            assert np.median(np.abs(panorama.astype(int) - wanted.ravel())) <= 1
            assert 0.5 < np.nanmedian(distance) < 10 and np.isfinite(distance).mean() > 0.3
        rest, errors = process.communicate()
    assert (process.returncode, rest) == (0, b"") and b"Wrote 8 frames" in errors


def test_raw_frames_give_what_files_do(whole):
    frames = moving_pair(24).transpose(1, 2, 0, 3).tobytes()
    with start(
        RAW_PAIR, "--raw-side-by-side", "-o", "-", "--frames=9:", stdin=subprocess.PIPE
    ) as process:
        data = process.communicate(frames)[0]
    wanted = np.array([read(whole["stereo"] / f"disparity/{i}.pfm") for i in range(9, 24)])
    found = np.frombuffer(data, np.float32).reshape(wanted.shape)
    assert np.array_equal(np.where(np.isnan(found), np.inf, found), wanted)


def test_a_closed_pipe_ends_it_quietly():
    frame = moving_pair(1).tobytes()
    with start(RAW_PAIR, "-o", "-", "--quiet", stdin=subprocess.PIPE) as process:
        process.stdout.close()
        feed(process, frame)
        assert (process.wait(60), process.stderr.read()) == (0, b"")


@pytest.mark.parametrize("frames", [0, 3])
@pytest.mark.parametrize("place", ["out", "out.mkv"])
def test_a_stop_while_waiting_for_input(frames, place, tmp_path):
    data = moving_pair(4).transpose(1, 0, 2, 3).tobytes()
    with start(RAW_PAIR, "-o", tmp_path / place, stdin=subprocess.PIPE) as process:
        feed(process, data[: frames * len(data) // 4 + 100])
        wait_for(lambda: waiting_bytes(process.stdin) == 0, process)
        while frames > 0 and b"progress" not in process.stderr.readline():
            assert process.poll() is None
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM
    assert not list(tmp_path.rglob(".*")) and not list(tmp_path.glob("*.pieces"))
    if frames == 0:
        assert not list(tmp_path.iterdir())
    elif place == "out.mkv":
        assert 1 <= len(decode(tmp_path / place, "gray16le")) <= frames
    else:
        assert (tmp_path / "out/disparity/000000.pfm").exists()


def test_a_stop_while_nobody_reads(jobs):
    with start(jobs["stitch"], "-o", "-") as process:
        wait_for(lambda: waiting_bytes(process.stdout) > 2 * 128 * 64 * 3, process)
        process.terminate()
        assert process.wait(60) == -signal.SIGTERM


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_stop_keeps_whole_frames(number, jobs, whole, out):
    options = {
        "stdin": subprocess.PIPE,
        "preexec_fn": lambda: signal.signal(number, signal.SIG_DFL),
    }
    with start(jobs["stitch"], "-o", out, "--frames=-", **options) as process:
        feed(process, b":\n")
        wait_for((out / "panorama/000002.png").exists, process)
        process.send_signal(number)
        assert process.wait(60) == -number and b"--resume" in process.stderr.read()
    kept = results(out)
    assert kept.items() <= results(whole["stitch"]).items() and len(kept) % 4 == 1 < len(kept)


def test_progress_in_a_log(jobs, out):
    done = succeed(*jobs["stereo"], "-o", out)
    assert re.search(r"^progress: 24/24 frames, [\d.]+ a second, 0:00:00 left$", done.stderr, re.M)
    assert "\r" not in done.stderr and "\033" not in done.stderr and "progress:" not in done.stdout
    quiet = succeed(*jobs["stereo"], "-o", out, "--quiet")
    assert quiet.stdout + quiet.stderr == ""


def test_progress_on_a_terminal(jobs, out):
    screen, terminal = pty.openpty()
    succeed(*jobs["stereo"], "-o", out, stderr=terminal, env=os.environ | {"TERM": "xterm"})
    shown = os.read(screen, 1 << 16).decode()
    os.close(terminal)
    os.close(screen)
    assert re.search(r"\r\[[#.]{30}\] \d+/24 frames", shown) and "progress:" not in shown
