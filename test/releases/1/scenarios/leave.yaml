# A car leaves the middle of a platoon, and the rest close up. Any car may, the leader too.
sumo:
  network: freeway.net.xml
time: 70
platoons:
  p: {size: 5, speed: 25, lane: 0, position: 150}
maneuvers:
  - {time: 10, kind: leave, vehicle: p.2}
traffic:
  cars: {per_hour: 900}
