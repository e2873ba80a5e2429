# Three 40 t trucks at 80 km/h, 13 m apart, and a lone one to compare their fuel with in trips.csv.
sumo:
  network: freeway.net.xml
time: 60
vehicle_types:
  worn: {base: truck, deceleration: 5}
  weak: {base: truck, deceleration: 4}
platoons:
  p:
    type: truck
    size: 3
    speed: 22.22
    spacing: 13
    position: 400
    cars:
      1: {type: worn}
      2: {type: weak}
  lone: {type: truck, size: 1, speed: 22.22, position: 2000}
