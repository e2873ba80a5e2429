"""The bridge node, in the simulation's process: topics, services and parameters."""
