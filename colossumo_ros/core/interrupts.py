"""Ctrl-C and its like, and the stretches of code that they must not cut short."""

import signal


class _Shield:
    """In a `with` block, a first signal waits for the block's end. For the main thread only."""

    def __init__(self) -> None:
        self._up = self._held = False

    def __enter__(self) -> None:
        self._up = True

    def __exit__(self, *_: object) -> None:
        self._up = False
        if self._held:
            self.interrupt()

    def interrupt(self, *_: object) -> None:
        self._held = self._up and not self._held
        if not self._held:
            raise KeyboardInterrupt


uninterrupted = _Shield()


def interrupt_on_signals() -> None:
    """Makes every polite request to end a KeyboardInterrupt."""
    # A shell starts background jobs with SIGINT ignored, and a supervisor ends them with SIGTERM.
    signal.signal(signal.SIGINT, uninterrupted.interrupt)
    signal.signal(signal.SIGTERM, uninterrupted.interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, uninterrupted.interrupt)
