# Vehicle commands, in columns of equal length, carried out in order before the next step.
# An unknown name or a value out of range fails the run. A command that SUMO cannot carry out, such
# as a change to a lane that is not there, becomes a command_rejected event and a warning.
#
# name               arguments
# set_cruise_speed   [m/s]
# set_acceleration   [m/s^2]
# release            []
# change_lane        [lane index]
# try_lane_change    [lane index, [id of a platoon mate, ...]]
# set_route          [edge, edge, ...]
# set_safety_checks  [true or false]
# Platoon cars only:
# set_controller     ["driver", "acc", "path", "ploeg", "flatbed", "consensus" or "custom"]
#                    Under "custom", the mode of a controller in Python, the sender steers with
#                    set_acceleration.
# set_spacing        [m or null, headway in s or null]
# set_braking_limit  [m/s^2 that no controller may exceed, or null]
# feed_leader        [speed, acceleration, controller_acceleration, x, y, time]
# feed_front         the same, of the car in front
# A station that has a signal, and no other:
# extend_phase       [s], or [s, phase number] to have it rejected if that phase has ended
# shorten_phase      the same
# request_phase      [phase number, or null to withdraw the request]
# A pedestrian takes only set_cruise_speed and release.

string[] vehicle
string[] name
string[] arguments   # a JSON array
