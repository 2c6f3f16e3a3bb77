"""The list of clones that are opted in to the browser extension.

The list lies in the extension's folder, where both the extension and the host read it. It only says
where to look: each clone's own git config says whether it is opted in.
"""

import json
import os
import sys
from pathlib import Path

from codegraph.base.errors import UserError
from codegraph.base.files import write_atomically
from codegraph.git.repository import Repository

OPT_IN_SECTION = "codegraph.browser"
OPT_IN_KEY = f"{OPT_IN_SECTION}.observe"
RUN_INIT = "Run `codegraph init --browser`."


def install_dir() -> Path:
    """Return the user's folder for the extension and the host's launcher."""
    if sys.platform == "win32":
        data = os.environ.get("LOCALAPPDATA") or Path.home() / "AppData/Local"
    elif sys.platform == "darwin":
        data = Path.home() / "Library/Application Support"
    else:
        data = os.environ.get("XDG_DATA_HOME") or Path.home() / ".local/share"
    return Path(data, "codegraph", "browser").absolute()


def _list_file(folder: Path) -> Path:
    return folder / "extension" / "clones.json"


def read_clones(folder: Path) -> dict[str, str]:
    """Return the web address of each listed clone's project, by the clone's root."""
    try:
        listed = json.loads(_list_file(folder).read_bytes())
    except (OSError, ValueError):
        listed = None
    if not isinstance(listed, dict) or not all(isinstance(each, str) for each in listed.values()):
        raise UserError(f"{_list_file(folder)} is missing or damaged.", hint=RUN_INIT)
    return listed


def write_clones(folder: Path, clones: dict[str, str]) -> None:
    write_atomically(_list_file(folder), json.dumps(clones, indent=2).encode())


def root_of(repository: Repository) -> str:
    """Return the root to list. Worktrees share their memory, and the main one lasts longest."""
    return str(repository.main_worktree() or repository.root)


def is_opted_in(repository: Repository) -> bool:
    return repository.try_git("config", "--local", "--type=bool", OPT_IN_KEY) == "true"


def find_clone(root: str) -> Repository | None:
    """Open a listed clone, or return None if it was moved or deleted."""
    return Repository.discover(Path(root)) if Path(root, ".git").exists() else None
