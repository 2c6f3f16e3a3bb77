"""Reads notes, issues and merge requests from GitLab."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import Any
from urllib.parse import quote, unquote

from codegraph.base.errors import UserError
from codegraph.knowledge.forges import fields
from codegraph.knowledge.forges.client import Client, NeedsToken, NotFound, Service, connect
from codegraph.knowledge.forges.comments import (
    Comment,
    Page,
    parse_gitlab_discussion,
    parse_gitlab_note,
)
from codegraph.knowledge.forges.fields import Item
from codegraph.knowledge.forges.issues import Issue, Reference, first_comments
from codegraph.knowledge.forges.progress import ListCursor

DEFAULT_API_URL = "https://gitlab.com/api/v4"
SERVICE = Service(
    name="GitLab",
    token_variables=("GITLAB_TOKEN",),
    token_header="PRIVATE-TOKEN",
    token_prefix="",
    token_needs="the read_api scope",
    own_server_url="https://HOST/api/v4",
)
CONFIDENTIAL_WARNING = "is confidential. Whoever sees your memory can now read it."
_PROJECT = re.compile(r"\d+|[\w.+-]+(/[\w.+-]+)+", re.ASCII)


def review_pages(
    project: str, api_url: str | None, cursor: Mapping[str, Any], warn: Callable[[str], None]
) -> Iterator[Page]:
    """Yield a project's new review comments, in batches.

    Notes cannot be listed by time, so a merge request that changed is read whole.
    """
    requests = f"projects/{_project_id(project)}/merge_requests"
    progress = ListCursor(cursor.get("requests", {}))
    query = {"state": "all", "order_by": "updated_at", "sort": "asc"}
    with connect(SERVICE, api_url or DEFAULT_API_URL, warn) as api:
        for batch in progress.walk_forward(api, requests, query, "updated_after"):
            for request in batch:
                comments = _comments(api, requests, request, warn)
                progress.finish(request)
                yield Page(comments, {"requests": progress.saved()})
    yield Page([], {"requests": progress.saved()})


def _comments(
    api: Client, requests: str, request: Item, warn: Callable[[str], None]
) -> list[Comment]:
    if fields.number(request, "user_notes_count") == 0:
        return []
    number = fields.identifier(request, "iid")
    try:
        discussions = api.get_all(f"{requests}/{number}/discussions")
    except NotFound:
        warn(f"The server answered 404 for the discussions of merge request !{number}.")
        return []
    url = fields.text(request, "web_url")
    return [comment for each in discussions for comment in parse_gitlab_discussion(each, url)]


def listing_of(reference: Reference) -> str:
    kind = "merge_requests" if reference.sign == "!" else "issues"
    return f"projects/{_project_id(reference.project)}/{kind}"


def changed_since(since: str | None) -> Mapping[str, str]:
    bound = {"updated_after": since} if since else {}
    return {"state": "all", "order_by": "updated_at", "sort": "desc", **bound}


def read_issue(api: Client, reference: Reference, item: Item, warn: Callable[[str], None]) -> Issue:
    url, notes = (
        fields.web_url(item, "web_url"),
        f"{listing_of(reference)}/{reference.number}/notes",
    )
    comments: list[Comment] | None = []
    if fields.number(item, "user_notes_count") != 0:
        try:
            oldest_first = {"order_by": "created_at", "sort": "asc"}
            comments = list(map(parse_gitlab_note, first_comments(api, notes, oldest_first, warn)))
        except NeedsToken:
            comments = None
    if fields.flag(item, "confidential"):
        warn(f"{reference} {CONFIDENTIAL_WARNING}")
    return Issue(
        url=url,
        title=fields.text(item, "title"),
        body=fields.text(item, "description"),
        author=fields.login(fields.nested(item, "author"), "username"),
        state=fields.text(item, "state").replace("opened", "open"),
        updated=fields.time_field(item, "updated_at"),
        comments=comments,
    )


def _project_id(project: str) -> str:
    name = unquote(project).strip().strip("/").removesuffix(".git")
    if not _PROJECT.fullmatch(name):
        # Not repeated, since a clone URL may hold a token.
        raise UserError(
            "A GitLab project is named as GROUP/NAME, or by its number.",
            hint="Leave out the server. For one of your own, name it in --api-url.",
        )
    return quote(name, safe="")
