# Plexe's string-stability experiment: eight cars behind a leader whose speed swings.
sumo:
  network: freeway.net.xml
time: 60
platoons:
  p:
    size: 8
    speed: 27.78
    controller: path
    leader: {profile: sine, start: 5, frequency: 0.2, amplitude: 2.78}
parameters:
  fallback: false
v2x:
  platoon: {update_frequency: 0}  # beacons alone, as in the original
