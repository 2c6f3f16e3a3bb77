"""Whether the commands that the agents' settings call are there."""

import re
import shutil
import tomllib
from collections.abc import Iterator
from typing import Any

from codegraph.doctor.problems import Fault
from codegraph.hosts import HOSTS, jsonc
from codegraph.hosts.settings import files_of
from codegraph.text import decode
from codegraph.workspace.place import Place

_HOOK = re.compile(r"""(?:(["'])([^"']*codegraph)\1|([^\s;&|]*codegraph)) hook agent""")


def examine(place: Place) -> Iterator[Fault]:
    root, callers = place.repository.root, dict[str, list[str]]()
    for name in files_of(HOSTS):
        text = decode((root / name).read_bytes()) if (root / name).is_file() else None
        if not text or "codegraph" not in text or name.endswith(".md"):
            continue
        try:
            read = tomllib.loads(text) if name.endswith(".toml") else jsonc.read(text)
        except ValueError as problem:
            yield Fault(f"{name} cannot be read: {problem}.", "Mend it, or the agent ignores it.")
            continue
        for command in dict.fromkeys(_commands(read, "")):
            is_variable = not {"$", "~"}.isdisjoint(command)  # Only the agent can expand it.
            if not is_variable and not shutil.which(root / command if "/" in command else command):
                callers.setdefault(command, []).append(name)
    for command, names in callers.items():
        if "/" in command:
            lack, fix = "not there", "Mend that path."
        else:
            lack, fix = "not on the PATH", "Put it there, as `pipx install` does."
        yield Fault(f"`{command}` is {lack}, and is called by {', '.join(names)}.", fix)


def _commands(value: Any, key: str) -> Iterator[str]:
    if isinstance(value, dict):
        if isinstance(command := value.get("command"), str):
            hooked = (found[2] or found[3] for found in _HOOK.finditer(command))
            yield from [command] if key == "codegraph" else hooked
        for name, inner in value.items():
            yield from _commands(inner, name)
    elif isinstance(value, list):
        for inner in value:
            yield from _commands(inner, "")
