"""Markers for rviz2."""
