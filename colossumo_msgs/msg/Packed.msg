# Internal: a small StepInput or StepOutput, between a run and the hosts that it started itself.
# It may change in any release. Subscribe to the typed topics, which then carry every step.

uint64 run
uint64 step
uint8[] data   # MessagePack
