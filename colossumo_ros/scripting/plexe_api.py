"""Plexe's own Python API, which is optional: whether it is here, and what to say if it is not."""

import os
import shlex
import sys
from importlib import import_module
from importlib.util import find_spec
from pathlib import Path
from typing import Any, Literal, NoReturn

from colossumo_ros.core.errors import InputError
from colossumo_ros.traffic.sumo.installation import sumo_environment

# The same as the `plexe` extra in setup.py.
URL = "git+https://github.com/michele-segata/plexe-pyapi@b30d835bb32646c89f78d046a100a96faee344fe"


def installed_plexe() -> Literal["right", "wrong", "none"]:
    """Says which `plexe` is installed, without importing it.

    The wrong one is a machine-learning package that has the same name.
    """
    spec = find_spec("plexe")
    if spec is None or spec.origin is None:  # a mere folder named plexe has no origin
        return "none"
    return "right" if Path(spec.origin).with_name("plexe_imp").is_dir() else "wrong"


def plexe_advice() -> str | None:
    """Says what is amiss and how to mend it, or returns None if the right package is installed."""
    # By this interpreter's path, because a checkout's environment is not on the user's PATH.
    pip = f"{shlex.quote(sys.executable)} -m pip"
    return {
        "right": None,
        "none": f"Plexe's Python API is not installed; run:\n  {pip} install {URL}",
        "wrong": "the installed package `plexe` is not Plexe's Python API, but another of the "
        f"same name; run:\n  {pip} uninstall --yes plexe && {pip} install {URL}",
    }[installed_plexe()]


class PlexeMissing(InputError, ImportError):
    """Plexe's API was needed. It is an ImportError too, for a script that can do without."""


class PlexeImport:
    """Inside `with`, users' code can import the right `plexe`, or else is given the advice."""

    def __init__(self) -> None:
        self._advice = plexe_advice()
        os.environ.update(sumo_environment())  # without SUMO_HOME, importing it exits

    def __enter__(self) -> None:
        if self._advice:
            sys.meta_path.insert(0, self)

    def __exit__(self, *_: object) -> None:
        if self._advice:
            sys.meta_path.remove(self)

    def find_spec(self, name: str, path: Any = None, target: Any = None) -> None:
        if name == "plexe":
            raise PlexeMissing(self._advice)

    def api(self) -> Any:
        """Returns the object that a Scenario is handed as `plexe`. SUMO must be running."""
        return _Absent(self._advice) if self._advice else import_module("plexe").Plexe()


class _Absent:
    def __init__(self, advice: str) -> None:
        self._advice = advice

    def __getattr__(self, name: str) -> NoReturn:
        raise AttributeError(name) if name.startswith("_") else PlexeMissing(self._advice)
