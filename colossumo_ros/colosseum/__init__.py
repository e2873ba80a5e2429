"""The Colosseum testbed: its MQTT protocol, the relay, the node agent and a local rehearsal."""
