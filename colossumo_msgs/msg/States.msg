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
int32[] lane                       # 0 is the rightmost; -1 while off the road
float64[] lane_position            # m from the start of the lane
float64[] distance                 # m driven
float64[] gap                      # m to the vehicle ahead, bumper to bumper; NaN if none is seen
float64[] relative_speed           # m/s, its speed less ours; NaN if none is seen
