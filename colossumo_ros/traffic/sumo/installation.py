"""Finds SUMO's programs, and the files that come with SUMO or with this package."""

import os
from importlib.util import find_spec
from pathlib import Path

from colossumo_ros.code.plugins import bundled_folder
from colossumo_ros.core.errors import InputError

SHIPPED = "sumo://"  # a file in SUMO's own installation
BUNDLED = "bundled://"  # a file beside our scenarios


def sumo_home() -> Path:
    """Returns the pinned SUMO's folder, and ignores SUMO_HOME, which may be another version."""
    spec = find_spec("sumo")
    if spec is None or spec.origin is None:
        raise InputError("SUMO is not installed; run: pip install eclipse-sumo==1.28.0")
    return Path(spec.origin).parent


def sumo_environment() -> dict[str, str]:
    home = sumo_home()
    projections = str(home / "data/proj")
    return dict(os.environ, SUMO_HOME=str(home), PROJ_DATA=projections, PROJ_LIB=projections)


def existing(name: str) -> Path:
    """Returns the path of a file's name, `sumo://` and `bundled://` included, or refuses it."""
    path = Path(name)
    if name.startswith(SHIPPED):
        path = sumo_home() / name.removeprefix(SHIPPED)
    elif name.startswith(BUNDLED):
        path = bundled_folder("scenarios") / name.removeprefix(BUNDLED)
    if not path.is_file():
        raise InputError(f"there is no file {path}")
    return path


def sumo_errors(output: str) -> str:
    """Returns the errors in a SUMO program's output, on one line."""
    errors = output[max(output.find("Error: "), 0) :].replace("Quitting (on error).", "")
    return " ".join(errors.replace("Error: ", "").split())[:1000]
