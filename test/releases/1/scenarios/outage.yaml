# Ten seconds of radio silence, behind a leader that goes from 25 to 15 m/s and back every 10 s.
# With --set parameters.fallback=false the platoon crashes.
sumo:
  network: freeway.net.xml
time: 100
platoons:
  p:
    size: 8
    speed: 20
    leader: {profile: square, start: 0, frequency: 0.05, amplitude: 5}
v2x:
  outages:
    - {start: 28, end: 38}
