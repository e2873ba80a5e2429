# Ambulances ask a signal for green, at the cost of the street that crosses theirs.
# Compare the metric ambulance_time, and time_loss, with --set v2x.message_loss_rate=1.
sumo:
  network: crossroads.net.xml
  step: 0.1
time: 600
sample_rate: 5
follow: station
vehicle_types:
  ambulance: {length: 6.5, width: 2.1, height: 2.8, mass: 4000, acceleration: 2, fuel: diesel}
traffic:
  ambulance: {route: [from_west, to_east], per_hour: 30, type: ambulance, application: priority_car}
  eastbound: {route: [from_west, to_east], per_hour: 300}
  northbound: {route: [from_south, to_north], per_hour: 450}
  southbound: {route: [from_north, to_south], per_hour: 450}
pedestrians:
  walkers: {per_hour: 120, route: [{x: -30, y: -4}, {x: 4, y: 30}]}
roadside:
  station: {position: {x: 9, y: 9}, signal: nearest, application: priority_rsu}
