"""Control laws in Python."""
