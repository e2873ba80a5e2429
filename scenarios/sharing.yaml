# At a crossroads between four blocks of houses, half of the cars share what their sensors see.
# Compare awareness_ratio and busy_ratio at other values of traffic.cars.share.
sumo:
  network: crossroads.net.xml
  step: 0.1
buildings: crossroads.poly.xml
time: 120
warm_up: 50
follow: to_east
traffic:
  cars: {per_hour: 1500, share: 0.5, application: sharing}
pedestrians:
  walkers: {per_hour: 240, route: [{x: -30, y: -4}, {x: 4, y: 30}]}
v2x:
  model: 80211p
  level: packet
  propagation: urban
