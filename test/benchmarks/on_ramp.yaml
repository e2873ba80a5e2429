# The bundled `motorway`, with an on-ramp in place of its lane drop.
sumo: {network: on_ramp.net.xml, step: 0.1}
time: 150
warm_up: 40
sample_rate: 1
packet_log: none
detector: {edge: one_lane, position: 100}
traffic:
  cars: {route: [main, one_lane], per_hour: 3600, fill: true, type: car, application: cacc}
  ramp: {route: [ramp, one_lane], per_hour: 900, fill: true, type: car, application: cacc}
v2x:
  platoon: {update_frequency: 2}
