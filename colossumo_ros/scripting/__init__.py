"""Runs a scenario's `script`, a class with ColosSUMO's Scenario interface."""
