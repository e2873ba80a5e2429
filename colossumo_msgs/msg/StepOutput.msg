# A participant's answer to the StepInput with the same step number and time.
# It may speak only for its own vehicles. Anything malformed in it fails the run.

uint64 run              # copied from the input; 0 is taken by any run
uint64 step
Commands commands
Transmissions packets
Listen[] listens
Record[] records
string[] wake_vehicle   # with wake_step: when each vehicle is next due; replaces its last wake-up
uint64[] wake_step      # 0: never
string error            # if not empty, the run fails with this text
bool between_steps      # asks, from now on, for inputs between SUMO's steps too
float64 time            # copied from the input; 0 stands for the end of the step
uint64[] wake_millisecond  # in place of wake_step, counted from the run's begin; 0: never
