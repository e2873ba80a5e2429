# p.0 swerves late round a standing car, which it hides from p.1 but tells it of.
# With --set v2x.message_loss_rate=1, p.1 sees the standing car too late.
sumo:
  network: freeway.net.xml
time: 25
follow: standing.0
platoons:
  p: {size: 2, speed: 25, position: 100, controller: acc, headway: 1, application: perception}
  standing: {size: 1, speed: 0, position: 450, application: awareness}
sensor:
  range: 120
v2x:
  model: range
  communication_range: 300
