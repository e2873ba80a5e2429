from colossumo_ros import Application


class Share(Application):
    def on_start(self):
        self.v2x.listen("detections")
        self.every(0.1, self.v2x.broadcast_detections)
