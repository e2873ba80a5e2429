"""Tells ColosSUMO's Application classes from ours."""

from abc import ABC
from typing import Any

from colossumo_ros.code.plugins import load_class
from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import EXTERNAL
from colossumo_ros.scripting.plexe_api import PlexeImport, PlexeMissing
from colossumo_ros.vehicle import application


class Application(ABC):  # noqa: B024 - it only sorts classes
    """Matches both kinds. ColosSUMO's is known by its methods, as its base is in a user's file."""

    @classmethod
    def __subclasshook__(cls, other: type) -> bool:
        theirs = hasattr(other, "start_application") and hasattr(other, "stop_application")
        return theirs or issubclass(other, application.Application)


def load_either(name: str) -> Any:
    try:
        with PlexeImport():
            return load_class(name, Application)
    except PlexeMissing as error:
        raise InputError(f"the application uses Plexe, but {error}") from None


def is_ours(name: str) -> bool:
    return name == EXTERNAL or issubclass(load_either(name), application.Application)
