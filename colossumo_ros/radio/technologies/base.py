"""What a radio technology says about itself. A new one overrides only what differs."""

import math
from collections.abc import Iterable
from pathlib import Path
from typing import Any, ClassVar

import numpy as np
from msgspec.structs import replace

from colossumo_ros.core.clock import Clock
from colossumo_ros.core.radio_settings import Airtime, V2XSettings
from colossumo_ros.radio.batch import Stage
from colossumo_ros.radio.models.budget import Budget
from colossumo_ros.radio.models.contention import AnalyticalModel, Contention
from colossumo_ros.radio.models.custom import Custom, load_model
from colossumo_ros.radio.packet.frames import Access

_IDEAL_DELAY = 0.01  # s


class Technology:
    """One value of `v2x.model`, with the settings in force. This base is the ideal channel."""

    # The keys of `v2x` that it reads, beyond the impairments, and those that act only at packet
    # level. A run warns of another technology's key, and puts it back to its default.
    keys: ClassVar[tuple[str, ...]] = ()
    packet_keys: ClassVar[tuple[str, ...]] = ()
    # Its values for keys that are None when left out, and for keys that it does not read.
    defaults: ClassVar[dict[str, Any]] = {}
    # The keys that an application may set for one packet.
    adjustable: ClassVar[tuple[str, ...]] = ()

    def __init__(self, settings: V2XSettings) -> None:
        self.settings = settings

    def stage(self, clock: Clock, parameters: dict[str, Any], seed: int) -> Stage | None:
        """Makes the stage that delays and loses its links, if it does either."""
        return None

    def impairments(self) -> V2XSettings:
        """Returns the settings whose impairments the medium adds to that stage."""
        return self.settings

    def usual_delay(self, clock: Clock) -> float:
        """Returns the `time_delay` of a scenario that gives none, or 0 if it models delays."""
        return 0.0 if self.settings.at_packet_level else min(_IDEAL_DELAY, clock.step_length)

    def horizon(self, tx_power: float | None = None) -> float:
        """Returns the metres beyond which nothing arrives, at this power or the scenario's."""
        return math.inf

    def usual_range(self) -> float:
        """Returns the metres at which half of the packets arrive on an empty channel."""
        return math.inf

    def airtime(self) -> Airtime | None:
        """Returns what a vehicle needs to fit its CAMs to congestion control."""
        return None

    def files(self) -> list[Path]:
        """Lists the recorded files that a run reads."""
        return []

    def check(self) -> None:
        """Raises InputError, before the run, for settings that cannot be used."""

    def warnings(self, parameters: dict[str, Any]) -> Iterable[str]:
        """Yields warnings about the settings, before the run."""
        return ()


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

    def usual_delay(self, clock: Clock) -> float:
        return 0.0

    def check(self) -> None:
        load_model(self.settings.model)


class Standard(Technology):
    """A technology with a link budget: an analytical model, or channel access at packet level.

    One that has no analytical model leaves `level` out of its keys, and has the default "packet".
    """

    keys: ClassVar[tuple[str, ...]] = "tx_power", "level", "propagation"
    packet_keys: ClassVar[tuple[str, ...]] = (
        "shadowing",
        "congestion_control",
        "reactive",
        "adaptive",
    )
    adjustable: ClassVar[tuple[str, ...]] = ("tx_power",)

    def __init__(self, settings: V2XSettings) -> None:
        super().__init__(settings)
        self._models: dict[float, AnalyticalModel] = {}  # by mode

    def budget(self) -> Budget:
        raise NotImplementedError

    def mode(self, size: int, data_rate: float | None) -> float:
        """Returns what sets the SINR that such a packet needs. Each mode has a model of its own."""
        raise NotImplementedError

    def analytical_model(self, mode: float) -> AnalyticalModel:
        raise NotImplementedError

    def model_for(self, size: int = 1, data_rate: float | None = None) -> AnalyticalModel:
        """Returns the analytical model of such a packet, which is made only once."""
        if (mode := self.mode(size, data_rate)) not in self._models:
            self._models[mode] = self.analytical_model(mode)
        return self._models[mode]

    def access(self, beacon_interval: float) -> Access:
        """Makes the channel access. Import its class here, since that loads the compiler."""
        raise NotImplementedError

    def stage(self, clock: Clock, parameters: dict[str, Any], seed: int) -> Stage | None:
        if self.settings.at_packet_level:
            return None
        interval, published = parameters["beacon_interval"], self.settings.as_published
        return Contention(self.model_for, interval, published, seed)

    def horizon(self, tx_power: float | None = None) -> float:
        power = self.settings.tx_power if tx_power is None else tx_power
        if self.settings.at_packet_level:
            return self.budget().horizon_at(power)
        return self.model_for().propagation.reach(power - self.settings.tx_power)

    def usual_range(self) -> float:
        if self.settings.at_packet_level:
            budget = self.budget()
            return round(budget.distance_at(budget.threshold))
        path = self.model_for().propagation
        return float(path.distances[np.argmax(path.clear < 0.5)])
