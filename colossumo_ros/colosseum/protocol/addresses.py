"""The address of a node's radio interface, written 10.0.0.7 or 10.0.0.7:10000."""

import ipaddress

RADIO_PORT = 10000  # the one that ColosSUMO's applications use
EVERY_INTERFACE = "0.0.0.0"

Address = tuple[str, int]


def parse_address(text: str) -> Address:
    """Returns the host and the port, or raises ValueError.

    Host names are refused, because looking one up would hold up a packet.
    """
    host, colon, port = text.partition(":")
    try:
        number = int(port) if colon else RADIO_PORT
        if 0 <= number <= 65535:
            return str(ipaddress.IPv4Address(host)), number
    except ValueError:
        pass
    raise ValueError(f"{text[:60]!r} is not an IPv4 address, such as 10.0.0.7 or 10.0.0.7:10000")


def radio_address(listening: str, listed: str | None) -> str | None:
    """Returns where others reach an agent that is `listening` at this address.

    If it listens on every interface, that is the address `listed` in the nodes file, if any.
    """
    host, port = parse_address(listening)
    if host != EVERY_INTERFACE:
        return listening
    return listed if listed is None or ":" in listed else f"{listed}:{port}"
