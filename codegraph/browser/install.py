"""Opts a clone in and out. The first one installs the extension, and the last one removes it.

The extension is copied out of the package. Its path then survives an upgrade, and it is still there
to report that codegraph is gone.
"""

import os
import shutil
from contextlib import suppress
from pathlib import Path

from codegraph.base.errors import UserError
from codegraph.base.files import replace_atomically
from codegraph.browser import clones, registration
from codegraph.git.repository import Repository

_SOURCE = Path(__file__).parent / "extension"


def outdated_files(folder: Path) -> dict[Path, bytes]:
    """Return the extension's files whose copy is missing or differs, with their right content."""
    wanted = {folder / "extension" / file.name: file.read_bytes() for file in _SOURCE.iterdir()}
    return {
        copy: content
        for copy, content in wanted.items()
        if not copy.is_file() or copy.read_bytes() != content
    }


def opt_in(repository: Repository, project_url: str) -> list[str]:
    """Have the browser observe the clone's project, and return the lines to print."""
    folder = clones.install_dir()
    extension = folder / "extension"
    is_new, outdated = not extension.exists(), outdated_files(folder)
    extension.mkdir(parents=True, exist_ok=True)
    for copy, content in outdated.items():
        replace_atomically(copy, content)
    registration.register(folder)
    repository.git("config", "--local", clones.OPT_IN_KEY, "true")
    listed, dropped = _current_clones(folder)
    clones.write_clones(folder, listed | {clones.root_of(repository): project_url})
    lines = [*dropped, f"The browser extension observes {project_url}."]
    if outdated and not is_new:
        lines.append("It was updated, so reload it in chrome://extensions.")
    else:
        lines.append(
            "To add it, open chrome://extensions, turn on Developer mode, and choose "
            f"Load unpacked: {extension}"
        )
    if not registration.manifest_paths(folder):
        lines.append("No Chrome, Chromium, Edge or Brave was found. Start one, and run this again.")
    if os.environ.get("CODEGRAPH_SERVER"):
        lines.append(
            "A browser lacks CODEGRAPH_SERVER, so set codegraph.server.url in git's config."
        )
    return lines


def opt_out(repository: Repository) -> list[str]:
    """Stop observing for this clone, and return the lines to print."""
    folder, lines = clones.install_dir(), []
    if clones.is_opted_in(repository):
        repository.git("config", "--local", "--remove-section", clones.OPT_IN_SECTION)
        lines.append("The browser extension no longer observes this clone.")
    if not folder.exists():
        return lines
    listed, dropped = _current_clones(folder)
    if listed:
        clones.write_clones(folder, listed)
        return lines + dropped
    registration.unregister(folder)
    shutil.rmtree(folder)
    return [*lines, "Deleted the extension and its host. Remove it in chrome://extensions too."]


def _current_clones(folder: Path) -> tuple[dict[str, str], list[str]]:
    """Return the listed clones that are still opted in, and a line for each that is gone."""
    listed, dropped = {}, []
    with suppress(UserError):  # A damaged list starts again, and `doctor` tells the other clones.
        listed = clones.read_clones(folder)
    for root in list(listed):
        with suppress(UserError):  # A clone that git cannot open just now stays.
            repository = clones.find_clone(root)
            if repository is None:
                dropped.append(f"{root} is gone, and no longer observed.")
            if repository is None or not clones.is_opted_in(repository):
                del listed[root]
    return listed, dropped
