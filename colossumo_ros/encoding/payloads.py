"""Converts between what an application sends and the bytes of a packet.

| Codec     | For                          |
|-----------|------------------------------|
| `bytes`   | Bytes, which go as they are  |
| `msgpack` | A value with bytes inside it |
| `json`    | Any other value              |

The JSON may have `NaN`, `Infinity` and `-Infinity`, as Python writes them. msgspec is several
times quicker than `json`, but writes those three as null and cannot read them. So `json` is used
for the values that hold one, and for no others.
"""

import base64
import json
import re
from typing import Any

import msgspec

from colossumo_ros.core.packets import Codec, Packet, plain_value

_BYTES = (bytes, bytearray, memoryview)
_SCALARS = frozenset({float, int, str, bool, type(None)})
_WORDS = re.compile(b"NaN|-?Infinity")
_PACKED = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")  # how they begin in MessagePack
_pack = msgspec.msgpack.Encoder(enc_hook=plain_value).encode
_encode = msgspec.json.Encoder(enc_hook=plain_value).encode
_decode = msgspec.json.Decoder().decode


def encode_payload(value: Any) -> tuple[bytes, Codec]:
    if isinstance(value, _BYTES):
        return bytes(value), "bytes"
    if type(value) is not dict or not _SCALARS.issuperset(map(type, value.values())):
        plain = msgspec.to_builtins(
            value, builtin_types=_BYTES, enc_hook=plain_value, str_keys=True
        )
        if _holds_bytes(plain):
            return _pack(plain), "msgpack"
    return encode_json(value), "json"


def decode_payload(payload: bytes, codec: Codec, kind: Any = Any) -> Any:
    """Raises msgspec.DecodeError if it is broken, or is not of this kind."""
    if codec == "json":
        return decode_json(payload, kind)
    if codec == "msgpack":
        return msgspec.msgpack.decode(payload, type=kind)
    return payload if kind is Any else msgspec.convert(payload, kind)


def encode_json(value: Any) -> bytes:
    data = _encode(value)
    if b"null" not in data or not _may_hold_non_finite(value):
        return data
    plain = msgspec.to_builtins(value, enc_hook=plain_value, str_keys=True)
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":")).encode()


def decode_json(data: bytes, kind: Any = Any) -> Any:
    """Decodes JSON with NaN and the infinities, which `kind` takes only where it takes None."""
    try:
        return _decode(data) if kind is Any else msgspec.json.decode(data, type=kind)
    except msgspec.DecodeError:
        # msgspec still judges the rest, since `json` lets more pass, such as half a character.
        msgspec.json.decode(as_strict_json(data), type=kind)
        return msgspec.convert(json.loads(data), kind)


def as_strict_json(data: bytes) -> bytes:
    """Puts null for NaN and the infinities. It is only for checking, as it alters strings too."""
    return _WORDS.sub(b"null", data)


def shown_as_json(packet: Packet) -> str:
    """Returns a packet's content for topics and tables, with any bytes in base64."""
    if packet.codec == "json":
        return packet.payload.decode()
    return encode_json(decode_payload(packet.payload, packet.codec)).decode()


def to_text(packet: Packet) -> str:
    """Writes the payload for a transport that carries only text. `from_text` gives it back."""
    return (packet.payload if packet.codec == "json" else base64.b64encode(packet.payload)).decode()


def from_text(text: str, codec: Codec) -> bytes:
    """Raises ValueError if it is not base64 where it should be."""
    return text.encode() if codec == "json" else base64.b64decode(text, validate=True)


def check_payload(payload: bytes, codec: Codec) -> None:
    """Raises ValueError unless a payload from outside is one that an application could send."""
    try:
        encode_json(decode_payload(payload, codec))
    except (msgspec.DecodeError, TypeError, RecursionError) as error:
        raise ValueError(str(error)) from None


def _holds_bytes(plain: Any) -> bool:
    if not isinstance(plain, dict | list | tuple):
        return isinstance(plain, _BYTES)
    items = plain.values() if isinstance(plain, dict) else plain
    if _SCALARS.issuperset(map(type, items)):
        return False
    return any(_holds_bytes(item) for item in items if type(item) not in _SCALARS)


def _may_hold_non_finite(value: Any) -> bool:
    """Searches the value's packed bytes, which is far quicker than walking it in Python."""
    try:
        return bool(_PACKED.search(_pack(value)))
    except OverflowError:  # an integer of over 64 bits
        return True
