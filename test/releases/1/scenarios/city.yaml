# Four cars cross Berlin-Adlershof among ordinary traffic, behind a leader that obeys the signals.
# The map ships with SUMO, and is by the OpenStreetMap contributors (ODbL).
sumo:
  network: sumo://tools/game/DRT/osm.net.xml
time: 180
platoons:
  p:
    size: 4
    route: ["153021549", "190083610"]
    leader: {profile: driver}
traffic:
  local: {per_hour: 900}
