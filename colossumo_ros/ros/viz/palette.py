"""What each colour in the picture means."""

from colossumo_ros.ros.viz.markers import WHITE, colour

# Okabe and Ito's colours, which people with colour blindness can tell apart.
PLATOONS = [colour(c) for c in (0x56B4E9, 0xE69F00, 0x009E73, 0xCC79A7, 0x0072B2, 0xD55E00)]
EQUIPPED, UNEQUIPPED, STATION = colour(0xFFFFFF), colour(0xB0A48F), colour(0xF0E442)
PEDESTRIAN, CYCLIST = colour(0xFF5FA2), colour(0xB388FF)
CONTROLLERS = {
    "driver": WHITE,
    "acc": colour(0xFFD600),
    "path": colour(0x00E676),
    "ploeg": colour(0x00E5FF),
    "flatbed": colour(0xE040FB),
}
OTHER_CONTROLLER = colour(0xFF6D00)
DELIVERED, LOST = colour(0x2E9E48), colour(0xFF3B30)
BRAKE_LIGHT = colour(0xFF1010)
