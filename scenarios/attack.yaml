# From 5 s on, p.2 claims to be faster than it is, and p.3 stops believing it and drops back.
# With --set platoons.p.application=cacc, which has no detector, p.3 runs into it.
sumo:
  network: freeway.net.xml
time: 30
platoons:
  p:
    size: 5
    speed: 25
    application: wary_cacc
    leader: {profile: sine, start: 0, frequency: 0.1, amplitude: 1}
attacks:
  liar: {kind: speed_offset, size: 2, vehicles: [p.2], start: 5}
v2x:
  message_loss_rate: 0.1
  loc_noise: 1
  speed_noise: 0.1
