"""The technologies that model no radio: a disc, and a user's own class."""

from typing import Any, ClassVar

from msgspec.structs import replace

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.radio_settings import V2XSettings
from colossumo_ros.radio.batch import Stage
from colossumo_ros.radio.models.custom import Custom, load_model
from colossumo_ros.radio.technologies.base import Technology


class Disc(Technology):
    """The ideal channel with a range and a delay."""

    defaults: ClassVar = {"communication_range": 35.0, "time_delay": 0.1}

    def __init__(self, settings: V2XSettings) -> None:
        platoon = replace(settings.platoon, leader_range=settings.platoon.leader_range or 50.0)
        super().__init__(replace(settings, platoon=platoon))


class UsersModel(Technology):
    """The Channel that `v2x.model` names."""

    def stage(self, clock: Clock, parameters: dict[str, Any], seed: int) -> Stage:
        return Custom(load_model(self.settings.model), parameters, seed)

    def check(self) -> None:
        load_model(self.settings.model)
