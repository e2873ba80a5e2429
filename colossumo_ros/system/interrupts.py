"""Ctrl-C and its like, and the stretches of code that they must not cut short."""

import signal
import threading


class _Shield(threading.local):
    """In a `with` block of the main thread, a first signal waits for the outermost block's end."""

    _depth = 0
    _held = False
    has_interrupted = False

    def __enter__(self) -> None:
        self._depth += 1

    def __exit__(self, *_: object) -> None:
        self._depth -= 1
        if self._held and not self._depth:
            self.interrupt()

    def lower(self) -> None:
        """Ends every block, in a fork that was made inside one and so would never leave it."""
        self._depth, self._held = 0, False

    def interrupt(self, *_: object) -> None:
        self._held = self._depth > 0 and not self._held
        if not self._held:
            self.has_interrupted = True
            raise KeyboardInterrupt


uninterrupted = _Shield()


def interrupt_on_signals() -> None:
    """Makes every polite request to end a KeyboardInterrupt."""
    uninterrupted.has_interrupted = False
    # A shell starts background jobs with SIGINT ignored, and a supervisor ends them with SIGTERM.
    signal.signal(signal.SIGINT, uninterrupted.interrupt)
    signal.signal(signal.SIGTERM, uninterrupted.interrupt)
    if signal.getsignal(signal.SIGHUP) != signal.SIG_IGN:
        signal.signal(signal.SIGHUP, uninterrupted.interrupt)
    # ./colossumo blocks it while Python starts, when it would give a traceback.
    signal.pthread_sigmask(signal.SIG_UNBLOCK, [signal.SIGINT])
