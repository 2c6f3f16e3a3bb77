"""Django loads its settings, and some modules of every app, before it runs the first test."""

import re
from collections.abc import Collection, Iterable
from functools import cached_property
from posixpath import dirname

from codegraph.base.memo import memoized
from codegraph.graph.schema import Link, split_id
from codegraph.languages.core import facts
from codegraph.selection.runners.runner import nearest
from codegraph.selection.suite import Suite
from codegraph.selection.ways.way import Way, is_registration

_LOADED_AT_START = (
    r"(?:^|/)(?:(?:apps|models|admin|urls|\w*settings)(?:\.py$|/)|migrations/|templatetags/)"
)
_URLS = r"::urlpatterns$|urls(?:/\w+)?\.py::\w*(?:urlpatterns|_urls|_patterns)$"
_ADMIN = r"(?:^|/)admin(?:\.py$|/)"


def can_be_view(node: str) -> bool:
    """Return whether a node that a list of URLs names may be a view, and not another list."""
    return bool(split_id(node)[1]) and not re.search(_URLS, node)


def is_in_list_of_urls(link: Link) -> bool:
    return link.kind != "call" and "url" in link.source and bool(re.search(_URLS, link.source))


class Django(Way):
    KIND = "framework"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._tests: dict[tuple[str, bool], list[str]] = {}

    def scan(self, path: str) -> bool:
        """Return whether a test names the admin."""
        return self.suite.is_test(path) and "admin" in self.suite.text(path)

    @memoized
    def _settings(self) -> list[str]:
        return self.files.mentioning(facts.DEFINES_KEY + "INSTALLED_APPS")

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        if not self._settings:
            return links
        # A view runs when its URL is requested, and not for all who load the list of URLs.
        links = [e._replace(passive=True) if is_in_list_of_urls(e) else e for e in links]
        if re.search(_ADMIN, split_id(node)[0]):
            return [link for link in links if not is_registration(link)]
        return links

    def watches(self, path: str) -> bool:
        if not self._settings or not path.endswith(".py") or self.suite.has_only_tests(path):
            return False
        return path.endswith("apps.py") or self._runs_at_start(path, "")

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        path, name = split_id(node)
        if self._runs_at_start(path, name):
            return self.to_tests(self._tests_of(path), node, f"Django loads {path} for each")
        if name and re.search(_ADMIN, path):
            tests = self._tests_of(path, naming_admin=True)
            return self.to_tests(tests, node, "they may open the admin's pages")
        return ()

    def _runs_at_start(self, path: str, name: str) -> bool:
        is_settings = path in self._settings or re.search(r"(?:^|/)settings/", path) is not None
        if name:
            # Django reads its settings itself, and runs the middleware and backends that they name.
            is_setting = is_settings and name.isupper() and name != "ROOT_URLCONF"
            return is_setting or (name.endswith(".ready") and path.endswith("apps.py"))
        return is_settings or re.search(_LOADED_AT_START, path) is not None

    @cached_property
    def _projects(self) -> set[str]:
        return set(map(dirname, self.files.named("manage.py")))

    def _tests_of(self, path: str, *, naming_admin: bool = False) -> list[str]:
        """Return the tests of the project that a file is in, except those reached already."""
        projects = self._projects
        key = nearest(projects, path) or "", naming_admin
        if key not in self._tests:
            inside, every = (self.suite.tests_below(each, "python") for each in (key[0], ""))
            # Tests often lie beside the folder of `manage.py`, and belong to no other project.
            others = (each for each in every if nearest(projects, each) is None)
            tests = (each for each in (*inside, *others) if each not in self.reached)
            self._tests[key] = [each for each in tests if not naming_admin or self.scanned(each)]
        return self._tests[key]
