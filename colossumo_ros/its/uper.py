"""Converts between records and the standard's UPER bytes. pycrate does the encoding."""

import importlib
from functools import cache
from importlib.util import find_spec
from typing import Any

from colossumo_ros.core.errors import InputError
from colossumo_ros.its import asn1_values
from colossumo_ros.its.errors import BadFrame, UnknownFrame
from colossumo_ros.its.records import Record

_VERSION = 2
# For each type: its messageID, and pycrate's module.
_STANDARDS = {
    "denm": (1, "ITS_DENM_3"),
    "cam": (2, "ITS_CAM_2"),
    "spatem": (4, "ITS_IS"),
    "mapem": (5, "ITS_IS"),
}
MODULES = sorted({module for _, module in _STANDARDS.values()})


def check_installed(user: str) -> None:
    """Raises InputError without pycrate. `user` names what needs it, for the message."""
    if not find_spec("pycrate_asn1dir"):
        raise InputError(
            f"{user} needs pycrate: pip install pycrate, or this package's extra `its`"
        )


def load() -> None:
    """Imports pycrate's modules now, so that the first message of each type is not held up."""
    if find_spec("pycrate_asn1dir"):
        for message_type in _STANDARDS:
            _definition(message_type)


def encode(message_type: str, record: Record) -> bytes:
    """Makes a message's bytes. Raises BadFrame if the standard has no room for a value."""
    definition = _definition(message_type)
    header = {"protocolVersion": _VERSION, "messageID": _STANDARDS[message_type][0]}
    try:
        body = asn1_values.body_of(record)
        return bytes(definition.to_uper({"header": header | {"stationID": record.station}, **body}))
    except Exception as error:  # pycrate raises many kinds
        raise BadFrame(f"it is no {message_type.upper()}: {error}") from None


def decode(message_type: str, data: bytes) -> Record:
    """Reads a message's bytes. Raises BadFrame, whatever is wrong with them."""
    definition, name = _definition(message_type), message_type.upper()
    if len(data) < 2 or data[1] != _STANDARDS[message_type][0]:
        raise BadFrame(f"it came to the port for a {name}, and is none")
    # Version 1 of a CAM or DENM has other fields, and would decode to wrong values.
    if data[0] != _VERSION and not (data[0] == 1 and message_type in ("spatem", "mapem")):
        raise UnknownFrame(f"it is a {name} of version {data[0]}, not {_VERSION}")
    try:
        definition.from_uper(data)
        return asn1_values.record_of(definition.get_val())
    except Exception as error:
        raise BadFrame(f"it is a broken {name}: {error}") from None


@cache
def _definition(message_type: str) -> Any:
    check_installed("making or reading the bytes of ETSI's messages")
    module = importlib.import_module(f"pycrate_asn1dir.{_STANDARDS[message_type][1]}")
    module.ASN1Obj._SILENT = True  # or it prints a line for each extension that it does not know
    name = message_type.upper()
    return getattr(getattr(module, f"{name}_PDU_Descriptions"), name)
