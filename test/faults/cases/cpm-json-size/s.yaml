# Twelve cars share what they see.
sumo: {network: "bundled://freeway.net.xml", step: 0.1}
time: 2
packet_log: content
platoons:
  p: {size: 4, copies: 3, speed: 25, controller: acc, headway: 0.6, application: app.py}
v2x: {model: 80211p, level: packet}
