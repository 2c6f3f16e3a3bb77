"""The extension in a real Chromium, with the real host and the local forge.

The tests wait for conditions. Each short look is timed inside the extension's worker, where a timer
of one second fires before the extension's three, however slow the machine is.
"""

import re
import shlex
import shutil
import sys
import time

import pytest
from playwright.sync_api import expect

from codegraph.browser import clones, install, registration
from codegraph.git.repository import Repository
from support.browser import chromium_with_extension
from support.desktop import fetched, observed_clone, opt_in, store_token, use_home
from support.forge_server import PROJECT, Reply, at

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(sys.platform != "linux", reason="The profile's path is that of Linux."),
]
PATIENCE_SECONDS = 120
PAGE = Reply(200, b"<title>Private title</title>Private text", {"Content-Type": "text/html"})


class Desktop:
    """A running browser. `addresses` tells what has reached the host."""

    def __init__(self, profile):
        self.profile, self.folder = profile, clones.install_dir()
        self.log = profile.parent / "sent"
        self.log.touch()

    def start(self):
        return chromium_with_extension(self.profile, self.folder / "extension")

    def attach(self, browser):
        self.browser = browser
        browser.set_default_timeout(PATIENCE_SECONDS * 1000)
        self.page = browser.pages[0]
        self.worker = (browser.service_workers or [None])[0]
        self.worker = self.worker or browser.wait_for_event("serviceworker")
        self.wait_until(lambda: self.run("return Boolean(self.chrome?.action)"))

    def record_messages(self):
        launcher = registration.launcher_path(self.folder)
        tee = f"\ntee -a {shlex.quote(str(self.log))} | "
        launcher.write_text(launcher.read_text().replace("\nexec ", tee))

    def addresses(self):
        text = self.log.read_text(errors="replace")
        assert not re.search("Private|secret", text)
        return re.findall(r'"address":"(.*?)"', text)

    def run(self, script):
        sleep = "const sleep = (ms) => new Promise((wake) => setTimeout(wake, ms));"
        return self.worker.evaluate(f"async () => {{ {sleep} {script} }}")

    def stay(self):
        self.run("await sleep(3600)")

    def wait_until(self, condition):
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, self.looks()
            self.page.wait_for_timeout(300)

    def looks(self):
        return self.run("return (await chrome.storage.local.get()).looks ?? {}")

    def wait_until_sent(self, address):
        self.wait_until(lambda: "sent" in self.looks().get(address, {}))

    def badge(self):
        return self.run("return chrome.action.getBadgeText({})")

    def popup(self):
        self.page.goto(f"chrome-extension://{registration.EXTENSION_ID}/popup.html")

    def shows(self, text):
        expect(self.page.locator("body")).to_contain_text(text, timeout=PATIENCE_SECONDS * 1000)


@pytest.fixture
def desktop(shop, forge, tmp_path, monkeypatch):
    profile = use_home(monkeypatch, tmp_path / "home")
    forge.intercept = lambda request: None if request.path.startswith("/api/") else PAGE
    forge.set_issue(7, "Round once", "It was rounded twice.", pull_request={})
    forge.set_pull(7, updated=at(7))
    observed_clone(shop, forge)
    return Desktop(profile)


def test_only_three_seconds_in_focus_on_an_opted_in_item_count(desktop, shop, forge):
    project = f"{forge.origin}/{PROJECT}"
    desktop.record_messages()
    with desktop.start() as browser:
        desktop.attach(browser)
        page = desktop.page
        # A tab in the background all along, a short look, and another repository.
        page.goto(f"{forge.origin}/acme/shop-two/issues/12")
        desktop.run(f"""
            await chrome.tabs.create({{url: "{project}/issues/1", active: false}});
            const [first] = await chrome.tabs.query({{active: true}});
            const tab = await chrome.tabs.create({{url: "{project}/issues/2", active: false}});
            while ((await chrome.tabs.get(tab.id)).status !== "complete") await sleep(100);
            await chrome.tabs.update(tab.id, {{active: true}});
            await sleep(1000);
            await chrome.tabs.update(first.id, {{active: true}});
        """)
        desktop.stay()
        # Another kind of page.
        page.goto(f"{project}/issues?q=/issues/3")
        desktop.stay()

        opened = desktop.run("return Date.now()")
        page.goto(f"{project}/issues/12?token=secret#secret")
        desktop.wait_until(desktop.looks)
        assert desktop.run("return Date.now()") - opened >= 3000
        desktop.wait_until_sent(f"{project}/issues/12")
        assert fetched(shop) == ["acme/shop#12"]

        # A single-page app moves on to a sub-page of a pull request, and then back.
        page.evaluate("history.pushState({}, '', '/Acme/Shop/pull/7/files')")
        desktop.wait_until_sent(f"{project}/pull/7")
        page.evaluate("history.back()")
        desktop.stay()

        # The active tab of a window that has lost the focus.
        desktop.run("""
            const {id} = await chrome.windows.getLastFocused();
            await chrome.windows.update(id, {state: "minimized"});
            while ((await chrome.windows.get(id)).focused) await sleep(100);
        """)
        page.evaluate("history.pushState({}, '', '/acme/shop/issues/4')")
        desktop.stay()
        assert sorted(desktop.looks()) == [f"{project}/issues/12", f"{project}/pull/7"]
        assert desktop.addresses() == [f"{project}/issues/12", f"{project}/pull/7"]
        assert fetched(shop) == ["acme/shop#12", "acme/shop#7"]
        assert desktop.badge() == ""


