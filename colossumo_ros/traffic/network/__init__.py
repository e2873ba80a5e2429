"""Reads what stays in place: roads, lanes, signals and buildings."""
