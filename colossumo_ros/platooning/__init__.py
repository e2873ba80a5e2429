"""Platooning as a library: the `cacc` application, and the pieces of it that can be replaced."""

from colossumo_ros.platooning.cacc import Cacc

__all__ = ["Cacc"]
