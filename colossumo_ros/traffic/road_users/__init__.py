"""Reads the vehicles and the people on the road, and the way ahead of each."""
