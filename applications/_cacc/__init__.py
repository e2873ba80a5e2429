"""The parts of the `cacc` application. Like it, they use the public API alone."""
