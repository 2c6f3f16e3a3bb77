"""Pages opened in a real Chromium."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_NAMES = ("chromium", "chromium-browser", "google-chrome")


def _program():
    program = next(filter(None, map(shutil.which, _NAMES)), None)
    if program is None:
        missing = "No Chromium is on the path. On Debian: apt-get install chromium"
        (pytest.fail if os.environ.get("CI") else pytest.skip)(missing)
    return program


@contextmanager
def chromium():
    program = _program()
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program)


@contextmanager
def chromium_with_extension(profile, extension):
    """Start a browser that can reach only this machine."""
    program = _program()
    only_loopback = "MAP * ~NOTFOUND, EXCLUDE 127.0.0.1, EXCLUDE localhost"
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch_persistent_context(
            profile,
            executable_path=program,
            ignore_default_args=["--disable-extensions"],
            args=[
                f"--load-extension={extension}",
                f"--host-resolver-rules={only_loopback}",
                "--no-proxy-server",
                "--disable-gpu",
            ],
        ) as browser,
    ):
        yield browser


class Tab:
    """`trouble` gathers script errors, policy violations, dialogs and requests for anything."""

    def __init__(self, browser):
        self.page = page = browser.new_page(viewport={"width": 1440, "height": 860})
        self.trouble, self._url = [], None
        page.set_default_timeout(15_000)
        page.on("pageerror", self.trouble.append)
        page.on("console", lambda message: self.trouble.append(message.text))
        page.on("dialog", lambda dialog: (self.trouble.append(dialog.message), dialog.dismiss()))
        page.on("request", lambda r: r.url == self._url or self.trouble.append(r.url))

    def open(self, file):
        self._url = file.as_uri()
        self.page.goto(self._url)

    def texts(self, selector):
        return self.page.locator(selector).all_text_contents()

    def panel(self):
        return self.page.text_content("#panel")

    def section(self, title):
        return self.page.locator("section", has=self.page.locator("h3", has_text=title))

    def node(self, node_id):
        return self.page.locator("#stage").get_by_title(node_id, exact=True)

    def find(self, words):
        self.page.fill("#search", words)
        self.page.keyboard.press("Enter")

    def focused(self):
        return self.page.evaluate("document.activeElement.title")
