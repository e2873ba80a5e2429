"""A step's links, as a user's Channel sees them."""

import numpy as np

from colossumo_ros.radio.batch import Batch


class Links:
    """What a Channel is shown. The arrays are its own, so it may write to them."""

    def __init__(self, batch: Batch, seed: int) -> None:
        layout, packets = batch.layout, batch.packets
        names = np.array(layout.roster.names, object)
        self.time = packets[0].sent
        self.sender, self.receiver = names[batch.sender], names[batch.receiver]
        self.type = np.array([packet.type for packet in packets], object)[batch.packet]
        self.size = np.array([packet.size for packet in packets])[batch.packet]
        self.distance = batch.distance.copy()
        self.sender_x, self.sender_y = layout.x[batch.sender], layout.y[batch.sender]
        self.receiver_x, self.receiver_y = layout.x[batch.receiver], layout.y[batch.receiver]
        self.draw = batch.draws(seed)

    def __len__(self) -> int:
        return len(self.distance)
