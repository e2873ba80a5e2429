"""What a run measures of its own driving. Monitors read the road, and never act on it."""
