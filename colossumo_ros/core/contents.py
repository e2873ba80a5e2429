"""A packet's content as text: JSON, with `NaN`, `Infinity` and `-Infinity` as Python writes them.

msgspec is several times quicker than `json`, but writes those three as null and cannot read them.
So `json` is used for the contents that hold one, and for no others.
"""

import json
import re
from typing import Any

import msgspec

from colossumo_ros.core.packets import plain_value, to_json

_WORDS = re.compile("NaN|-?Infinity")
_PACKED = re.compile(rb"\xcb[\x7f\xff][\xf0-\xff]")  # how they begin in MessagePack
_pack = msgspec.msgpack.Encoder(enc_hook=plain_value).encode
_decode = msgspec.json.Decoder().decode


def encode_content(value: Any) -> str:
    text = to_json(value)
    if "null" not in text or not _may_hold_non_finite(value):
        return text
    plain = msgspec.to_builtins(value, enc_hook=plain_value, str_keys=True)
    return json.dumps(plain, ensure_ascii=False, separators=(",", ":"))


def decode_content(text: str, kind: Any = Any) -> Any:
    """A `kind` takes NaN and the infinities only where it would take None."""
    try:
        return _decode(text) if kind is Any else msgspec.json.decode(text, type=kind)
    except msgspec.DecodeError:
        # msgspec still judges the rest, since `json` lets more pass, such as half a character.
        msgspec.json.decode(as_strict_json(text), type=kind)
        return msgspec.convert(json.loads(text), kind)


def as_strict_json(text: str) -> str:
    """With null for NaN and the infinities. Only for checking: it alters strings too."""
    return _WORDS.sub("null", text)


def _may_hold_non_finite(value: Any) -> bool:
    """Searching the packed bytes is far quicker than walking the value in Python."""
    try:
        return bool(_PACKED.search(_pack(value)))
    except OverflowError:  # an integer of over 64 bits
        return True
