"""Sweeps: many runs of one scenario, their table and their report."""
