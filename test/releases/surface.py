"""What programs can depend on: Python's names, flags, scenario keys and message fields.

At a release, keep what this script prints as surface.json, in a new folder beside it.
"""

import argparse
import importlib
import inspect
import json
import typing
from pathlib import Path

import msgspec

import colossumo_ros
from colossumo_ros.vehicle.v2x import V2XManager
from colossumo_ros.vehicle.vehicle import Vehicle

COMMANDS = "run sweep report testbed node doctor colossumo_py kit compare export"


def _parameters(function):
    """Each one's name, with a question mark if it may be left out."""
    found = inspect.signature(function).parameters.values()
    return [p.name + "?" * (p.default is not p.empty) for p in found if p.name != "self"]


def python():
    """Lists that may only grow at their end, by what they belong to."""
    found = {}
    public = [getattr(colossumo_ros, name) for name in colossumo_ros.__all__]
    for thing in [*public, V2XManager, Vehicle]:
        if not inspect.isclass(thing):
            found[thing.__name__] = _parameters(thing)
            continue
        found[thing.__name__] = list(getattr(thing, "__struct_fields__", ()))
        for name, member in inspect.getmembers(thing):
            if not name.startswith("_"):
                function = inspect.isfunction(member)
                found[f"{thing.__name__}.{name}"] = _parameters(member) if function else []
    return found


def flags(commands=COMMANDS):
    for command in commands.split():
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"colossumo_ros.cli.{command}").add_arguments(parser)
        for action in parser._actions:
            yield from (f"{command} {flag}" for flag in action.option_strings)


def keys(kind, path=""):
    if inspect.isclass(kind) and issubclass(kind, msgspec.Struct):
        for field in msgspec.structs.fields(kind):
            yield path + field.encode_name
            yield from keys(field.type, f"{path}{field.encode_name}.")
    for part in typing.get_args(kind):
        yield from keys(part, path)


def messages(root):
    """A service's request and response are each a message."""
    found = {}
    for file in sorted(root.glob("colossumo_msgs/*/*.[ms][sr][gv]")):
        for number, part in enumerate(file.read_text(encoding="utf-8").split("\n---")):
            lines = [" ".join(line.partition("#")[0].split()) for line in part.splitlines()]
            found[file.stem + ".response" * number] = list(filter(None, lines))
    return found


def surface(root, scenario, commands=COMMANDS):
    names = {"flags": sorted(flags(commands)), "keys": sorted(set(keys(scenario)))}
    return {"python": python(), "messages": messages(root), **names}


if __name__ == "__main__":
    from colossumo_ros.scenario.schema import Scenario

    print(json.dumps(surface(Path(__file__).parents[2], Scenario), indent=1))
