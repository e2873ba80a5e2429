"""`self.its`: ETSI's standard messages, in SI units."""

from collections.abc import Iterable, Sequence
from functools import cached_property

from colossumo_ros.core.packets import Packet
from colossumo_ros.its.contents import Cam, Content, Denm, Spatem, Timing, standard_content
from colossumo_ros.its.records import MESSAGE_TYPES, Frame
from colossumo_ros.vehicle.awareness import Awareness
from colossumo_ros.vehicle.context import Context
from colossumo_ros.vehicle.its.cam_service import CamService
from colossumo_ros.vehicle.its.denm_service import DenmService, Event
from colossumo_ros.vehicle.its.signal_service import SignalService, greens_of, intersection_name
from colossumo_ros.vehicle.its.transmitter import Transmitter
from colossumo_ros.vehicle.radio import Radio
from colossumo_ros.vehicle.sealed import Sealed

_MOST_SIGNALS = 100


class Its(Sealed):
    """Starts and stops a vehicle's ETSI services, and keeps what they have heard."""

    def __init__(self, context: Context, radio: Radio, awareness: Awareness) -> None:
        self._context, self._radio, self._awareness = context, radio, awareness
        self._transmitter = Transmitter(context, radio, awareness.reported_state)
        self._cams: CamService | None = None
        self._signal: SignalService | None = None
        # By name, in the order in which they were heard, each with when it was made.
        self._timings: dict[str, tuple[float, Timing]] = {}

    @property
    def station(self) -> int:
        """This vehicle's or station's number in the messages."""
        return self._transmitter.station.id

    def listen(self, message_type: str, senders: Iterable[str] | None = None) -> None:
        """Listens for `cam`, `denm`, `spatem` or `mapem`, in the standard's form only."""
        if message_type not in MESSAGE_TYPES:
            known = ", ".join(sorted(MESSAGE_TYPES))
            raise ValueError(f"a standard message is one of {known}, not {message_type!r}")
        self._radio.listen(message_type, senders, standard_only=True)

    def start_cams(self) -> None:
        """Sends CAMs from now on, when the standard's rules say."""
        self._cams = self._cams or CamService(self._transmitter)

    def stop_cams(self) -> None:
        if self._cams:
            self._cams.stop()
        self._cams = None

    def send_denm(
        self,
        cause: str | int,
        subcause: int = 0,
        *,
        validity: float = 60,
        repetition: float | None = 1.0,
        radius: float = 1000,
        position: Sequence[float] | None = None,
    ) -> Event:
        """Warns all within `radius` of an event here or at `position`, until its validity ends."""
        return self._denms.send(cause, subcause, validity, repetition, radius, position)

    @property
    def denms(self) -> list[Denm]:
        """Others' events that are neither cancelled nor expired, each as it was last updated."""
        self._check_listening("denm")
        return self._denms.valid()

    def start_spatems(self, interval: float = 1.0) -> None:
        """Sends this station's signal timing at this interval, and its MAPEM each second."""
        if self._context.snapshot.signal is None:
            raise ValueError(f"{self._context.id} has no signal; see roadside.NAME.signal")
        if not 0.1 <= interval <= 60:
            raise ValueError(f"a SPATEM's interval is from 0.1 to 60 s, not {interval}")
        self.stop_spatems()
        self._signal = SignalService(self._transmitter, interval)

    def stop_spatems(self) -> None:
        if self._signal:
            for timer in self._signal.timers:
                timer.cancel()
        self._signal = None

    def timing(self) -> Timing | None:
        """Returns what the last SPATEM said of `self.vehicle.signal`."""
        self._check_listening("spatem")
        light = self._context.snapshot.light
        held = light and self._timings.get(intersection_name(light.id))
        return held[1] if held else None

    def greens(self) -> list[tuple[float, float]]:
        """Returns the times for which that SPATEM promises this vehicle green."""
        timing, light = self.timing(), self._context.snapshot.light
        return greens_of(timing, light.link, self._context.input.time) if timing and light else []

    @cached_property
    def _denms(self) -> DenmService:
        return DenmService(self._transmitter)

    def _hear(self, packet: Packet, frame: Frame) -> Content | None:
        """Passes a received message to its service, and returns its content if that is news."""
        content = standard_content(packet, self._transmitter.earth)
        if isinstance(content, Cam):
            self._awareness.hear_cam(packet)
        elif isinstance(content, Denm):
            return content if self._denms.hear(frame, content, packet.sent) else None
        elif isinstance(content, Spatem):
            for timing in content.intersections:
                heard = min(timing.time, packet.sent), timing  # none is made after it is sent
                held = self._timings.pop(timing.name, heard)
                self._timings[timing.name] = held if held[0] > heard[0] else heard
            while len(self._timings) > _MOST_SIGNALS:
                del self._timings[next(iter(self._timings))]
        return content

    def _check_listening(self, message_type: str) -> None:
        if self._radio.senders(message_type) == ():
            raise RuntimeError(f'first call self.its.listen("{message_type}"), in on_start')
