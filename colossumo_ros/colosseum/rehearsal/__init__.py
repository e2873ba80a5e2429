"""A stand-in for the testbed, on one machine."""
