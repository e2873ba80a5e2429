from colossumo_ros import Application


class Look(Application):
    def on_start(self):
        self.after(29, self.look)

    def look(self):
        signal = self.signal
        for link in 9, 13:  # straight on from the south, and from the west
            self.record(
                "link",
                link=link,
                color=signal.color(link),
                greens=signal.greens(link),
                elapsed=signal.elapsed,
            )
