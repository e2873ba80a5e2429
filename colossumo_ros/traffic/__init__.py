"""All that touches SUMO."""
