"""Publishers that know whether anyone wants their messages, so that none is built in vain."""

import time
from typing import Any

from colossumo_ros.ros.bag import Bag

# Seconds after a subscriber comes. It may not have discovered us yet, so the state goes twice.
_GREETINGS = (0.0, 0.5)


class LazyPublisher:
    def __init__(self, publisher: Any, bag: Bag | None) -> None:
        self.publisher = publisher
        self.subscribers = 0  # as of the last `look`
        self.bag = bag
        self.wanted = bag is not None
        self._greetings: list[float] = []

    def look(self) -> bool:
        """Counts the subscribers again, and returns `wanted`."""
        before, self.subscribers = self.subscribers, self.publisher.get_subscription_count()
        if self.subscribers > before:
            self._greetings = [time.monotonic() + delay for delay in _GREETINGS]
        self.wanted = self.bag is not None or self.subscribers > 0
        return self.wanted

    def owes_state(self) -> bool:
        """Says whether it is time to show a new subscriber the state of a paused run."""
        if self._greetings and self._greetings[0] <= time.monotonic():
            del self._greetings[0]
            return True
        return False

    def send(self, message: Any) -> None:
        if self.subscribers:
            self.publisher.publish(message)
            self._greetings = self._greetings[1:]
        if self.bag:
            self.bag.write(self.publisher, message)

    def repeat(self, message: Any) -> None:
        """Sends a message again, without recording it."""
        self.publisher.publish(message)
