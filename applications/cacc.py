"""Cooperative adaptive cruise control: beacons, a fallback, manoeuvres, and forming platoons."""

from colossumo_ros.platooning import Cacc

__all__ = ["Cacc"]
