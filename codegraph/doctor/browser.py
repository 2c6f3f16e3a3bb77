"""An examination of the browser extension's set-up, in a clone that is opted in."""

import os
from collections.abc import Iterator
from pathlib import Path

from codegraph.base import processes
from codegraph.base.text import one_line, shorten
from codegraph.browser import clones, install, registration
from codegraph.browser.clones import RUN_INIT
from codegraph.doctor.problems import Fault
from codegraph.session.context import RepoContext

_TIMEOUT_SECONDS = 60


def examine(context: RepoContext) -> Iterator[Fault]:
    """Yield a fault for each broken step between the browser and this clone."""
    repository, folder = context.repository, clones.install_dir()
    if not clones.is_opted_in(repository):
        return
    from codegraph.knowledge.connectors.observed_project import find_observed_project

    project, listed = find_observed_project(repository), clones.read_clones(folder)
    if listed.get(clones.root_of(repository)) != project.url:
        yield Fault("The extension does not know this clone's folder or its remote.", RUN_INIT)
    for root in listed:
        if not Path(root, ".git").exists():
            yield Fault(f"The extension observes for {root}, which is gone.", RUN_INIT)
    if install.outdated_files(folder):
        yield Fault("The browser extension is out of date.", RUN_INIT, is_error=False)
    if not (manifests := registration.manifest_paths(folder)):
        yield Fault("No Chrome, Chromium, Edge or Brave was found.", f"Start one. {RUN_INIT}")
    for path in manifests:
        if not path.is_file() or path.read_bytes() != registration.host_manifest(folder):
            yield Fault(f"{path} is missing or does not lead to codegraph.", RUN_INIT)
    if reason := _why_silent(registration.launcher_path(folder)):
        yield Fault(f"The browser cannot start codegraph: {reason}", RUN_INIT)


def _why_silent(launcher: Path) -> str | None:
    """Send the host an address of no project. Return why it did not answer, or None if it did."""
    from codegraph.browser.host import encode

    if not os.access(launcher, os.X_OK):
        return f"{launcher} is missing or not executable."
    request = encode({"address": "", "done": []})
    result = processes.run([str(launcher)], stdin=request, timeout=_TIMEOUT_SECONDS)
    if result.stdout == encode({"done": [], "error": None}):
        return None
    return shorten(one_line(processes.last_line(result.stderr)), 200) or "it gives no answer."
