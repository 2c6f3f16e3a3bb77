"""A test's request whose URL is not known, or that follows redirects, may reach any route."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from typing import Any

from codegraph.graph.keyed import http
from codegraph.graph.schema import ENDPOINT_PREFIX, Link
from codegraph.selection.suite import Place, Suite
from codegraph.selection.ways.django import can_be_view, is_in_list_of_urls
from codegraph.selection.ways.way import Way

_REQUEST = r"(?i:client)\.(?:get|post|put|patch|delete|head|options|generic|request|open)\("
_FOLLOWS = r"[^\n]*follow(?:_redirects)?=True"
_ENDPOINT, _ROUTED, _HAS_ENDPOINT = "endpoint", "in a list of URLs", "has an endpoint"


class WebClients(Way):
    KIND = "request"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._reasons: set[str] = set()

    def scan(self, path: str) -> list[tuple[bool, tuple[Any, ...]]]:
        """Return the requests of test code, each with whether it is unknown where it leads."""
        is_searched = path.endswith(".py") and self.suite.may_serve_tests(path)
        places = list(self.suite.search(_REQUEST, [path] if is_searched else []))
        known = self._lines_with_urls(path) if places else set()
        return [
            (e.line not in known or bool(re.match(_FOLLOWS, e.text)), (*e[:3],)) for e in places
        ]

    def find_signs(self, node: str, links: Sequence[Link]) -> Iterator[str]:
        if node.startswith(ENDPOINT_PREFIX):
            yield _ENDPOINT
        if any(map(is_in_list_of_urls, links)):
            yield _ROUTED
        if any(each.source.startswith(ENDPOINT_PREFIX) for each in links):
            yield _HAS_ENDPOINT

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        if _ENDPOINT in signs:
            reason = "they request a URL that is not known"
        elif _HAS_ENDPOINT not in signs and can_be_view(node):
            reason = "they send requests, and a changed view has no known URL"
        else:
            return ()
        if reason in self._reasons:
            return ()
        self._reasons.add(reason)
        places = (
            Place(source, path, line, "")
            for each in self.suite.test_code
            for is_unknown, (source, path, line) in self.scanned(each) or ()
            if is_unknown or _ENDPOINT not in signs
        )
        return self.to_places(places, node, reason)

    def _lines_with_urls(self, path: str) -> set[int]:
        named = (key for key in self.files.keys(path) if key.namespace == "url")
        requests = http.of(self.graph).endpoints.requests_in(path)
        return {key.line for key in named} | {each.line for each in requests}
