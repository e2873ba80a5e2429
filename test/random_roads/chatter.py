"""An application that talks, hears everything, and may stop its car dead."""

from colossumo_ros import Application


class Chatter(Application):
    def on_start(self):
        self.heard, self.last_sender = 0, None
        interval = self.parameters["chat_interval"]
        self.every(interval, self.chat, offset=self.random.uniform(0, interval))
        self.every(2.7 * interval, self.reply)
        if self.random.random() < self.parameters["halt_chance"] and self.vehicle.id != "mast":
            self.after(self.random.uniform(2, 20), self.halt)

    def on_message(self, message):
        self.heard += 1
        self.last_sender = message.sender_id

    def on_stop(self):
        self.metric("heard", self.heard)
        self.record("heard", count=self.heard)

    def chat(self):
        self.v2x.broadcast("chat", {}, size=self.random.choice([100, 600]))

    def reply(self):
        if self.last_sender:
            self.v2x.send(self.last_sender, "reply", {}, size=150)

    def halt(self):
        self.vehicle.set_safety_checks(False)
        self.vehicle.set_cruise_speed(0)
        self.record("halted")
