# Three cars loop through Luxembourg City, behind a leader that changes speed and ignores signals.
# The map is from the LuST scenario by Lara Codecà (MIT licence), and is downloaded once.
sumo:
  network: https://raw.githubusercontent.com/lcodeca/LuSTScenario/5edb7ecb9ad196c39172b6eb95d19ed789f4b1a6/misc/lust.legacy.scenario.osm
  sha256: 933f7080150ecd1535f5b5680cb248ff9860a25e8fa9ad3c1b33df23674ff119
time: 60
platoons:
  p:
    size: 3
    speed: 20
    route:
      - {lon: 6.119002, lat: 49.601353}
      - {lon: 6.120514, lat: 49.602453}
      - {lon: 6.120713, lat: 49.603713}
      - {lon: 6.118536, lat: 49.602801}
    loop: true
    gains: {xi: 2, omega_n: 1}
    leader: {profile: square, start: 0, frequency: 0.05, amplitude: 5}
