"""The packet-level radio: frames that wait, overlap and collide, at microsecond times."""
