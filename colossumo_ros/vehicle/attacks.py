"""`Attack`, and the bundled kinds of misbehaviour, which follow those of the VeReMi data sets."""

import math
from collections import deque
from collections.abc import Iterable

from colossumo_ros.sensing.sensor import LANE_WIDTH
from colossumo_ros.vehicle.application import Application
from colossumo_ros.vehicle.claims import Claim
from colossumo_ros.vehicle.radio import V2XMessage


class Attack(Application):
    """Runs in a car beside its application, and changes the claims that the application sends.

    If it overrides `on_message`, it overhears every beacon, position and CAM while it lasts.
    """

    size: float = math.nan  # the scenario's, or else the class's own

    def lie(self, claim: Claim) -> Claim | Iterable[Claim]:
        """Returns what to send in place of a true claim: one, several or none."""
        raise NotImplementedError(f"{type(self).__name__} needs a method lie(self, claim)")


def _moved(claim: Claim, metres: float, direction: float) -> Claim:
    x, y = claim.x + metres * math.cos(direction), claim.y + metres * math.sin(direction)
    return claim.but(x=x, y=y)


def _faster(claim: Claim, change: float) -> Claim:
    return claim.but(speed=max(claim.speed + change, 0.0)) if change else claim


class PositionOffset(Attack):
    size = 50.0

    def on_start(self) -> None:
        self._direction = self.random.uniform(0, math.tau)

    def lie(self, claim: Claim) -> Claim:
        return _moved(claim, self.size, self._direction)


class RandomPositionOffset(Attack):
    size = 50.0

    def lie(self, claim: Claim) -> Claim:
        return _moved(claim, self.size, self.random.uniform(0, math.tau))


class SpeedOffset(Attack):
    size = 4.0

    def lie(self, claim: Claim) -> Claim:
        return _faster(claim, self.size)


class RandomSpeedOffset(Attack):
    size = 7.0

    def lie(self, claim: Claim) -> Claim:
        return _faster(claim, self.random.uniform(-self.size, self.size))


class FeignedBraking(Attack):
    size = 4.0

    def lie(self, claim: Claim) -> Claim:
        return claim.but(
            acceleration=claim.acceleration - self.size,
            controller_acceleration=claim.controller_acceleration - self.size,
        )


class Frozen(Attack):
    _first: Claim | None = None

    def lie(self, claim: Claim) -> Claim:
        self._first = self._first or claim
        return self._first.but(time=claim.time, station=claim.station)


class Delay(Attack):
    size = 3.0

    def on_start(self) -> None:
        self._past: deque[Claim] = deque()

    def lie(self, claim: Claim) -> Claim:
        self._past.append(claim)
        while len(self._past) > 1 and self._past[1].time <= claim.time - self.size + 1e-6:
            self._past.popleft()
        return self._past[0]


class Replay(Attack):
    size = 6
    _NEAR, _FRESH = 400.0, 2.0  # m and s

    def on_start(self) -> None:
        self._heard: dict[str, Claim] = {}
        self._victim, self._left = "", 0.0

    def on_message(self, message: V2XMessage) -> None:
        claim, own = self.v2x.claim(message), self.vehicle.state
        if claim and math.dist((claim.x, claim.y), (own.x, own.y)) <= self._NEAR:
            self._heard[message.sender_id] = claim

    def lie(self, claim: Claim) -> Claim:
        self._heard = {car: c for car, c in self._heard.items() if self.now - c.time <= self._FRESH}
        if not (self._heard and self.size):
            return claim
        if self._left <= 0 or self._victim not in self._heard:
            self._victim, self._left = self.random.choice(sorted(self._heard)), self.size
        self._left -= 1
        return self._heard[self._victim].but(time=claim.time, station=claim.station)


class Flooding(Attack):
    size = 3

    def lie(self, claim: Claim) -> list[Claim]:
        return [claim] * (1 + int(self.size))


class Ghosts(Attack):
    size = 5
    _SPACING = 6.0  # m

    def on_start(self) -> None:
        self._stations = [self.random.randrange(2**20, 2**32) for _ in range(int(self.size))]

    def lie(self, claim: Claim) -> Iterable[Claim]:
        yield claim
        yaw = self.vehicle.state.yaw
        for number, station in enumerate(self._stations):
            row, lane = divmod(number, 2)
            ahead = _moved(claim, (row + 1) * self._SPACING, yaw)
            yield _moved(ahead, lane * LANE_WIDTH, yaw + math.pi / 2).but(station=station)


KINDS: dict[str, type[Attack]] = {
    "position_offset": PositionOffset,
    "random_position_offset": RandomPositionOffset,
    "speed_offset": SpeedOffset,
    "random_speed_offset": RandomSpeedOffset,
    "feigned_braking": FeignedBraking,
    "frozen": Frozen,
    "delay": Delay,
    "replay": Replay,
    "flooding": Flooding,
    "ghosts": Ghosts,
}
