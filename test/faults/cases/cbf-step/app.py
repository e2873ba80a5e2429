import math

from colossumo_ros import Application


class Cbf(Application):
    """Forwards by contention: the farthest receiver waits least, and a duplicate cancels."""

    def on_start(self):
        self.seen = {}
        self.v2x.listen("warn")
        self.P = self.parameters
        if self.vehicle.id == self.P["source"]:
            self.after(self.P["t0"], self.begin)

    def begin(self):
        self.seen[0] = None
        self.record("origin")
        self.tx({"id": 0, "t0": self.now, "hops": 0})

    def tx(self, c):
        s = self.vehicle.state
        self.seen[c["id"]] = None
        self.record("tx")
        self.v2x.broadcast(
            "warn", {**c, "x": s.x, "y": s.y, "hops": c["hops"] + 1}, size=300, priority="video"
        )

    def on_message(self, m):
        c = m.content
        if c["id"] in self.seen:
            if self.seen[c["id"]] is not None:
                self.seen[c["id"]].cancel()
                self.seen[c["id"]] = None
            return
        s = self.vehicle.state
        d = math.dist((s.x, s.y), (c["x"], c["y"]))
        self.record("rx", delay=self.now - c["t0"], hops=c["hops"], d=d)
        self.metric("warn_delay", self.now - c["t0"])
        self.metric("hops", c["hops"])
        wait = 0 if self.P["flood"] else 0.001 + 0.099 * max(0, 1 - d / self.P["dmax"])
        self.seen[c["id"]] = self.after(wait, lambda: self.tx(c))

    def on_stop(self):
        self.metric("covered", float(0 in self.seen))
