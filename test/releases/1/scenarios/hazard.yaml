# A car breaks down on a road with one lane, and warns the traffic behind it.
# Compare the metric hardest_braking with --set v2x.message_loss_rate=1.
sumo:
  network: country_road.net.xml
  step: 0.1
time: 120
platoons:
  p:
    size: 1
    speed: 25
    position: 1000
    application: hazard
    leader: {profile: brake, start: 1, deceleration: 3}
traffic:
  cars: {per_hour: 600, application: hazard}
v2x:
  model: range
  communication_range: 400
