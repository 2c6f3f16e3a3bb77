"""The connectors for GitHub and GitLab."""

import json
import re
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from urllib.parse import urlsplit

from codegraph.base.errors import UserError
from codegraph.git.remotes import web_root
from codegraph.knowledge.documents.markdown import close_open_block
from codegraph.knowledge.forges import github, gitlab
from codegraph.knowledge.forges.client import Client, NotFound, connect
from codegraph.knowledge.forges.issues import Forge, Issue, Reference, recently_changed
from codegraph.knowledge.forges.rate_limits import RateLimited
from codegraph.model.connectors import FetchRequest, Resource
from codegraph.traces.issues import COMMENT_HEADING, ISSUE_URL, number_prefix

_MAX_PAGES = 30  # Half of what GitHub gives in an hour without a token.
_SHORT_REFERENCE = re.compile(r"(?:(?P<project>[\w.+/-]*)(?P<sign>[#!]))?(?P<number>[0-9]{1,12})")


class ForgeConnector:
    """Fetches issues and pull requests from GitHub or GitLab.

    A token goes only to the public `site`'s API or the user's `api_url`, whatever a URL says.
    """

    def __init__(self, forge: Forge, site: str) -> None:
        self._forge, self._site = forge, site
        self._name = forge.SERVICE.name

    def fetch(self, request: FetchRequest) -> Resource | None:
        reference = self._reference(request)
        path = f"{self._forge.listing_of(reference)}/{reference.number}"
        with self._connect(request.api_url, request.warn) as api:
            if not (found := api.get_one(path, request.cursor)):
                return None
            item, etag = found
            issue = self._forge.read_issue(api, reference, item, request.warn)
        if issue.comments is None:
            problem = (
                f"{self._name} gives comments only with {self._forge.SERVICE.token_variables[0]}"
            )
            if request.cursor:
                raise UserError(f"{problem}, and the stored comments would be lost.")
            request.warn(f"{problem}, so they are left out.")
        return Resource(
            resource=str(reference),
            url=issue.url,
            title=issue.title,
            text=_as_markdown(issue),
            author=issue.author or None,
            state=issue.state or None,
            updated=issue.updated,
            cursor=None if issue.comments is None else etag,
        )

    def changed(
        self, requests: Sequence[FetchRequest], cursor: str | None
    ) -> tuple[list[str], str]:
        """Return the resources that may have changed, and the next cursor.

        It reads each project's listing, as long as that takes fewer requests than one per resource.
        """
        lists: dict[str, dict[int, FetchRequest]] = {}
        for request in requests:
            reference = self._reference(request)
            lists.setdefault(self._forge.listing_of(reference), {})[reference.number] = request
        before = json.loads(cursor or "{}")
        next_cursors = {listing: before.get(listing) for listing in lists}
        changed: dict[str, set[int] | None] = {}
        with self._connect(requests[0].api_url, requests[0].warn) as api:
            for listing, by_number in lists.items():
                try:
                    changed[listing], next_cursors[listing] = recently_changed(
                        api,
                        self._forge,
                        listing,
                        next_cursors[listing],
                        min(len(by_number), _MAX_PAGES),
                    )
                except NotFound:
                    changed[listing] = None
                except RateLimited:
                    if not changed:
                        raise
                    break  # Anything in the remaining lists may have changed.
        stale = [
            request.resource
            for listing, by_number in lists.items()
            for number, request in by_number.items()
            if (numbers := changed.get(listing)) is None or number in numbers or not request.cursor
        ]
        return stale, json.dumps(next_cursors)

    def _connect(
        self, api_url: str | None, warn: Callable[[str], None]
    ) -> AbstractContextManager[Client]:
        service = self._forge.SERVICE._replace(after_failure="Nothing was changed.")
        return connect(service, api_url or self._forge.DEFAULT_API_URL, warn)

    def _reference(self, request: FetchRequest) -> Reference:
        text = request.resource.strip()
        if found := ISSUE_URL.match(text):
            self._require_api(found["site"], request)
            project = _project_at(f"{found['site']}/{found['project']}", request)
            sign = number_prefix(found)
        elif found := _SHORT_REFERENCE.fullmatch(text):
            project, sign = found["project"] or self._own_project(request), found["sign"] or "#"
        else:
            # Not repeated, since a URL may hold a token.
            raise UserError(
                f"That does not name an issue or request on {self._name}.",
                hint="Give its number, OWNER/NAME#NUMBER or its URL."
                + (" A merge request is '!NUMBER'." if self._forge is gitlab else ""),
            )
        return Reference(project, sign if self._forge is gitlab else "#", int(found["number"]))

    def _own_project(self, request: FetchRequest) -> str:
        if request.remote is None:
            raise UserError(
                "No remote of this repository says which project that number is in.",
                hint="Give OWNER/NAME#NUMBER, or a URL.",
            )
        remote = urlsplit(request.remote)
        self._require_api(f"{remote.scheme}://{remote.netloc}", request)
        return _project_at(request.remote, request)

    def _require_api(self, site: str, request: FetchRequest) -> None:
        host = site.partition("://")[2].lower().removeprefix("www.")
        if host != self._site and not request.api_url:
            example = self._forge.SERVICE.own_server_url.replace("https://HOST", site)
            raise UserError(
                f"The project is on {host}, and not on {self._site}.",
                hint=f"If that server runs {self._name} and may have your token, add --api-url "
                f"{example}, or set that once: git config codegraph.{self._name.lower()}.url URL",
            )


def _project_at(address: str, request: FetchRequest) -> str:
    """Return the project's name in its web address, without the server's own sub-path."""
    sub_path = urlsplit(web_root(request.api_url or "") or "").path
    return urlsplit(address).path.removeprefix(f"{sub_path}/").strip("/")


def _as_markdown(issue: Issue) -> str:
    parts = [close_open_block(issue.body)]
    for comment in sorted(issue.comments or (), key=lambda each: each.created):
        if comment.body.strip() and not (comment.is_automatic or comment.is_confidential):
            author = f"@{comment.author}" if comment.author else "a deleted account"
            place = f" on {comment.path}" if comment.path else ""
            heading = f"# {COMMENT_HEADING}{author}{place}, {comment.created[:10]}"
            parts += [heading, close_open_block(comment.body)]
    return "\n\n".join(parts)


GITHUB = ForgeConnector(github, "github.com")
GITLAB = ForgeConnector(gitlab, "gitlab.com")
