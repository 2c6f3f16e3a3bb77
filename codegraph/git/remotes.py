"""Finds where a repository is hosted, from the URLs of its remotes.

The git hook needs this to name issues, so it does not use GitPython.
"""

import re
from collections.abc import Iterable
from typing import NamedTuple

from codegraph.git.repository import Repository

_URL = re.compile(
    r"(?:(?P<scheme>https?)://(?:[^/]*@)?(?P<server>[^/]+)/"
    r"|(?:ssh|git|git\+ssh)://(?:[^/]*@)?(?P<ssh>[^/:]+)(?::\d*)?/"
    r"|(?:[^/]*@)?(?P<scp>[^/:\\]{2,}):(?!//)/?)"
    r"(?P<project>[\w.+-]+(?:/[\w.+-]+)+)/*"
)
# Also matches an ssh alias for a second account, or the host that takes ssh on port 443.
_PUBLIC_HOST = re.compile(r"(?:ssh\.|altssh\.|www\.)?(github|gitlab)(?:\.com)?(?:[-_][\w-]+)?")
_PUBLIC_REMOTE = re.compile(r"(?:^|[@/.])git(?:hub|lab)\.com[:/]")
_URL_KEYS = r"^(remote\..*|codegraph\.git(hub|lab))\.url$"
_SETTING = re.compile(r"(?m)^(\w+)\t(\S+) ?(.*)")
_HOST = re.compile(r"^\w+://([^/:]*).*")
_API_URL = re.compile(r"(https?://[^@\s]+)/api/v[34]/?")


class HostedProject(NamedTuple):
    """A project on a hosting site. `site` is a scheme, a host and any sub-path, with no login."""

    site: str
    project: str

    @property
    def forge(self) -> str | None:
        """The kind of site, `github` or `gitlab`, if the host's name tells."""
        return next((name for name in ("gitlab", "github") if name in self.site), None)


def find_hosted_project(repository: Repository) -> HostedProject | None:
    """Find the project that the remotes point at."""
    return find_project_and_apis(repository)[0]


def find_project_and_apis(repository: Repository) -> tuple[HostedProject | None, dict[str, str]]:
    """Find the remotes' project, and the API URLs in git's config that are meant for it, by forge.

    `upstream` comes first, since a fork's commits name the issues of its source. A URL that is set
    for all of a user's clones is meant only for those on its own host.
    """
    listed = repository.try_git("config", "--show-scope", "--get-regexp", _URL_KEYS) or ""
    settings = _SETTING.findall(listed)
    urls = {key: url for _, key, url in reversed(settings) if key.startswith("remote.")}
    names = ("remote.upstream.url", "remote.origin.url", *reversed(urls))
    remote = next((urls[name] for name in names if parse_remote(urls.get(name, ""))), "")
    if (home := parse_remote(remote)) is None:
        return None, {}
    apis = {
        key.split(".")[1]: url
        for scope, key, url in settings
        if key.startswith("codegraph.") and (scope in ("local", "worktree") or _serves(url, home))
    }
    return _on_the_web(home, remote, apis.values()), {k: url for k, url in apis.items() if url}


def _serves(api_url: str, home: HostedProject) -> bool:
    host, own = (_HOST.sub(r"\1", each).lower() for each in (api_url, home.site))
    return f".{host}".endswith(f".{own}")


def web_root(api_url: str) -> str | None:
    """Return where a self-hosted forge's pages are, if its API's URL has the usual form."""
    found = _API_URL.fullmatch(api_url)
    return found[1] if found else None


def _on_the_web(home: HostedProject, remote: str, api_urls: Iterable[str]) -> HostedProject:
    """Correct a project's site by its API's URL.

    A remote does not show where a sub-path ends, and one for ssh may have an alias for a host.
    """
    roots = list(filter(None, map(web_root, api_urls)))
    if not remote.startswith(("http://", "https://")):
        roots = [root for root in roots if _serves(root, home)] or roots
        is_public = _PUBLIC_REMOTE.search(remote)
        return home._replace(site=roots[0]) if roots and not is_public else home
    address = f"{home.site}/{home.project}"
    root = next((each for each in roots if address.startswith(f"{each}/")), home.site)
    return HostedProject(root, address[len(root) + 1 :])


def parse_remote(url: str) -> HostedProject | None:
    """Parse a remote's URL. Return None for a local path."""
    match = _URL.fullmatch(url.strip())
    if not match:
        return None
    host = (match["server"] or match["ssh"] or match["scp"]).lower()
    project = match["project"].removesuffix(".git")
    public = _PUBLIC_HOST.fullmatch(host)
    if public and (not match["server"] or host.endswith(".com")):
        return HostedProject(f"https://{public[1]}.com", project)
    return HostedProject(f"{match['scheme'] or 'https'}://{host}", project)
