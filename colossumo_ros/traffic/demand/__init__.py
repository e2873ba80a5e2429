"""Puts platoons, flows and pedestrians on the road."""
