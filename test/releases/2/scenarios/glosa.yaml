# Green-light optimal speed advisory: a station tells cars when its signal will be green.
# Compare stops and fuel with --set v2x.message_loss_rate=1.
sumo:
  network: crossroads.net.xml
  step: 0.1
time: 300
sample_rate: 5
follow: station
traffic:
  eastbound: {route: [from_west, to_east], per_hour: 300, driver: idm, application: glosa_car}
  westbound: {route: [from_east, to_west], per_hour: 300, driver: idm, application: glosa_car}
roadside:
  station: {position: {x: 9, y: 9}, signal: nearest, application: glosa_rsu}
