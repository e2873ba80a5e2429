"""A roadside station that holds its signal green for an ambulance, or brings the green forward."""

from colossumo_ros import Application, V2XMessage

SPARE = 3.0  # s of green after the ambulance could have arrived
LONGEST = 60.0  # s for which one request may hold a green


class PriorityStation(Application):
    def on_start(self) -> None:
        self.wanted: dict[int, float] = {}  # for each link that was asked for: green until when
        self.v2x.listen("green_request")
        self.every(0.5, self.serve)

    def on_message(self, message: V2XMessage) -> None:
        match message.content:
            case {"signal": self.signal.id, "link": int(link), "seconds": float(seconds)}:
                if 0 <= link < len(self.signal.phases[0].state) and 0 <= seconds <= LONGEST:
                    self.wanted[link] = max(self.wanted.get(link, 0), self.now + seconds + SPARE)

    def serve(self) -> None:
        """Gives green to one link at a time, in the order in which they were asked for."""
        self.wanted = {link: until for link, until in self.wanted.items() if until > self.now}
        if not self.wanted:
            return
        signal, (link, until) = self.signal, next(iter(self.wanted.items()))
        if signal.color(link) != "green":
            phases = [n for n, phase in enumerate(signal.phases) if phase.state[link] in "Gg"]
            signal.request(phases[0] if phases else None)
        elif "y" not in signal.phases[signal.phase].state:
            _, end = signal.greens(link)[0]
            if not signal.fixed_time:  # Traffic may keep it green anyway, so ask little at a time.
                until = min(until, self.now + SPARE)
            if end < until:
                signal.extend(until - end)
