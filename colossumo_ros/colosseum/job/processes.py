"""Starts a node's programs, each with its log, and waits while they work."""

import os
import subprocess
import time
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path

from colossumo_ros.colosseum.job.layout import STOP, Kit
from colossumo_ros.core.errors import RunError
from colossumo_ros.system.processes import Child, end_children, how_it_ended, start_child

_POLL = 0.05


class Stopped(Exception):
    """stop.sh has been called."""


class Processes:
    def __init__(self, kit: Kit, logs: Path) -> None:
        self.logs = logs
        self.on_poll: Callable[[], None] = lambda: None
        self._kit = kit
        self._children: dict[str, Child] = {}
        self._needed: list[str] = []

    def start(
        self,
        name: str,
        command: Sequence[str],
        needed: bool = False,
        environment: Mapping[str, str] | None = None,
    ) -> Child:
        """Starts a program. If one that is `needed` ends, `wait` raises RunError."""
        with (self.logs / f"{name}.log").open("ab") as log:
            self._children[name] = start_child(
                command,
                stdout=log,
                stderr=subprocess.STDOUT,
                cwd=self._kit.working_folder,
                env={**os.environ, **(environment or {})},
            )
        if needed:
            self._needed.append(name)
        return self._children[name]

    def wait(self, done: Callable[[], object], seconds: float, stoppable: bool = True) -> bool:
        """Waits until `done()`, and returns False if the time runs out first.

        Raises Stopped after stop.sh, unless it is not `stoppable`.
        """
        deadline = time.monotonic() + seconds
        while True:
            self.on_poll()
            if done():
                return True
            if stoppable and STOP.exists():
                raise Stopped
            for name in self._needed:
                if self._children[name].poll() is not None:
                    raise self.failure(name)
            if time.monotonic() > deadline:
                return False
            time.sleep(_POLL)

    def failure(self, name: str, title: str = "") -> RunError:
        """Returns an error that says how a program ended, with the last line of its log."""
        lines = (self.logs / f"{name}.log").read_text(errors="replace").strip().splitlines()
        fate = how_it_ended(self._children[name]) or "took too long"
        return RunError(
            f"{title or 'the ' + name} {fate}; {name}.log ends: {''.join(lines[-1:])[:500]}"
        )

    def end(self) -> None:
        self.on_poll, self._needed = lambda: None, []
        end_children(list(self._children.values()))
