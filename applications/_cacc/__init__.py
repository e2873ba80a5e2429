"""The parts of the `cacc` application."""
