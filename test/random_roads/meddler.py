"""A station that gives its signal any command at any time."""

from colossumo_ros import Application


class Meddler(Application):
    def on_start(self):
        self.every(2.3, self.meddle)

    def meddle(self):
        signal, random = self.signal, self.random
        match random.randrange(4):
            case 0:
                signal.extend(random.uniform(0.1, 6))
            case 1:
                signal.shorten(random.uniform(0.1, 30))
            case 2:
                signal.request(random.randrange(len(signal.phases)))
