# Nothing publishes this. It stays so that a program which imports it still runs.

uint64 run
uint64 step
uint8[] data
