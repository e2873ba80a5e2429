"""The scenario, the step loop, the barrier and the pacing."""
