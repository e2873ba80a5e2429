# From the bridge to one participant, on each step at which one of its vehicles is due: on its
# arrival, its departure, its wake-up, or a packet that it listens for.
# The bridge does not go on until it has the StepOutput with the same step number.
#
# Step 0 is the handshake. It is empty, and repeated until it is answered.

uint64 run            # tells this run from any other that uses the same topics
uint64 step
float64 time          # s, on SUMO's clock
Arrival[] arrivals
string[] departures
States states         # of the vehicles that are due, but not of those that depart
Packets packets       # delivered to them at this step
Fleet fleet           # for modelling sensors; applications must not learn of others from it
bool last             # the run is over: answer, then exit
States last_states    # of the vehicles that depart
Transmissions sent    # for each row of `packets`: the columns after `content`, as it was sent
bool reset            # the run is over, and another's handshake follows: forget this one
float64[] walls       # of the buildings, for sensors: x0, y0, x1, y1 each. Only in a participant's first step
