# More cars than roadworks can pass. Those with a radio form platoons, and so more get through.
# For the capacity: colossumo sweep mixed_traffic --vary traffic.cars.share=0,0.5,1 --seeds 5
sumo:
  network: roadworks.net.xml
  step: 0.1
time: 120
warm_up: 40
sample_rate: 2
follow: works
detector: {edge: works}
traffic:
  cars:
    route: [approach, beyond]
    per_hour: 4000
    type: car
    driver: idm
    share: 0.5
    application: cacc
v2x:
  platoon: {update_frequency: 2}
