"""Writes the folder that a user copies to the nodes of a reservation."""
