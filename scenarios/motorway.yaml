# More cars than a lane drop can pass. Those with a radio form platoons, and so more get through.
# For the capacity: colossumo sweep motorway --vary traffic.cars.share=0,0.5,1 --seeds 5
sumo:
  network: motorway.net.xml
  step: 0.1
time: 150
warm_up: 40
sample_rate: 1
packet_log: none
follow: one_lane
detector: {edge: one_lane, position: 100}
traffic:
  cars:
    route: [two_lanes, one_lane]
    lane: any
    per_hour: 4500
    fill: true
    type: car
    share: 0.5
    application: cacc
v2x:
  platoon: {update_frequency: 2}
