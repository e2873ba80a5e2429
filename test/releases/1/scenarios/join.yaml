# A lone car joins a platoon at the back. With --set maneuvers.0.position=2, in the middle.
sumo:
  network: freeway.net.xml
time: 60
platoons:
  p: {size: 4, speed: 25, lane: 0, position: 200}
  joiner: {size: 1, speed: 25, lane: 1, position: 110}
maneuvers:
  - {time: 2, kind: join, vehicle: joiner.0, platoon: p}
traffic:
  cars: {per_hour: 900}
