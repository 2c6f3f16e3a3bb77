"""Says which project a clone observes in the browser, and from which server it is fetched.

Both come from git's config alone, so that a page cannot choose where a token goes.
"""

from typing import NamedTuple

from codegraph.base.errors import UserError
from codegraph.git.remotes import find_project_and_apis
from codegraph.git.repository import Repository
from codegraph.traces.issues import ISSUE_URL, number_prefix

_PUBLIC_SITES = {"github": "https://github.com", "gitlab": "https://gitlab.com"}


class ObservedProject(NamedTuple):
    """A clone's project. `api_url` is None for the forge's public site."""

    site: str
    name: str
    forge: str
    api_url: str | None

    @property
    def url(self) -> str:
        return f"{self.site}/{self.name}"

    def resource_at(self, address: str) -> str | None:
        """Return `OWNER/NAME#123` if the address is exactly that of one of the project's items."""
        found = ISSUE_URL.fullmatch(address)
        if not found or f"{found['site']}/{found['project']}".lower() != self.url.lower():
            return None
        sign = number_prefix(found) if self.forge == "gitlab" else "#"
        return f"{self.name}{sign}{int(found['number'])}"


def find_observed_project(repository: Repository) -> ObservedProject:
    """Find the project of the clone's remote. Raise if its API is not known."""
    home, apis = find_project_and_apis(repository)
    if home is None:
        raise UserError(
            "No remote of this repository is on GitHub or GitLab, so there is nothing to observe.",
            hint="Add one with `git remote add origin URL`.",
        )
    host = home.site.split("/")[2]
    # The surest sign of which forge it is comes first.
    for candidates in (
        [name for name, site in _PUBLIC_SITES.items() if site == home.site],
        [name for name in apis if host.lower() in apis[name].lower().split("/")],
        [name for name in apis if home.forge in (name, None)],
    ):
        if len(candidates) == 1:
            forge = candidates[0]
            return ObservedProject(home.site, home.project, forge, apis.get(forge))
    raise UserError(
        f"It is not known which API serves {host}.",
        hint=f"Set just one: `git config codegraph.github.url {home.site}/api/v3` or "
        f"`git config codegraph.gitlab.url {home.site}/api/v4`.",
    )
