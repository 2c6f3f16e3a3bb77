"""Git, the clone, and the packages that codegraph needs."""

import re
from collections.abc import Iterator
from importlib.util import find_spec

from codegraph.doctor.problems import REINSTALL, Fault
from codegraph.git.repository import UNSHALLOW
from codegraph.search import vectors
from codegraph.workspace.place import Place

_OLDEST_GIT, _GIT_FOR_MERGES = (2, 29), (2, 38)
# Those that only some commands import, so that their lack would show late.
_NEEDED_BY = {
    "httpx": "imports from GitHub and GitLab",
    "jsonschema": "the agents' tools",
    "ladybug": "`query`",
    "mcp": "the MCP server",
    "networkx": "`view`",
    "pygls": "the language server",
    "tomlkit": "`rules confirm --write`",
}


def git(place: Place) -> Iterator[Fault]:
    version = tuple(map(int, re.findall(r"\d+", place.repository.git("--version"))[:2]))
    if version < _GIT_FOR_MERGES:
        is_unfit = version < _OLDEST_GIT
        yield Fault(
            f"git {_dotted(version)} is too old{' for --merge' * (not is_unfit)}.",
            f"Install git {_dotted(_GIT_FOR_MERGES)} or later.",
            breaks=is_unfit,
        )
    if place.repository.is_shallow:
        yield Fault("This clone is shallow, so older fixes are unknown.", UNSHALLOW, breaks=False)


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))


def packages(place: Place) -> Iterator[Fault]:
    for name, use in _NEEDED_BY.items():
        if find_spec(name) is None:
            yield Fault(f"The package {name} is missing, which {use} cannot do without.", REINSTALL)
    model = place.repository.preference("embedding", "model")
    if model != "off" and (model or place.vectors.exists()) and not vectors.is_installed():
        off = "Or switch it off: git config codegraph.embedding.model off"
        message = "Search by meaning is set up here, but the extra `semantic` is not installed."
        yield Fault(message, f"{vectors.INSTALL} {off}")
