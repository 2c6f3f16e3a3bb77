"""Django loads its settings, and some modules of every app, before it runs the first test."""

import re
from collections.abc import Iterable, Iterator, Sequence
from posixpath import dirname

from codegraph.base.memo import memo, memoized
from codegraph.graph.schema import ENDPOINT_PREFIX, Link, split_id
from codegraph.languages.core import facts
from codegraph.selection.runners.runner import nearest
from codegraph.selection.suite import Suite
from codegraph.selection.ways.way import Way, is_registration

_LOADED_AT_START = (
    r"(?:^|/)(?:(?:apps|models|admin|urls|\w*settings)(?:\.py$|/)|migrations/|templatetags/)"
)
_URLS = r"::urlpatterns$|urls(?:/\w+)?\.py::\w*(?:urlpatterns|_urls|_patterns)$"
_ADMIN = r"(?:^|/)admin(?:\.py$|/)"


def is_routed_unseen(node: str, links: Sequence[Link]) -> bool:
    """Return whether Django serves a symbol at a URL that the graph has no endpoint for."""
    is_routed = any(map(_is_in_list_of_urls, links))
    has_endpoint = any(each.source.startswith(ENDPOINT_PREFIX) for each in links)
    return is_routed and not has_endpoint and bool(split_id(node)[1]) and not re.search(_URLS, node)


def _is_in_list_of_urls(link: Link) -> bool:
    return link.kind != "call" and "url" in link.source and bool(re.search(_URLS, link.source))


class Django(Way):
    KIND = "framework"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._admin_tests: dict[str, list[str]] = memo()
        self._has_admin: dict[str, bool] = memo()

    def _names_admin(self, test: str) -> bool:
        if test not in self._has_admin:
            self._has_admin[test] = "admin" in self.suite.text(test)
        return self._has_admin[test]

    @memoized
    def _settings(self) -> list[str]:
        return self.files.mentioning(facts.DEFINES_KEY + "INSTALLED_APPS")

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        if not self._settings:
            return links
        # A view runs when its URL is requested, and not for all who load the list of URLs.
        links = [e._replace(passive=True) if _is_in_list_of_urls(e) else e for e in links]
        if re.search(_ADMIN, split_id(node)[0]):
            return [link for link in links if not is_registration(link)]
        return links

    def guess(self, node: str, links: Sequence[Link]) -> Iterable[Link]:
        path, name = split_id(node)
        if not self._settings or not path.endswith(".py") or self.suite.has_only_tests(path):
            return ()
        if self._runs_at_start(path, name):
            return self.to_tests(self._tests_of(path), node, f"Django loads {path} for each")
        if name and re.search(_ADMIN, path):
            if path not in self._admin_tests:
                tests = self._tests_of(path)
                self._admin_tests[path] = [p for p in tests if self._names_admin(p)]
            return self.to_tests(self._admin_tests[path], node, "they may open the admin's pages")
        return ()

    def _runs_at_start(self, path: str, name: str) -> bool:
        is_settings = path in self._settings or re.search(r"(?:^|/)settings/", path) is not None
        if name:
            # Django reads its settings itself, and runs the middleware and backends that they name.
            is_setting = is_settings and name.isupper() and name != "ROOT_URLCONF"
            return is_setting or (name.endswith(".ready") and path.endswith("apps.py"))
        return is_settings or re.search(_LOADED_AT_START, path) is not None

    def _tests_of(self, path: str) -> Iterator[str]:
        """Yield the tests of the project that a file is in."""
        projects = set(map(dirname, self.files.named("manage.py")))
        inside = self.suite.tests_below(nearest(projects, path) or "", "python")
        # Tests often lie beside the folder of `manage.py`, and belong to no other project.
        others = (p for p in self.suite.tests_below("", "python") if nearest(projects, p) is None)
        yield from (*inside, *others)
