"""Steers vehicles: carries out commands, and hands cars between drivers and controllers."""
