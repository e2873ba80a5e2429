"""Runs on a server, and passes each `relay` message on to the vehicles that it names."""

from colossumo_ros import Application, V2XMessage

MOST_RECIPIENTS = 100


class EdgeServer(Application):
    def on_start(self) -> None:
        self.v2x.listen("relay")

    def on_message(self, message: V2XMessage) -> None:
        match message.content:  # another application's message may have another form
            case {"to": list(recipients), "content": content}:
                said = {"sender": message.sender_id, "sent": message.timestamp, "content": content}
                for recipient in recipients[:MOST_RECIPIENTS]:
                    if isinstance(recipient, str) and recipient.isprintable() and recipient:
                        self.v2x.send(recipient, "relayed", said)
