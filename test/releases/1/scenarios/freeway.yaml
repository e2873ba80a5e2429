# Four cars at a constant speed on a straight motorway.
sumo:
  network: freeway.net.xml
time: 60
platoons:
  p:
    size: 4
    speed: 27.78
