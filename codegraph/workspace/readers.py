"""Who reads, where an agent's host starts codegraph."""

import os
import re
from pathlib import Path

from codegraph.config import TEAM
from codegraph.errors import UserError
from codegraph.git.repository import Repository
from codegraph.workspace.logins import logins_of
from codegraph.workspace.place import Place

_HOSTS = ("claude", "codex", "cursor", "gemini", "copilot", "vscode")


def reader_for(where: Repository | str, agent: str | None, host: str) -> str:
    """As for any command, but the last resort is the host's name and never `team`."""
    # A host hands on a variable that is not set as it was written.
    given = (
        name for name in (agent, os.environ.get("CODEGRAPH_AGENT")) if name and "${" not in name
    )
    if named := next(given, None):
        return named
    try:
        repository = Repository.discover(Path(where).resolve()) if isinstance(where, str) else where
    except UserError:
        repository = None
    if repository and (named := Place.agent_of(repository)):
        return named
    plain = re.sub(r"[^\w.-]+", "-", host.casefold()).replace("visual-studio-code", "vscode")[:64]
    own = next((each for each in _HOSTS if each in plain), plain.strip("-"))
    own = own if own not in ("", TEAM) else "agent"
    logins = logins_of(repository)
    return logins.agent_for(own) if logins else own
