# A platoon that has only ETSI's standard CAMs, behind a leader whose speed swings.
# Compare max_gap_error and min_gap with --set platoons.p.application=cacc, which has beacons.
sumo:
  network: freeway.net.xml
time: 60
platoons:
  p:
    size: 8
    speed: 27.78
    controller: path
    application: cam_platoon
    leader: {profile: sine, start: 5, frequency: 0.2, amplitude: 2.78}
parameters:
  fallback: false
v2x:
  platoon: {update_frequency: 0}
