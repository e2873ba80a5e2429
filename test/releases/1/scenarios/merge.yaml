# A platoon catches up with the one ahead, and the two become one.
sumo:
  network: freeway.net.xml
time: 70
platoons:
  p: {size: 3, speed: 25, lane: 0, position: 250}
  q: {size: 3, speed: 25, lane: 0, position: 140}
maneuvers:
  - {time: 5, kind: merge, vehicle: q.0, platoon: p}
traffic:
  cars: {per_hour: 900}
