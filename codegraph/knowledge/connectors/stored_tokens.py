"""Borrows a forge's token from the user's other tools, for a process without shell variables."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager

from codegraph.base import processes
from codegraph.base.errors import UserError
from codegraph.base.http import is_loopback, parse_web_url
from codegraph.git.repository import Repository
from codegraph.knowledge.connectors.observed_project import ObservedProject
from codegraph.knowledge.forges import github, gitlab

_TIMEOUT_SECONDS = 30
# Nobody is there to answer a prompt, and no dialog should open while the user reads a page.
_NO_PROMPTS = {"GIT_TERMINAL_PROMPT": "0", "GIT_ASKPASS": "", "GCM_INTERACTIVE": "never"}


@contextmanager
def borrowed_token(repository: Repository, project: ObservedProject) -> Iterator[None]:
    """Set the token's variable for the block, unless it is set. Errors name the real source."""
    variables = (github if project.forge == "github" else gitlab).SERVICE.token_variables
    server = parse_web_url(project.api_url or project.site)
    if server is None or any(os.environ.get(name, "").strip() for name in variables):
        yield
        return
    # Only a token that was stored for the API's own host is sent there.
    host = server.netloc.decode()
    host = "github.com" if host == "api.github.com" else host
    source, token = f"gh's login for {host}", ""
    # gh's login is for https, and nobody is there to read a warning that it goes unencrypted.
    if project.forge == "github" and (server.scheme == "https" or is_loopback(server.host)):
        token = _ask_gh(host)
    if not token:
        source = f"git's stored password for {host}"
        token = _ask_git(repository, server.scheme, host)
    if not token and project.forge == "github":
        source = f"gh's login or {source}"
    os.environ[variables[0]] = token
    try:
        yield
    except UserError as error:
        hint = error.hint and error.hint.replace("--api-url", f"codegraph.{project.forge}.url")
        raise UserError(
            error.message.replace(variables[0], source),
            hint=hint and hint.replace(variables[0], source),
        ) from None
    finally:
        del os.environ[variables[0]]


def _ask_gh(host: str) -> str:
    if not (program := shutil.which("gh")):
        return ""
    result = processes.run([program, "auth", "token", "--hostname", host], timeout=_TIMEOUT_SECONDS)
    return "" if result.status else result.stdout.decode(errors="replace").strip()


def _ask_git(repository: Repository, scheme: str, host: str) -> str:
    result = processes.run(
        ["git", "-c", "credential.interactive=false", "credential", "fill"],
        stdin=f"protocol={scheme}\nhost={host}\n\n".encode(),
        cwd=repository.root,
        env={**repository.environment, **_NO_PROMPTS},
        timeout=_TIMEOUT_SECONDS,
    )
    lines = result.stdout.decode(errors="replace").splitlines()
    return dict(line.partition("=")[::2] for line in lines).get("password", "")
