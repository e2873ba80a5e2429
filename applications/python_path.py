"""A controller: PATH's constant spacing, run in each car as a controller of your own would be."""

from colossumo_ros.controllers import Path


class PythonPath(Path):
    """Changes nothing in the law."""
