"""A test that drives a browser runs the whole application, on both sides of the network."""

import re
from collections.abc import Iterable, Iterator, Sequence

from codegraph.graph.schema import Link, node_id
from codegraph.languages import family_of
from codegraph.languages.core.names import word_set
from codegraph.selection.ways.way import Way

_DRIVERS = word_set(
    """playwright Playwright selenium Selenium puppeteer webdriver @wdio testcafe nightwatch
    splinter chromedp go-rod selenide Dusk Panther detox fantoccini thirtyfour"""
)
_IMPORT = r"""\s*+(?:import|from|using|require|use|const|let|var|\}|"[\w./-]++"$)"""
# Where the runner supplies the browser, no import shows it.
_COMMANDS = word_set("page.goto cy.visit browser.url browser.visit live_server.url live_server_url")
_BY_PATH = r"\.cy\.\w+$|(?:^|/)(?:cypress/|(?:spec|test)/(?:system|features)/.*\.rb$)"
_REASON = "they drive a browser, which may run the changed code"


class Browsers(Way):
    KIND = "browser"

    def scan(self, path: str) -> bool:
        return self.suite.may_serve_tests(path) and _has_browser(self.suite.text(path))

    def guess_for_any(self, changed: Sequence[str]) -> Iterable[Link]:
        return (self.link(node, changed[0], _REASON) for node in self._drivers())

    def _drivers(self) -> Iterator[str]:
        playwright = self.suite.runners["playwright"]
        for path in self.suite.test_code:
            is_test = path in self.suite.tests
            if is_test and (re.search(_BY_PATH, path) or playwright.collects(path)):
                yield path
            elif self.scanned(path):
                # A `conftest.py` serves all tests, and only some ask for its fixtures.
                is_shared = family_of(path) == "python" and not is_test
                yield from self._users_in(path) if is_shared else self.graph.with_members(path)

    def _users_in(self, path: str) -> Iterator[str]:
        """Yield the symbols of a file that use a driver's package, or its commands."""
        commands = "|".join(map(re.escape, sorted(_COMMANDS)))
        yield from (each.node for each in self.suite.search(commands, [path]))
        for use in self.files.all_uses(path):
            if use.scope and any(driver in use.expression for driver in _DRIVERS):
                yield node_id(path, use.scope)


def _has_browser(text: str) -> bool:
    named = [driver for driver in _DRIVERS if driver in text]
    lines = (line for line in text.split("\n") if any(e in line for e in named)) if named else ()
    return any(each in text for each in _COMMANDS) or any(re.match(_IMPORT, e) for e in lines)
