# Plexe's emergency-braking experiment: eight cars behind a leader that stops at 8 m/s^2.
sumo:
  network: freeway.net.xml
time: 20
platoons:
  p:
    size: 8
    speed: 27.78
    controller: path
    leader: {profile: brake, start: 5, deceleration: 8}
parameters:
  fallback: false
v2x:
  platoon: {update_frequency: 0}  # beacons alone, as in the original
