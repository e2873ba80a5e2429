"""Runs a rehearsal's agents as forks, since starting Python for each would make them late."""

import contextlib
import multiprocessing
import os
import sys
from collections.abc import Callable
from multiprocessing.connection import Connection

from colossumo_ros.core.errors import InputError, RunError
from colossumo_ros.system.processes import Fork, end_children, how_it_ended

# Loads the user's code, and returns a function that serves as a given node until interrupted.
LoadAgent = Callable[[], Callable[[int], int]]

MOST_AGENTS = 128  # each is a process
_SPARES = 2  # loaded beforehand, for an application that is slow to import
_LOAD_SECONDS = 120.0


class _Agent(Fork):
    """A fork of this process, which has none of the user's code: each agent loads its own."""

    def __init__(self, load: LoadAgent) -> None:
        self.pipe, theirs = multiprocessing.Pipe()
        with theirs:
            super().__init__(_work, load, theirs)


class AgentPool:
    def __init__(self, load: LoadAgent) -> None:
        self._load = load
        self._spares: list[_Agent] = []
        self._agents: dict[int, _Agent] = {}

    def __contains__(self, node: int) -> bool:
        return node in self._agents

    def check_code(self) -> None:
        """Raises InputError for what no agent could load."""
        self.renew_spares()
        pipe = self._spares[0].pipe
        try:
            refusal = pipe.recv() if pipe.poll(_LOAD_SECONDS) else "loading takes too long"
        except EOFError:
            refusal = "an agent ended as it loaded the applications"
        if refusal:
            raise InputError(refusal)

    def renew_spares(self) -> None:
        """Replaces the spare agents for a new run, before which the user may have edited code."""
        end_children(self._spares)
        self._spares = [_Agent(self._load) for _ in range(_SPARES)]

    def start(self, node: int) -> None:
        if len(self._agents) >= MOST_AGENTS:
            raise RunError(f"a rehearsal runs {MOST_AGENTS} agents at most; give fewer --nodes")
        self._spares.append(_Agent(self._load))
        self._agents[node] = agent = self._spares.pop(0)
        with contextlib.suppress(OSError):  # `fate` reports an agent that has ended
            agent.pipe.send(node)

    @property
    def spares_loaded(self) -> bool:
        return all(spare.pipe.poll() for spare in self._spares)

    def fate(self, node: int) -> str | None:
        """Says how a node's agent ended, or returns None if it is still running."""
        agent = self._agents[node]
        if fate := how_it_ended(agent):
            with contextlib.suppress(EOFError, OSError):
                if refusal := agent.pipe.recv():
                    return f"could not start: {refusal}"
        return fate

    def close(self) -> None:
        end_children([*self._agents.values(), *self._spares])


def _work(load: LoadAgent, pipe: Connection) -> None:
    os.dup2(2, 1)  # the parent's output may be a pipe that nobody reads, where a print would hang
    if random := sys.modules.get("numpy.random"):
        random.seed()  # or every agent would draw the same numbers
    try:
        serve = load()
        pipe.send("")
        sys.exit(serve(pipe.recv()))
    except InputError as error:
        pipe.send(str(error))
    except KeyboardInterrupt:
        pass
