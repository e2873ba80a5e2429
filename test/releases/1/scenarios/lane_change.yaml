# A whole platoon moves one lane to the left, each car by itself on the leader's plan.
sumo:
  network: freeway.net.xml
time: 60
platoons:
  p: {size: 5, speed: 25, lane: 0, position: 150}
maneuvers:
  - {time: 15, kind: lane_change, vehicle: p.0, direction: left}
traffic:
  cars: {per_hour: 900}
