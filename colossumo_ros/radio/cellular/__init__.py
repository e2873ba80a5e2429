"""The cellular link: a model of delay, and not of a cell's load."""
