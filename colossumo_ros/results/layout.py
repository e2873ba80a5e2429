"""The published form of a results folder: its tables' columns, and the order of its figures.

Users' scripts may count on these orders. A new figure needs no entry, and goes after the others.
Once it has one, folders that are older than it read it as not measured.
"""

from colossumo_ros.core.state import Age, Trip

FORMAT = 1
BUILTIN = "colossumo"  # the `source` of the product's own events
# These tables grow as the run goes.
LOGS = {
    "vehicles": "time,vehicle,x,y,speed,acceleration,gap,controller,yaw,edge,lane,"
    "relative_speed,gap_error,leader_age,front_age",
    "packets": "sent,sender,receiver,type,received,fate,on_air",
    "events": "time,vehicle,event,details,source",
    "trips": ",".join(Trip.__struct_fields__),
    "equipment": "vehicle,radio,length,width,height",
    "radios": "time,vehicle,on",
    "signals": "time,signal,state",
    "pedestrians": "time,pedestrian,x,y,speed,yaw,edge",
    "ages": ",".join(Age.__struct_fields__),
}
RARE_LOGS = {"lies": "sent,sender,type,attack", "flags": "sent,sender,receiver,type,time"}
# These are written as the run ends, and the last three only at packet level.
TOTALS = {
    "delivery": "distance,attempted,received",
    "groups": "group,kind,vehicles,pedestrians,hard_brakings,fallbacks,junction_splits,unserved,"
    "throughput,entry_delay,travel_time,time_loss,stops,fuel_per_100km,mean_age,fuel,co2,min_gap,"
    "min_time_to_collision,max_gap_error,amplitude_ratio,string_gain,collisions,"
    "background_collisions,forced_stops,excess_brakings,teleports,red_crossings,route_departures,"
    "stalls,separations,packets_sent,packets_on_air,delivery_ratio,air_delivery_ratio,delay_p50,"
    "delay_p99,maneuvers_completed,maneuvers_aborted",
    "messages": "type,sent,on_air,links,delivered,delivery_ratio,air_delivery_ratio,delay_p50,"
    "delay_p99,mean_age,peak_age,max_age,gap_p50,gap_p99",
    "detection": "attack,kind,application,received,flagged,false_alarms,precision,recall",
    "awareness": "distance,present,known,seen",
    "load": "time,radios,busy_ratio,highest",
    "fates": "distance,fate,links",
    "waits": "kind,seconds,count",
}
COLUMNS = {table: header.split(",") for table, header in (LOGS | RARE_LOGS | TOTALS).items()}
COLUMNS["packets"].append("via")  # The file has it only in a run with a cellular link.
_SUMMARY = """
    status error repeatable simulated_time vehicles collisions teleports red_crossings min_gap
    max_gap_error min_time_to_collision amplitude_ratio hard_brakings travel_time time_loss
    throughput packets_sent delivery_ratio delay_p50 delay_p99 fallbacks real_time_factor overruns
    colosseum trajectory_sha256 formations metrics warnings background_collisions forced_stops
    excess_brakings route_departures stalls separations stops fuel co2 fuel_per_100km busy_ratio
    access_delay_p99 reception_gap_p99 min_post_encroachment_time pedestrians junction_splits
    unserved entry_delay mean_age string_gain string_gains packets_on_air air_delivery_ratio limits
    busy_ratio_swing maneuvers_completed maneuvers_aborted cellular_packets_sent
    cellular_delivery_ratio cellular_delay_p50 cellular_delay_p99
    awareness_ratio detection_precision detection_recall
"""
# Reports and comparison.csv begin with safety, and go on to traffic and the radio.
_REPORT = """
    min_gap min_time_to_collision min_post_encroachment_time max_gap_error amplitude_ratio
    string_gain collisions hard_brakings fallbacks travel_time time_loss throughput unserved
    entry_delay stops fuel_per_100km fuel co2 vehicles pedestrians teleports red_crossings
    background_collisions forced_stops excess_brakings route_departures stalls separations
    junction_splits packets_sent packets_on_air delivery_ratio air_delivery_ratio mean_age delay_p50
    delay_p99 busy_ratio busy_ratio_swing access_delay_p99 reception_gap_p99 cellular_packets_sent
    cellular_delivery_ratio cellular_delay_p50 cellular_delay_p99 simulated_time
"""
SUMMARY_ORDER, REPORT_ORDER = _SUMMARY.split(), _REPORT.split()
