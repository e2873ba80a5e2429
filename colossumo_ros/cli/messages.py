"""Lines for the user, on standard error."""

import sys


def say(text: str) -> None:
    # On a terminal, first wipe the progress line.
    print("\r\x1b[K" * sys.stderr.isatty() + f"colossumo: {text}", file=sys.stderr, flush=True)


def warn(text: str) -> None:
    say(f"warning: {text}")
