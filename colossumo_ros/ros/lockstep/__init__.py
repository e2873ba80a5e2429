"""The step exchange over topics: both its ends, and its messages."""
