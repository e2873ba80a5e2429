"""Runs SUMO: its files, its process, and the typed calls to it and to Plexe's model."""
