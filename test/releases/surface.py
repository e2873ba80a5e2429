"""Lists what programs can depend on: Python's names, message fields, flags, keys and bundled files.

At a release, make a new numbered folder here and run this script. It writes that folder's
surface.json, with only what the earlier releases' files lack.
"""

import argparse
import importlib
import inspect
import json
import re
import typing
from pathlib import Path

import msgspec

import colossumo_ros
from colossumo_ros import controllers, learning, platooning
from colossumo_ros.code.plugins import bundled
from colossumo_ros.scenario.schema import Scenario
from colossumo_ros.vehicle.v2x import V2XManager

HERE = Path(__file__).resolve().parent
ROOT = HERE.parents[1]
COMMANDS = "run sweep report testbed node doctor colossumo_py kit compare export"
MADE_BY_USERS = ("Simulation", "PlatoonEnv", "parallel_env")


def _parameters(function):
    """Names a function's parameters, with a question mark after each that may be left out."""
    found = inspect.signature(function).parameters.values()
    return [p.name + "?" * (p.default is not p.empty) for p in found if p.name != "self"]


def _members(kind):
    """Names a class's public members, but not those that it inherits from a library."""
    ours = [base for base in kind.__mro__ if base.__module__.startswith("colossumo_ros")]
    return sorted({name for base in ours for name in vars(base) if not name.startswith("_")})


def python():
    """Gives each public name its parameters or fields. Such a list may grow only at its end."""
    found = {}
    public = {name: getattr(m, name) for m in (colossumo_ros, learning) for name in m.__all__}
    for module in controllers, platooning:  # their names would clash with those above
        prefix = module.__name__.rpartition(".")[2]
        public |= {f"{prefix}:{name}": getattr(module, name) for name in module.__all__}
    for name, thing in (public | {"V2XManager": V2XManager}).items():
        if not inspect.isclass(thing):
            found[name] = _parameters(thing) if callable(thing) else []
            continue
        found[name] = list(getattr(thing, "__struct_fields__", ()))
        for member in _members(thing) + ["__init__"] * (name in MADE_BY_USERS):
            value = getattr(thing, member)
            found[f"{name}.{member}"] = _parameters(value) if inspect.isfunction(value) else []
    return found


def messages():
    """Gives each message its fields. A service's request and response are each a message."""
    found = {}
    for file in sorted(ROOT.glob("colossumo_msgs/*/*.[ms][sr][gv]")):
        for number, part in enumerate(file.read_text(encoding="utf-8").split("\n---")):
            lines = [" ".join(line.partition("#")[0].split()) for line in part.splitlines()]
            found[file.stem + ".response" * number] = list(filter(None, lines))
    return found


def flags():
    for command in COMMANDS.split():
        parser = argparse.ArgumentParser(add_help=False)
        importlib.import_module(f"colossumo_ros.cli.{command}").add_arguments(parser)
        for action in parser._actions:
            yield from (f"{command} {flag}" for flag in action.option_strings)
    # The launch file is read as text, because importing it needs launch_ros.
    launch = (ROOT / "launch/scenario.launch.py").read_text(encoding="utf-8")
    yield from (f"launch {name}" for name in re.findall(r'(?m)^    "(\w+)": \(', launch))


def keys(kind=Scenario, path=""):
    if inspect.isclass(kind) and issubclass(kind, msgspec.Struct):
        for field in msgspec.structs.fields(kind):
            yield path + field.encode_name
            yield from keys(field.type, f"{path}{field.encode_name}.")
    for part in typing.get_args(kind):
        yield from keys(part, path)


def files():
    """Names the files that a command, a scenario or a launch refers to."""
    for folder, suffix in ("applications", ".py"), ("scenarios", ".yaml"), ("scenarios", ".xml"):
        yield from (f"{folder}/{name}{suffix}" for name in bundled(folder, suffix))
    for pattern in "launch/*.py", "nodes/[!_]*":
        yield from (file.relative_to(ROOT).as_posix() for file in ROOT.glob(pattern))


def surface():
    names = {"flags": flags(), "keys": keys(), "files": files()}
    return {"python": python(), "messages": messages()} | {
        kind: sorted(set(found)) for kind, found in names.items()
    }


def _without(new, old):
    if isinstance(new, dict):
        return {name: items for name, items in new.items() if old.get(name) != items}
    return [name for name in new if name not in old]


def _pin_the_newest_release():
    *earlier, newest = sorted(HERE.glob("[0-9]*"), key=lambda folder: int(folder.name))
    added = surface()
    for folder in earlier:
        for kind, old in json.loads((folder / "surface.json").read_text(encoding="utf-8")).items():
            added[kind] = _without(added[kind], old)
    # Each function or message stands on one line.
    text = re.sub(
        r"(?s)(?<=\n)(  \"\S+\": )(\[\n.*?\n  \])",
        lambda entry: entry[1] + json.dumps(json.loads(entry[2])),
        json.dumps(added, indent=1),
    )
    (newest / "surface.json").write_text(text + "\n", encoding="utf-8")


if __name__ == "__main__":
    _pin_the_newest_release()
