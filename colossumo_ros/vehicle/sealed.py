"""The base of each object that an application is handed."""

import difflib
from typing import TYPE_CHECKING

from colossumo_ros.core.errors import suggestion


class Sealed:
    """Refuses a value for any public name but a property, since nothing would ever read it."""

    if not TYPE_CHECKING:  # or mypy would accept every name

        def __setattr__(self, name: str, value: object) -> None:
            cls = type(self)
            member = getattr(cls, name, None)
            if not (name.startswith("_") or (isinstance(member, property) and member.fset)):
                raise AttributeError(_refusal(cls, name))
            super().__setattr__(name, value)


def _refusal(cls: type, name: str) -> str:
    public = [each for each in dir(cls) if not each.startswith("_")]
    if name not in public:
        return f"{cls.__name__} has no attribute '{name}'; {suggestion(name, public)}"
    commands = [each for each in public if each.startswith("set_")]
    close = difflib.get_close_matches(f"set_{name}", commands, n=1)
    return f"{cls.__name__}.{name} cannot be set" + "".join(f"; call {each}()" for each in close)
