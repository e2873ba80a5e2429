# The second half of a platoon drops back, and goes on under a leader of its own.
sumo:
  network: freeway.net.xml
time: 60
platoons:
  p: {size: 6, speed: 25, lane: 0, position: 150}
maneuvers:
  - {time: 10, kind: split, vehicle: p.3}
traffic:
  cars: {per_hour: 900}
