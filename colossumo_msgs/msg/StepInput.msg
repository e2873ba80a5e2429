# From the bridge to one participant, whenever one of its vehicles is due: on its arrival, its
# departure, its wake-up, or a packet that it listens for. That is only at the end of a step, unless
# the participant has asked for `between_steps`. Then it may be at any millisecond.
# The bridge does not go on until it has the StepOutput with the same step number and time.
#
# Step 0 is the handshake. It is empty, and repeated until it is answered.

uint64 run            # tells this run from any other that uses the same topics
uint64 step           # the latest that SUMO has made; `states` and `fleet` are of its end
float64 time          # s, on SUMO's clock
Arrival[] arrivals
string[] departures
States states         # of the vehicles that are due, but not of those that depart
Packets packets       # delivered to them now
Fleet fleet           # for modelling sensors; applications must not learn of others from it
bool last             # the run is over: answer, then exit
States last_states    # of the vehicles that depart
Transmissions sent    # for each row of `packets`: the columns after `content`, as it was sent
bool reset            # the run is over, and another's handshake follows: forget this one
float64[] walls       # of the buildings, for sensors: x0, y0, x1, y1 each. Only in a participant's first step
float64[] busy_ratios  # for each row of `states`, at packet level; otherwise empty
float64[] rssi        # dBm, for each row of `packets`; empty if the channel has none
float64[] sinr        # dB, likewise
