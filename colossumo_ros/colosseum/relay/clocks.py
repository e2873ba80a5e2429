"""How far another machine's clock is from ours, estimated as NTP does it."""

from collections import deque


class ClockOffset:
    def __init__(self) -> None:
        self._samples: deque[tuple[float, float]] = deque(maxlen=50)
        self.offset: float | None = None  # s that it is ahead
        self.round_trip = 0.0  # the offset is right to within half of this

    def add(self, asked: float, theirs: float, answered: float) -> None:
        """Takes one exchange: our clock as we asked, theirs, and ours as the answer came."""
        if answered >= asked:
            self._samples.append((answered - asked, theirs - (asked + answered) / 2))
            # The fastest exchange had the least room to be lopsided.
            self.round_trip, self.offset = min(self._samples)
