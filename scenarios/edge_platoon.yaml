# A platoon whose direct link fails for ten seconds, and whose beacons also go through a server.
# Compare max_gap_error and fallbacks with --set parameters.links=direct, or cellular.
sumo:
  network: freeway.net.xml
time: 30
platoons:
  p:
    size: 6
    speed: 27.78
    application: edge_car
    leader: {profile: sine, start: 0, frequency: 0.2, amplitude: 2.78}
servers:
  edge: {application: edge_server}
parameters:
  links: both
cellular: {}
v2x:
  platoon: {update_frequency: 0}  # beacons alone
  outages:
    - {start: 10, end: 20}
