from colossumo_ros import load_application


class Hello(load_application("cacc")):
    def on_start(self):
        super().on_start()
        self.n = 0
        self.every(0.5, lambda: self.v2x.broadcast("hello", {}))

    def on_message(self, m):
        super().on_message(m)
        self.n += m.message_type == "hello"

    def on_stop(self):
        super().on_stop()
        self.metric("hellos", self.n)
