"""Publishers that know whether anyone wants their messages, so that none is built in vain."""

from typing import Any

from colossumo_ros.ros.bag import Bag


class LazyPublisher:
    def __init__(self, publisher: Any, bag: Bag | None) -> None:
        self.publisher = publisher
        self.subscribers = 0  # as of the last `look`
        self.recorded = self.wanted = bag is not None
        self._bag = bag

    def look(self) -> bool:
        """Counts the subscribers again, and returns `wanted`."""
        self.subscribers = self.publisher.get_subscription_count()
        self.wanted = self.recorded or self.subscribers > 0
        return self.wanted

    def send(self, message: Any, always: bool = False) -> None:
        """`always` is for a latched topic, whose subscribers may come later."""
        if self.subscribers or always:
            self.publisher.publish(message)
        if self._bag:
            self._bag.write(self.publisher, message)
