"""The process that runs ColosSUMO's Application classes under --test, in place of a testbed.

They get one of their own because they end it when a thread fails, and the run must outlive that.
"""

import logging
import os
import pickle
import select
import socket
import sys
import threading
from pathlib import Path
from typing import Any, NoReturn

from colossumo_ros.code.plugins import users_traceback
from colossumo_ros.colosseum.protocol import wire
from colossumo_ros.colosseum.protocol.connection import Broker, Connection
from colossumo_ros.colosseum.protocol.limits import Drops
from colossumo_ros.compat.application_classes import load_either

LOG = Path("logs/applications.log")
READY, STARTED = b"r", b"s"


class Launcher:
    def __init__(self, application: str, broker: Broker, parent: socket.socket) -> None:
        self._class = load_either(application)
        self._broker = broker
        self._parent = parent
        self._connection = Connection(broker, [wire.UPDATES], self._handle, Drops(logging.error))
        self._running: dict[str, Any] = {}
        self._stoppers: list[threading.Thread] = []
        self._started = False

    def serve(self) -> None:
        """Runs each announced vehicle's application until the parent hangs up, then stops them."""
        self._connection.open()
        self._parent.sendall(READY)
        # The parent sends nothing more, so its socket can be read only once it has hung up.
        while not select.select([self._parent], [], [], 0)[0]:
            self._connection.poll(0.5, [self._parent])
        for vehicle in list(self._running):
            self._stop(vehicle)
        for stopper in self._stoppers:
            stopper.join()  # the parent keeps the deadline

    def _handle(self, _: str, payload: bytes) -> None:
        broker, new = self._broker, []
        for news in wire.decode_update(payload):
            if isinstance(news, wire.DeleteVehicle) and news.sumo_id in self._running:
                self._stop(news.sumo_id)
            elif isinstance(news, wire.NewVehicle):
                name, node = news.sumo_id, news.colosseum_id
                arguments = name, broker.host, broker.port, name, node, news.parameters, True, None
                self._running[name] = self._class(*arguments)
                new.append(self._running[name])
        # All are connecting before any sends, as in ColosSUMO.
        for application in new:
            application.start_application()
        if not self._started:
            self._started = True
            self._parent.sendall(STARTED)
            self._connection.publish(wire.SIGNALS, wire.encode(wire.Start()))

    def _stop(self, vehicle: str) -> None:
        # Aside, because it waits for threads that may sleep for many seconds.
        stopper = threading.Thread(target=self._running.pop(vehicle).stop_application)
        stopper.start()
        self._stoppers = [*filter(threading.Thread.is_alive, self._stoppers), stopper]


def _end(error: BaseException | None = None) -> NoReturn:
    if error:
        print(users_traceback(error), file=sys.stderr)
    sys.stdout.flush()
    os._exit(0 if error is None else 1)  # an application's threads would keep the process alive


def main() -> None:
    parent = socket.socket(fileno=int(sys.argv[1]))
    # These come on the socket, since arguments would show the broker's password.
    application, broker = pickle.load(parent.makefile("rb"))
    # They log every message, which would bury the run's own warnings.
    errors = logging.StreamHandler()
    errors.setLevel(logging.ERROR)
    logging.basicConfig(level=logging.INFO, handlers=[logging.FileHandler(LOG, "w"), errors])
    # Otherwise an application whose receiving thread had died would drive on, deaf.
    threading.excepthook = lambda failed: (
        None if failed.exc_type is SystemExit else _end(failed.exc_value)
    )
    try:
        Launcher(application, broker, parent).serve()
    except Exception as error:
        _end(error)
    _end()


if __name__ == "__main__":
    main()
