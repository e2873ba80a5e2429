"""Random loss on a link, alone or in bursts."""

from colossumo_ros.core.packets import Packet
from colossumo_ros.core.radio_settings import V2XSettings

_MEMORY = 60.0  # s. A stream that is silent for longer may be forgotten, so memory stays flat.


class Loss:
    """Loses packets by a two-state (Gilbert) chain for each stream.

    A stream is one sender's packets of one type at one receiver. Counting by type keeps a burst's
    length the same whatever else is being sent.
    """

    def __init__(self, settings: V2XSettings) -> None:
        rate, length = settings.message_loss_rate, settings.burst_length
        # The chance of a loss, by whether the stream's last packet was lost.
        self._chance: dict[bool | None, float] = {None: rate, True: rate, False: rate}
        if length and 0 < rate < 1:
            self._chance |= {True: 1 - 1 / length, False: rate / (1 - rate) / length}
        self._recent: dict[tuple[str, str, str], bool] = {}
        self._older: dict[tuple[str, str, str], bool] = {}
        self._period = 0.0

    def strikes(self, packet: Packet, receiver: str, draw: float) -> bool:
        """Says whether this packet is lost, given a uniform draw, and moves its chain on."""
        # The periods are fixed, so that other streams' packets do not decide what is forgotten.
        if (period := packet.sent // _MEMORY) > self._period:
            self._older = self._recent if period == self._period + 1 else {}
            self._recent, self._period = {}, period
        stream = packet.sender, receiver, packet.type
        last = self._recent.get(stream, self._older.get(stream))
        lost = self._recent[stream] = draw < self._chance[last]
        return lost
