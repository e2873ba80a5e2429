"""What runs beside SUMO, and serves the testbed's nodes through the broker."""
