"""Runs, sweeps and stepping from Python. `colossumo_ros` itself has their names."""
