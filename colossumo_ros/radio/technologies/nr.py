"""NR's sidelink, mode 2. It exists only at packet level."""

import math
from typing import Any, ClassVar

import numpy as np

from colossumo_ros.core.radio_settings import Airtime, V2XSettings
from colossumo_ros.radio.layout import Floats
from colossumo_ros.radio.models.budget import Budget, winner_b1
from colossumo_ros.radio.models.numerology import SCHEMES, SPACINGS, SUBCHANNEL
from colossumo_ros.radio.packet.frames import Access
from colossumo_ros.radio.technologies.base import Standard
from colossumo_ros.radio.technologies.cv2x import METER, block_errors

_NOISE = -174 + 9  # dBm in a hertz, with the receiver's noise figure
_RESERVED_FROM = -110.0  # dBm in 15 kHz
# LTE's usual error curve loses every packet up to 0 dB, and half of them at this SINR. That is
# about 3 dB above Shannon's limit for its packet. NR gets the same curve at the same distance from
# its own limit, so that a comparison of the two does not merely compare their tables.
_HALF_ON_LTE, _ABOVE_SHANNON = 16 / 3, 3.0  # dB


class Nr(Standard):
    keys = (
        *("tx_power", "propagation", "bandwidth", "subcarrier_spacing", "mcs", "transmissions"),
        *("sinr_threshold", "keep_probability", "reevaluation"),
    )
    defaults: ClassVar[dict[str, Any]] = {"level": "packet"}

    def __init__(self, settings: V2XSettings) -> None:
        super().__init__(settings)
        self._spacing, self._mcs = SPACINGS[settings.subcarrier_spacing], SCHEMES[settings.mcs]
        self._blocks = self._spacing.blocks[settings.bandwidth]
        self._subchannels = self._blocks // SUBCHANNEL
        self._hertz = SUBCHANNEL * 12 * settings.subcarrier_spacing * 1000  # of a subchannel
        self._noise = _NOISE + 10 * math.log10(self._hertz)
        shannon = 10 * math.log10(2**self._mcs.efficiency - 1)
        given = settings.sinr_threshold
        self._needed = shannon + _ABOVE_SHANNON if given is None else given  # by half the packets
        # The dBm at which half of the narrowest packets arrive on an empty channel.
        self._half = self._noise + self._needed - 10 * math.log10(settings.transmissions)

    def budget(self) -> Budget:
        weakest = self._half - (_HALF_ON_LTE if self.settings.sinr_threshold is None else 0)
        winner = winner_b1(height=0.5, frequency=5.9)
        return Budget(self.settings, weakest, self._noise, self._errors, winner)

    def usual_range(self) -> float:
        return round(self.budget().distance_at(self._half))

    def airtime(self) -> Airtime:
        # This is for one subchannel, the least.
        return Airtime(self.settings.transmissions * self._spacing.slot / self._subchannels)

    def access(self, beacon_interval: float) -> Access:
        from colossumo_ros.radio.packet.sidelink import Pool, Sidelink

        settings, spacing = self.settings, self._spacing
        blocks = range(1, self._subchannels * SUBCHANNEL + 1)
        reserved_from = _RESERVED_FROM + 10 * math.log10(self._hertz / 15_000)
        period = min(max(round(beacon_interval * 1000), 1), 1000)
        # All radios have one period, so only a repeat can be announced after a resource is chosen.
        reevaluates = settings.reevaluation and settings.transmissions > 1
        pool = Pool(
            subchannels=self._subchannels,
            channel_width=self._blocks / SUBCHANNEL,
            holds=[self._mcs.holds(count, spacing.pilots) for count in blocks],
            period=period if period < 100 else period // 100 * 100,
            keep=settings.keep_probability,
            noise=self._noise,
            threshold=min(self.budget().threshold, reserved_from),
            reserved_from=reserved_from,
            meter=METER,
            slot=spacing.slot,
            mode_2=True,
            copies=settings.transmissions,
            processing=spacing.processing if reevaluates else 0,
            leakage=self._mcs.leakage(self._blocks),
        )
        return Sidelink(pool)

    def _errors(self, sinr: Floats) -> Floats:
        if self.settings.sinr_threshold is None:
            return block_errors(sinr - self._needed + _HALF_ON_LTE, subchannels=4)
        return np.where(sinr < self._needed - 1e-6, 1.0, 0.0)
