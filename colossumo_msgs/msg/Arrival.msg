# A vehicle, roadside station or server that enters the simulation, and the application that it runs.

string vehicle      # the SUMO id
string name         # its token in topic and node names, as in vehicles/<name>/
string kind         # "platoon", "vehicle", "pedestrian", "roadside" or "server"
string application
string sha256       # the fingerprint of the application's files on the bridge's machine; empty if bundled
string parameters   # a JSON object
string setup        # a JSON object: step length, begin time, seed, radio and sensor settings
