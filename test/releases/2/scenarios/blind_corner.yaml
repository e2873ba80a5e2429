# A house hides cyclists, who never give way, from the cars. A station that sees both warns the car.
# Compare collisions and post-encroachment time with --set v2x.message_loss_rate=1.
sumo:
  network: blind_corner.net.xml
  step: 0.1
buildings: blind_corner.poly.xml
time: 300
follow: station
traffic:
  cars: {route: [from_west, to_east], per_hour: 400, application: blind_corner_car}
  cyclists: {route: [from_south, to_north], per_hour: 300, type: bicycle}
roadside:
  station: {position: {x: 3, y: 3}, application: blind_corner_rsu}
