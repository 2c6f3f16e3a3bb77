"""What codegraph does with an address from the browser."""

import os
import struct
import time

import pytest

from codegraph.base.errors import UserError
from codegraph.browser import clones
from codegraph.git.repository import Repository
from codegraph.knowledge.connectors import stored_tokens
from codegraph.knowledge.connectors.observed_project import find_observed_project
from codegraph.memory import entries
from codegraph.memory.retention import DAY
from support.desktop import (
    ask_host,
    fetched,
    memory_of,
    observed_clone,
    opt_in,
    store_token,
    use_home,
)
from support.forge_server import PROJECT, Reply
from support.sample_issue import TOKEN, URL

SITE = "https://example.com"


@pytest.fixture
def clone(shop, forge, tmp_path, monkeypatch):
    use_home(monkeypatch, tmp_path / "home")
    return observed_clone(shop, forge, site=SITE)


def look(address=URL, done=()):
    return ask_host({"address": address, "done": list(done)})


def test_a_look_fetches_the_item_and_another_keeps_it_from_expiring(clone, forge, monkeypatch):
    def move_to_day(day):
        monkeypatch.setattr(time, "time", lambda: start + day * DAY)
        monkeypatch.setattr(entries, "now", lambda: entries.timestamp(start + day * DAY))

    start = time.time()
    forge.set_issue(13, "Read once", "And never again.")
    assert look() == look(f"{SITE}/acme/shop/issues/13")
    assert fetched(clone) == ["acme/shop#12", "acme/shop#13"]
    move_to_day(60)
    assert look() == {"done": [str(clone.root)], "error": None}
    assert forge.statuses[-1] == 304
    move_to_day(120)
    clone.workspace.expire()
    assert fetched(clone) == ["acme/shop#12"]
    move_to_day(151)
    clone.workspace.expire()
    assert fetched(clone) == []


def test_no_other_address_causes_a_request(clone, forge):
    for address in (
        f"{forge.origin}/acme/shop/issues/12",
        "http://example.com/acme/shop/issues/12",
        f"{SITE}/acme/shop-two/issues/12",
        f"{SITE}/acme/shop/../other/issues/12",
        f"{SITE}/acme/shop/blob/main/issues/12",
        f"{SITE}/acme/shop/wiki",
        f"{URL}?api_url={forge.origin}",
    ):
        assert look(address)["done"] == []
    # The list alone opts nothing in, and does not say which project a clone has.
    clone.git("remote", "set-url", "origin", f"{SITE}/acme/other")
    assert "If the remote has changed" in look()["error"]
    clone.git("remote", "set-url", "origin", f"{SITE}/{PROJECT}")
    clone.git("config", clones.OPT_IN_KEY, "false")
    assert look()["error"] is None
    assert (forge.requests, fetched(clone)) == ([], [])


def test_a_bad_message_or_list_gets_an_error(clone):
    for body in (b"\xff", b"[]", b'{"address": 1, "done": []}', b"[" * 50_000):
        assert "does not understand" in ask_host(struct.pack("=I", len(body)) + body)["error"]
    assert "does not understand" in ask_host(b"\xff" * 8)["error"]
    (clones.install_dir() / "extension/clones.json").write_text("{")
    assert "is missing or damaged" in look()["error"]


def test_every_clone_gets_it_once_and_a_moved_one_catches_up(clone, make, forge):
    other = observed_clone(make(), forge, site=SITE)
    other.root = other.root.rename(other.root.with_name("moved"))
    reply = look()
    assert reply["done"] == [str(clone.root)]
    assert "was moved or deleted" in reply["error"]
    assert "is gone" in opt_in(other)[0]
    assert look(done=reply["done"]) == {"done": [str(clone.root), str(other.root)], "error": None}
    assert fetched(clone) == fetched(other) == ["acme/shop#12"]
    assert 304 not in forge.statuses


def test_a_look_adds_nothing_forgotten_or_confidential(clone, make, forge):
    look()
    clone.workspace.forget(memory_of(clone).select(entries.DOCUMENT)[0].id)
    assert look()["error"] is None
    assert fetched(clone) == []

    on_gitlab = observed_clone(make(), forge, "gitlab", "https://git.example.com")
    forge.set_gitlab_issue(1, "A hole", "Do not tell.", confidential=True)
    forge.set_gitlab_issue(2, "A typo", "Tell everyone.")
    for number in (1, 2):
        assert look(f"https://git.example.com/{PROJECT}/-/work_items/{number}")["error"] is None
    assert fetched(on_gitlab) == ["acme/shop#2"]


def test_a_failure_names_its_cause_and_stores_nothing(clone, forge):
    forge.intercept = lambda request: Reply(None)
    assert f"No usable answer from {forge.origin}" in look()["error"]
    forge.intercept = lambda request: None
    store_token(clone, "has-expired")
    error = look()["error"]
    assert "rejected the token in git's stored password" in error
    assert "has-expired" not in error
    clone.git("config", "--unset", "credential.helper")
    assert "set gh's login or git's stored password for 127.0.0.1" in look()["error"]
    assert fetched(clone) == []


