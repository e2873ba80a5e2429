# A roadside station sets the order in which two flows merge, at a motorway junction near Berlin.
sumo:
  network: sumo://tools/game/A10KW/osm.net.xml
  step: 0.1
time: 180
sample_rate: 5
follow: "4054057"  # the edge on which they merge
traffic:
  motorway: {route: ["264308375", "264308376"], lane: 1, per_hour: 1100, application: on_ramp_car}
  ramp: {route: ["256366918", "264308376"], per_hour: 600, application: on_ramp_car}
roadside:
  station: {position: {x: 1640, y: 2385}, application: on_ramp_rsu}
parameters:
  merge_headway: 1.6    # s between two cars at the merge
  merge_speed: 20
  request_interval: 1   # s until a car with no answer asks again
  approaches:           # by first edge: the metres from its start to the merge
    "264308375": {length: 377, ramp: false}
    "256366918": {length: 335, ramp: true}
