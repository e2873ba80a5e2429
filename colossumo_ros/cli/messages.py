"""Lines for the user, on standard error."""

import sys


def say(text: str) -> None:
    # On a terminal, first wipe the progress line.
    erase_line = "\r\x1b[K" if sys.stderr.isatty() else ""
    print(f"{erase_line}colossumo: {text}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")
