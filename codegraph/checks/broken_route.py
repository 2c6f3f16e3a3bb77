"""`broken-route`: a client calls an HTTP route that the change removes."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegraph.checks.context import CheckContext
from codegraph.checks.findings import RawFinding
from codegraph.graph.keyed import http
from codegraph.graph.removed_endpoints import route_shape
from codegraph.graph.schema import node_id
from codegraph.impact.blind_spots import edited_blind_bodies
from codegraph.impact.diff import Diff

if TYPE_CHECKING:
    from codegraph.graph.endpoints import Endpoint
    from codegraph.languages.core.routes.declared import Request

KIND = "broken-route"


def find(context: CheckContext) -> Iterator[RawFinding]:
    diff, seen = context.diff, set()
    lost = http.of(diff.new).removed_by(diff)
    # A block with a syntax error may still declare a route, or mount those of an untouched file.
    blind = {spot.path for spot in edited_blind_bodies(diff)}
    if lost and (blind := set(filter(http.of(diff.old).serves, blind))):
        lost = [each for each in lost if each.endpoint.path in diff.touched - blind]
    # A request that matched several endpoints is reported for the most literal one.
    for removed in sorted(lost, key=lambda each: each.endpoint.route.count("{")):
        endpoint, cause = removed.endpoint, removed.cause
        for path, request, certainty in http.of(diff.new).endpoints.requests_to(endpoint):
            if certainty == "possible" or (path, request) in seen:
                continue
            seen.add((path, request))
            if _is_answered(diff, path, request, endpoint):
                continue
            if not _was_sent(diff, path, request, endpoint):
                continue
            caller = node_id(path, diff.new.files.outline(path).symbol_at(request.line))
            message = f"{endpoint.method} {endpoint.route} is no longer served by {endpoint.path}"
            subject = (endpoint.id, caller)
            yield RawFinding(KIND, "warning", path, request.line, message, subject, cause)


def _was_sent(diff: Diff, path: str, request: "Request", endpoint: "Endpoint") -> bool:
    """Return whether a request counts as a client's.

    One that the change adds to a test most likely checks that the route is gone.
    """
    if path not in diff.touched or not diff.new.is_test(path):
        return True
    before = http.of(diff.old).endpoints.requests_to(endpoint)
    return any(home == path and each[:2] == request[:2] for home, each, _ in before)


def _is_answered(diff: Diff, path: str, request: "Request", lost: "Endpoint") -> bool:
    """Return whether another endpoint now answers the request."""
    from codegraph.languages.core.routes.urls import HOLE, needs_unknown_prefix

    endpoints = http.of(diff.new).endpoints
    last = request.url.path.rpartition("/")[2]
    is_word = HOLE not in last and last.isalpha()
    for home in endpoints.route_files:
        for each in endpoints.served_in(home) if endpoints.may_call(path, home) else ():
            if _may_have_moved(diff, lost, each):
                return True
            # `/users/{id}` takes `/users/me`, but has no answer for it.
            wants_id = is_word and re.search(r"(?:id|pk)\}$", each.route, re.IGNORECASE)
            if each.match_request(request) != "inferred":
                continue
            # An unknown prefix could be anything, but the lost route shows what the request meant.
            is_shorter = each.route.count("/") <= lost.route.count("/")
            is_stretched = is_shorter and needs_unknown_prefix(request.url, each.route)
            if not ((wants_id or is_stretched) and _existed_before(diff, each)):
                return True
    return False


def _may_have_moved(diff: Diff, lost: "Endpoint", other: "Endpoint") -> bool:
    """Return whether a new route in another file may be the lost one, under a prefix of its own."""
    if other.path == lost.path or other.path not in diff.touched:
        return False
    (method, whole), (other_method, end) = route_shape(lost), route_shape(other)
    return (
        method == other_method
        and whole.endswith(end)
        and not _existed_before(diff, other)
        and http.of(diff.new).endpoints.may_have_unseen_prefix(other)
    )


def _existed_before(diff: Diff, endpoint: "Endpoint") -> bool:
    return route_shape(endpoint) in map(
        route_shape, http.of(diff.old).endpoints.served_in(endpoint.path)
    )
