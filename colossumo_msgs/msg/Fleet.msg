# Every vehicle on the road at one step, in columns of equal length. Roadside stations are
# included, with no length or width, and so are pedestrians.

float64 time      # s, on SUMO's clock
string[] id       # the SUMO id
string[] name     # its token in topic and frame names; empty in a StepInput
float64[] x       # m, network coordinates of the middle of the front bumper
float64[] y       # m
float64[] yaw     # rad, counter-clockwise from east
float64[] speed   # m/s
float64[] length  # m
float64[] width   # m
