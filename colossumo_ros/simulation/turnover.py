"""Switches radios on and off as road users come and go, and records who has one."""

from colossumo_ros.core.errors import InputError
from colossumo_ros.core.exchange import Arrival
from colossumo_ros.simulation.assembly import Parts


def turn_over(
    parts: Parts, step: int, entered: list[str], left: list[str]
) -> tuple[list[Arrival], list[str]]:
    """Takes the vehicles that entered and left. Returns the radios' arrivals and departures."""
    world, recorder, time = parts.world, parts.log.recorder, parts.log.time
    cars, walkers = world.vehicles.cars, world.pedestrians.present
    set_out, gone = world.pedestrian_changes
    for name in [*entered, *set_out]:
        _check_name(parts, name)
    newcomers = sorted([*entered, *set_out, *(world.stations if step == 1 else ())])
    arrivals = {name: found for name in newcomers if (found := parts.equipment.arrival(name))}
    departures = [name for name in [*left, *gone] if name in parts.barrier.owners]
    for name in departures:
        parts.medium.remove(name)
    for name in arrivals:
        parts.medium.add(name)
        if user := cars.get(name) or walkers.get(name):
            user.has_radio = True
    recorder.radios(time, departures, on=False)
    recorder.radios(time, arrivals, on=True)
    # One who gets off a vehicle is in the tables already.
    firsts = [name for name in newcomers if not (name in walkers and walkers[name].rides)]
    if parts.capture:
        parts.capture.enter(arrivals[name] for name in firsts if name in arrivals)
    for name in firsts:
        size = (car.length, car.width, car.height) if (car := cars.get(name)) else (0, 0, 0)
        recorder.equipment(name, name in arrivals, size)
    if step == 1:
        for name in parts.setup.servers:  # They have no radio to be recorded.
            arrivals[name] = parts.equipment.server(name)
            parts.medium.add(name)
    for arrival in arrivals.values():
        parts.monitors.note_radio(arrival)
    return list(arrivals.values()), departures


def _check_name(parts: Parts, name: str) -> None:
    """Raises InputError if a road user that has just entered shares its name."""
    world, is_a_vehicle = parts.world, name in parts.world.vehicles.cars
    if is_a_vehicle and name in world.stations:
        raise InputError(f"roadside.{name} has the name of a vehicle; rename the station")
    if name in parts.setup.servers:
        raise InputError(f"servers.{name} has the name of a road user; rename the server")
    if name in world.pedestrians.present and (is_a_vehicle or name in world.stations):
        raise InputError(f"the pedestrian {name} has another's name; rename its flow")
