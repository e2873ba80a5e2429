"""What goes over MQTT and UDP. Both the relay and the nodes use it."""
