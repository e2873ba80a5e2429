"""Lines for the user, on standard error."""

import sys
import time

_WIPE = "\r\x1b[K"  # a terminal's line


def say(text: str) -> None:
    wipe_progress()
    print(f"colossumo: {text}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")


def wipe_progress() -> None:
    if sys.stderr.isatty():
        print(_WIPE, end="", file=sys.stderr, flush=True)


class ProgressLine:
    """One line that is redrawn on a terminal, and a line every five seconds in a log."""

    def __init__(self) -> None:
        self._next = 0.0

    @property
    def due(self) -> bool:
        return time.monotonic() >= self._next

    def show(self, line: str) -> None:
        terminal = sys.stderr.isatty()
        self._next = time.monotonic() + (0.1 if terminal else 5)
        sys.stderr.write(f"{_WIPE}{line}" if terminal else f"{line}\n")
        sys.stderr.flush()