@pytest.mark.skipif(os.name == "nt", reason="The stand-in for gh is a shell script.")
def test_the_token_is_that_of_the_apis_host_and_is_not_kept(clone, forge, tmp_path, monkeypatch):
    clone.git("config", "--rename-section", "credential", f"credential.{SITE}")
    assert look()["done"] == []
    assert "authorization" not in forge.requests[-1].headers

    clone.git("config", "--remove-section", f"credential.{SITE}")
    wanted = f"auth token --hostname {forge.origin.removeprefix('http://')}"
    (tmp_path / "gh").write_text(f'#!/bin/sh\n[ "$*" = "{wanted}" ] && echo {TOKEN}\n')
    (tmp_path / "gh").chmod(0o755)
    monkeypatch.setenv("PATH", f"{tmp_path}:{os.environ['PATH']}")
    assert look()["error"] is None
    assert "GITHUB_TOKEN" not in os.environ

    monkeypatch.setenv("GITHUB_TOKEN", f"{TOKEN}-of-the-shell")
    monkeypatch.setenv("HTTPS_PROXY", f"http://me:{TOKEN}@127.0.0.1:1")
    opt_in(clone)
    assert "rejected the token in GITHUB_TOKEN" in look()["error"]
    files = [*(tmp_path / "home").rglob("*"), *(clone.root / ".git").rglob("*")]
    assert not [file for file in files if file.is_file() and TOKEN.encode() in file.read_bytes()]


@pytest.mark.parametrize(
    ("remote", "apis", "forge"),
    [
        ("git@github.com:a/b.git", {"gitlab": "https://x.test/api/v4"}, "github"),
        ("https://gitlab.com/a/b/c", {}, "gitlab"),
        ("git@x.test:a/b", {"github": "https://api.x.test"}, "github"),
        ("git@x.test:a/b", {"github": "https://y.test/", "gitlab": "https://x.test/v4"}, "gitlab"),
        ("git@x.test:a/b", {"github": "https://y.test/", "gitlab": "https://z.test/v4"}, None),
        ("git@gitlab.x.test:a/b", {"github": "https://y.test/"}, None),
        ("git@github.x.test:a/b", {}, None),
        ("../local", {}, None),
    ],
)
def test_the_config_alone_says_which_forge_it_is(make, remote, apis, forge):
    repo = make()
    repo.git("remote", "add", "origin", remote)
    for name, url in apis.items():
        repo.git("config", f"codegraph.{name}.url", url)
    try:
        project = find_observed_project(Repository.discover(repo.root))
    except UserError:
        assert forge is None
    else:
        assert (project.forge, project.api_url) == (forge, apis.get(forge))


OWN, UNDER_A_PATH = "https://x.test:8443/api/v4", "https://x.test/lab/api/v4/"


@pytest.mark.parametrize(
    ("remote", "scope", "api", "site", "is_used"),
    [
        ("work:a/b.git", "--local", OWN, "https://x.test:8443", True),
        ("git@gitlab-work:a/b", "--local", OWN, "https://x.test:8443", True),
        ("ssh://git@x.test:2222/a/b", "--global", OWN, "https://x.test:8443", True),
        ("git@x.test:a/b", "--global", UNDER_A_PATH, "https://x.test/lab", True),
        ("https://x.test/lab/a/b.git", "--global", UNDER_A_PATH, "https://x.test/lab", True),
        ("https://y.test/a/b", "--local", OWN, "https://y.test", True),
        ("ssh://git@ssh.github.com:443/a/b", "--local", OWN, "https://github.com", False),
        # The employer's server is not told what the user reads elsewhere.
        ("git@gitlab.com:a/b", "--global", OWN, "https://gitlab.com", False),
        ("git@gitlab-private:a/b", "--global", OWN, "https://gitlab.com", False),
        ("git@y.test:a/b", "--global", OWN, None, False),
    ],
)
def test_the_pages_are_where_the_api_says(
    make, tmp_path, monkeypatch, remote, scope, api, site, is_used
):
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    repo = make()
    repo.git("remote", "add", "origin", remote)
    repo.git("config", scope, "codegraph.gitlab.url", api)
    try:
        project = find_observed_project(Repository.discover(repo.root))
    except UserError:
        assert site is None
    else:
        assert (project.site, project.name) == (site, "a/b")
        assert project.api_url == (api if is_used else None)


def test_gitlab_under_a_sub_path_is_asked_for_the_project_alone(clone, forge):
    clone.git("config", "--unset", "codegraph.github.url")
    clone.git("config", "codegraph.gitlab.url", f"{forge.origin}/lab/api/v4")
    clone.git("remote", "set-url", "origin", f"{forge.origin}/lab/{PROJECT}.git")
    opt_in(clone)
    address = f"{forge.origin}/lab/{PROJECT}/-/issues/2"
    forge.intercept = lambda request: Reply(404, {"message": "Not found"})
    look(address)
    for name in (address, "2"):
        with pytest.raises(UserError):
            clone.workspace.fetch("gitlab", name)
    asked = [each.path for each in forge.requests if "/issues/" in each.path]
    assert asked == ["/lab/api/v4/projects/acme%2Fshop/issues/2"] * 3


def test_the_login_of_gh_is_not_borrowed_for_plain_http(clone, monkeypatch):
    monkeypatch.setattr(stored_tokens, "_ask_gh", lambda host: f"for {host}")
    clone.git("config", "--unset", "credential.helper")
    repository = Repository.discover(clone.root)
    for api, token in (("https://x.test", "for x.test"), ("http://x.test", "")):
        project = find_observed_project(repository)._replace(api_url=api)
        with stored_tokens.borrowed_token(repository, project):
            assert os.environ["GITHUB_TOKEN"] == token
