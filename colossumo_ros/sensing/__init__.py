"""Works out what a sensor sees, and which walls stand in the way."""
