# A participant's answer to the StepInput with the same step number.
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
