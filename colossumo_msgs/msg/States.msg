# What vehicles know of themselves, in columns of equal length.

string[] vehicle                   # the SUMO id
float64[] x                        # m, network coordinates of the middle of the front bumper
float64[] y                        # m
float64[] yaw                      # rad, counter-clockwise from east
float64[] speed                    # m/s
float64[] acceleration             # m/s^2
float64[] controller_acceleration  # m/s^2, commanded, before the engine's lag
float64[] length                   # m
string[] edge                      # empty while off the road, as during a teleport
int32[] lane                       # 0 is the outermost; -1 while off the road
float64[] lane_position            # m from the start of the lane
float64[] distance                 # m driven
float64[] gap                      # m to the vehicle ahead, bumper to bumper; NaN if none is seen
float64[] relative_speed           # m/s, its speed less ours; NaN if none is seen
float64[] speed_limit              # m/s on its lane; NaN while off the road
int32[] left_lane                  # the lane on that side; -1 if there is none that a car may use
int32[] right_lane
# For platoon cars, in m from the front bumper. NaN beyond 1 km, and for other vehicles.
float64[] lane_end                 # to where its route needs another lane
float64[] route_end
float64[] give_way                 # to a near stop line that is not free to cross now
bool[] overridden                  # whether cmd_vel sets its speed, whatever it is commanded
string[] next_edges                # soon on its route, with spaces between; only in platooning flows
string[] route                     # its edges from this one on, with spaces between; of a loop, one lap
# The next traffic light on its route, within 1 km.
string[] light_signal              # the signal's id; empty if there is none
int32[] light_link                 # which of that signal's lights is this vehicle's
float64[] light_distance           # m from the front bumper to the stop line
string[] light_color               # "green", "yellow", "red" or "off"; empty beyond 100 m
# For a station that has a signal, a JSON object: id, phase, state, elapsed, remaining, fixed_time,
# requested, phases, approaches, kind, most_remaining, following, until and usual, as in
# core/signals.py. Empty for all others.
string[] signal
float64[] keep_clear               # as give_way: to a junction that a queue would leave it standing in
float64[] stop_light               # as give_way: to a yellow or red light that it can still stop for
