"""Sends its position, or CAMs with the parameter `etsi`, and flags claims that cannot be true."""

import math
from collections import deque
from functools import cached_property
from itertools import pairwise

from colossumo_ros import Application, Claim, Detection, V2XMessage

FASTEST, HARDEST = 70.0, 10.0  # m/s and m/s^2
OLDEST = 1.5  # s between a claim's time and its sending
WINDOW, FORGOTTEN = 1.0, 5.0  # s over which a track is checked, and after which it is dropped
LANE = 3.5  # m by which SUMO may move a car aside at once
SIGMAS = 5  # Honest noise is larger than so many standard deviations once in a million claims.


class Plausibility(Application):
    def on_start(self) -> None:
        for message_type in ("beacon", "position", "cam"):
            self.v2x.listen(message_type)
        if self.parameters["etsi"]:
            self.its.start_cams()
        else:
            self.every(self.parameters["beacon_interval"], self.v2x.update_info)

    def on_message(self, message: V2XMessage) -> None:
        if self.is_false(message):
            self.v2x.flag(message)

    def is_false(self, message: V2XMessage) -> bool:
        if not (claim := self.v2x.claim(message)):
            return False
        if claim.speed > FASTEST or message.timestamp - claim.time > OLDEST:
            return True
        key, sent = (message.sender_id, message.message_type, claim.station), message.timestamp
        last_sent, track = self._tracks.pop(key, (-math.inf, deque()))
        if sent - last_sent > FORGOTTEN:
            track.clear()
        too_soon = abs(sent - last_sent) < min(self.parameters["beacon_interval"], 0.1) / 4
        if is_news := not too_soon and (not track or claim.time > track[-1].time):
            track.append(claim)
            while len(track) > 2 and track[1].time <= claim.time - WINDOW:
                track.popleft()
        self._tracks[key] = max(sent, last_sent), track
        while self._tracks[oldest := next(iter(self._tracks))][0] < sent - FORGOTTEN:
            del self._tracks[oldest]
        if too_soon or (is_news and len(track) > 1 and self.breaks_physics(track)):
            return True
        seen = self._in_sight().get(message.sender_id)
        return seen is not None and self.contradicts(claim, seen)

    def breaks_physics(self, track: deque[Claim]) -> bool:
        """Says whether a sender's claims of the last second disagree with each other."""
        noise, first, last = self.v2x.accuracy, track[0], track[-1]
        way = gain = turn = longest = 0.0
        for a, b in pairwise(track):
            way += (a.speed + b.speed) / 2 * (b.time - a.time)
            gain += (a.acceleration + b.acceleration) / 2 * (b.time - a.time)
            turn += abs(math.remainder((b.yaw or 0) - (a.yaw or 0), math.tau))
            longest = max(longest, b.time - a.time, noise.step)
        # Between two claims, and within a step, a car may have done anything that it can do.
        speed_slack = 1 + HARDEST / 2 * longest + SIGMAS * noise.speed * math.sqrt(2)
        slack = 1 + 0.1 * way + HARDEST / 2 * longest**2
        slack += SIGMAS * (noise.position * math.sqrt(2) + noise.speed * (last.time - first.time))
        shortest = way * math.cos(min(turn, math.pi) / 2) - slack
        moved = math.dist((first.x, first.y), (last.x, last.y))
        return abs(last.speed - first.speed - gain) > speed_slack or not (
            shortest <= moved <= math.hypot(way + slack, LANE)
        )

    def contradicts(self, claim: Claim, seen: Detection) -> bool:
        """Says whether a claim disagrees with what this car's own sensor sees of its sender."""
        noise, sensor, age = self.v2x.accuracy, self.vehicle.sensor_settings, seen.time - claim.time
        way = seen.speed * age
        then = seen.x - way * math.cos(seen.yaw), seen.y - way * math.sin(seen.yaw)
        slack = 1 + HARDEST * age**2 + SIGMAS * math.hypot(noise.position, sensor.position_noise)
        speed_slack = (
            0.1 + HARDEST * abs(age) + SIGMAS * math.hypot(noise.speed, sensor.speed_noise)
        )
        misplaced = math.dist(then, (claim.x, claim.y)) > (
            math.hypot(slack, LANE) if age else slack
        )
        return misplaced or abs(claim.speed - seen.speed) > speed_slack

    @cached_property
    def _tracks(self) -> dict[object, tuple[float, deque[Claim]]]:
        """Each sender's latest time of sending, and its claims. The longest silent comes first."""
        return {}

    _sight: tuple[float, dict[str, Detection]] | None = None  # with the time of its step

    def _in_sight(self) -> dict[str, Detection]:
        if not self._sight or self._sight[0] != self.vehicle.state.time:
            self._sight = self.vehicle.state.time, {car.id: car for car in self.vehicle.detections}
        return self._sight[1]