def test_a_failure_names_its_cause_and_the_look_is_kept(desktop, shop, forge):
    address, serve = f"{forge.origin}/{PROJECT}/issues/12", forge.intercept
    launcher = registration.launcher_path(desktop.folder)
    launcher.write_text(launcher.read_text().replace(sys.executable, "/gone/python"))
    with desktop.start() as browser:
        desktop.attach(browser)
        desktop.page.goto(address)
        desktop.wait_until(lambda: desktop.badge() == "!")
        desktop.popup()
        desktop.shows("codegraph is missing or cannot start")

    # The look outlives the browser, whose start is a reason to try again.
    opt_in(shop)
    store_token(shop, "expired")
    with desktop.start() as browser:
        desktop.attach(browser)
        desktop.popup()
        desktop.shows("GitHub rejected the token in git's stored password for 127.0.0.1")

        forge.intercept = lambda request: Reply(503, {"message": "<b>Down"}, {"Retry-After": 900})
        store_token(shop, forge.token)
        desktop.page.click("#retry")
        desktop.shows("(503 <b>Down)")
        assert (desktop.badge(), fetched(shop)) == ("!", [])

        # Its time comes while the worker is stopped, and the alarm wakes that.
        expect(desktop.page.locator("#retry")).to_be_enabled(timeout=PATIENCE_SECONDS * 1000)
        forge.intercept = serve
        desktop.run = lambda script: desktop.page.evaluate(f"async () => {{ {script} }}")
        assert desktop.run("return chrome.alarms.get('retry')")
        workers = browser.new_cdp_session(desktop.page)
        workers.send("ServiceWorker.enable")
        running = "return chrome.runtime.getContexts({contextTypes: ['BACKGROUND']})"

        def stop_worker():
            workers.send("ServiceWorker.stopAllWorkers")
            return not desktop.run(running)

        desktop.wait_until(stop_worker)
        desktop.run(f"""
            const {{looks}} = await chrome.storage.local.get();
            looks["{address}"].due = 0;
            await chrome.storage.local.set({{looks}});
            await chrome.alarms.create("retry", {{when: Date.now()}});
        """)
        desktop.wait_until_sent(address)
        desktop.wait_until(lambda: desktop.badge() == "")
        assert fetched(shop) == ["acme/shop#12"]


def test_opting_in_and_out_counts_while_the_browser_runs(desktop, shop, make, forge):
    site = f"http://localhost:{forge.origin.rpartition(':')[2]}"
    address = f"{site}/{PROJECT}/-/merge_requests/5"
    forge.set_merge_request(5, title="Round once", description="", state="merged")
    with desktop.start() as browser:
        desktop.attach(browser)
        desktop.popup()
        desktop.shows(f"{forge.origin}/{PROJECT}")
        on_gitlab = observed_clone(make(), forge, "gitlab", site)
        install.opt_out(Repository.discover(shop.root))
        desktop.record_messages()
        desktop.page.goto(f"{forge.origin}/{PROJECT}/issues/12")
        desktop.stay()
        desktop.page.goto(f"{address}/diffs")
        desktop.wait_until_sent(address)
        assert desktop.addresses() == [address]
        assert (fetched(shop), fetched(on_gitlab)) == ([], ["acme/shop!5"])

        shutil.rmtree(on_gitlab.root)
        desktop.page.goto(f"{site}/{PROJECT}/-/issues/6")
        desktop.wait_until(lambda: desktop.badge() == "!")
        desktop.popup()
        desktop.shows("This clone was moved or deleted")
        desktop.page.get_by_text("Discard").click()
        desktop.wait_until(lambda: desktop.badge() == "")
