"""Starts a program so that Ctrl-C, or a library that is missing, ends it with one line.

That holds only once `start` is running, so this module imports as little as it can.
"""

import importlib
import os
import sys
from collections.abc import Sequence

from colossumo_ros.system.garbage import collect_rarely
from colossumo_ros.system.interrupts import interrupt_on_signals, uninterrupted


def main(arguments: Sequence[str] | None = None) -> int:
    """The colossumo command."""
    return start("colossumo_ros.cli.commands", sys.argv[1:] if arguments is None else arguments)


def start_node(module: str, *arguments: object) -> int:
    """As `start`, for a program that is nothing without the ROS graph."""
    return start(module, *arguments, needs_graph=True)


def start(module: str, *arguments: object, needs_graph: bool = False) -> int:
    """Imports the module, and returns the exit status that its `main` gives."""
    try:
        interrupt_on_signals()
        collect_rarely()
        # By default each of NumPy's idle threads spins for a tenth of a second before it sleeps.
        os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
        with uninterrupted:
            missing = _missing_for_graph() if needs_graph else None
            program = None if missing else importlib.import_module(module)
        if program is None:
            print(f"colossumo: {missing}; for the mend, run: colossumo doctor", file=sys.stderr)
            return 2
        return int(program.main(*arguments))
    except KeyboardInterrupt:
        pass
    except Exception as error:
        # Compiled libraries, and classes being defined, turn an interrupt into another error.
        if not uninterrupted.has_interrupted:
            if not isinstance(error, ImportError):
                raise
            print(f"colossumo: {error}; for the mend, run: colossumo doctor", file=sys.stderr)
            return 1
    print("colossumo: interrupted", file=sys.stderr)
    return 130


def _missing_for_graph() -> str | None:
    from colossumo_ros.ros.availability import missing_for_graph

    return missing_for_graph()
