"""Loads users' code, and fingerprints the files that it uses."""
