"""The step loop, the barrier and the pacing."""
