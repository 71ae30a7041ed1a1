"""How far a job has come, as the command shows it: a bar on a terminal, and lines in a log."""

import os
import shutil
import sys
import time

BAR_LENGTH = 30
LINE_SECONDS = 10
ERASE_LINE = "\r\033[K"


def printable(text: str) -> str:
    """File names may hold a terminal's control codes."""
    return "".join(letter if letter.isprintable() or letter == "\n" else "?" for letter in text)


class Progress:
    def __init__(self, quiet: bool) -> None:
        self._quiet = quiet
        self._has_bar = not quiet and sys.stderr.isatty() and os.environ.get("TERM") != "dumb"
        self._start = self._shown_at = time.monotonic()
        self._shown = 0

    def _write(self, text: str) -> None:
        if not self._quiet:
            print((ERASE_LINE if self._has_bar else "") + text, end="", file=sys.stderr, flush=True)

    def note(self, message: str) -> None:
        self._write(f"note: {printable(message)}\n")

    def update(self, done: int, total: int) -> None:
        now = time.monotonic()
        text = f"{done}/{total} frames"
        if done > 0:
            rate = done / (now - self._start)
            minutes, seconds = divmod(round((total - done) / rate), 60)
            text += f", {rate:.{2 if rate < 1 else 1}f} a second"
            text += f", {minutes // 60}:{minutes % 60:02}:{seconds:02} left"
        is_due = self._shown == 0 or done == total or now - self._shown_at >= LINE_SECONDS
        if self._has_bar:
            bar = f"[{'#' * (BAR_LENGTH * done // total):.<{BAR_LENGTH}}] {text}"
            columns = shutil.get_terminal_size().columns - 1  # a wrapped line cannot be redrawn
            self._write(bar if len(bar) <= columns else text[:columns])
        elif done > self._shown and is_due:
            self._write(f"progress: {text}\n")
            self._shown, self._shown_at = done, now

    def end(self) -> None:
        self._write("")
