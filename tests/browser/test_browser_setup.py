"""`init --browser`, `uninstall --browser`, and what `doctor` says about them."""

import json
import shutil
import sys

import pytest

from codegraph.browser import clones, registration
from codegraph.cli.main import main
from codegraph.doctor import browser
from codegraph.git.repository import Repository
from codegraph.session.context import RepoContext
from support.desktop import observed_clone, opt_in, use_home
from support.repo import Repo

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="The paths are those of Linux.")


@pytest.fixture
def home(tmp_path, monkeypatch):
    return use_home(monkeypatch, tmp_path / "the user's home").parent.parent


def manifests(home):
    found = home.rglob("NativeMessagingHosts/*")
    return sorted(file.parent.parent.relative_to(home).as_posix() for file in found)


def faults(repo):
    context = RepoContext(Repository.discover(repo.root), repo.root, None)
    return "\n".join(fault.message for fault in browser.examine(context))


def test_the_first_clone_installs_and_the_last_removes(home, shop, make, forge, capsys):
    def run(repo, *words):
        return main(["-C", str(repo.root), *words]), "".join(capsys.readouterr())

    status, said = run(shop, "init", "--browser")
    assert (status, "No remote" in said, clones.install_dir().exists()) == (2, True, False)
    (home / ".config/BraveSoftware/Brave-Browser").mkdir(parents=True)
    shop.git("remote", "add", "origin", "git@github.com:acme/shop.git")
    _, said = run(shop, "init", "--browser")
    assert "observes https://github.com/acme/shop." in said
    assert str(clones.install_dir() / "extension") in said
    assert manifests(home) == [".config/BraveSoftware/Brave-Browser", ".config/chromium"]

    other = observed_clone(make(), forge)
    assert "no longer observes" in run(shop, "uninstall", "--browser")[1]
    assert (shop.root / ".git/hooks/pre-commit").exists()
    assert "extension" not in run(shop, "init")[1]
    assert list(clones.read_clones(clones.install_dir())) == [str(other.root)]
    assert "Deleted the extension" in run(other, "uninstall")[1]
    assert [file for file in home.rglob("*") if file.is_file()] == []


def test_the_extension_can_read_no_page_and_reach_no_server(home, shop, forge):
    observed_clone(shop, forge)
    manifest = json.loads((clones.install_dir() / "extension/manifest.json").read_text())
    assert manifest["permissions"] == ["alarms", "nativeMessaging", "storage", "tabs"]
    assert manifest["incognito"] == "not_allowed"
    assert manifest["content_security_policy"] == {"extension_pages": "default-src 'self'"}
    ways_in = ("host_permissions", "content_scripts", "web_accessible_resources")
    assert not {*ways_in, "externally_connectable"} & manifest.keys()


def test_a_linked_worktree_opts_in_its_clone(home, shop, forge, tmp_path):
    observed_clone(shop, forge)
    shop.git("worktree", "add", "-q", tmp_path / "linked")
    opt_in(Repo(tmp_path / "linked"))
    assert list(clones.read_clones(clones.install_dir())) == [str(shop.root)]


def test_on_macos_brave_is_served_from_chromes_folder(home, shop, forge, monkeypatch):
    support = "Library/Application Support"
    for name in ("BraveSoftware/Brave-Browser", "Microsoft Edge"):
        (home / support / name).mkdir(parents=True)
    with monkeypatch.context() as patch:
        patch.setattr(sys, "platform", "darwin")
        clones.install_dir().mkdir(parents=True)
        registration.register(clones.install_dir())
    names = ("BraveSoftware/Brave-Browser", "Google/Chrome", "Microsoft Edge")
    assert manifests(home) == [f"{support}/{name}" for name in names]


def test_doctor_finds_each_broken_step_and_init_mends_them(home, shop, make, forge):
    assert faults(shop) == ""
    observed_clone(shop, forge)
    folder = clones.install_dir()
    shutil.rmtree(observed_clone(make(), forge).root)
    shop.root = shop.root.rename(shop.root.with_name("moved"))
    (folder / "extension/worker.js").write_text("")
    (home / ".config/google-chrome").mkdir()
    launcher = registration.launcher_path(folder)
    launcher.write_text(launcher.read_text().replace(sys.executable, "/gone/python"))
    found = faults(shop)
    for expected in (
        "does not know this clone's folder",
        "repo 1, which is gone",
        "out of date",
        "google-chrome/NativeMessagingHosts/codegraph.browser.json is missing",
        "cannot start codegraph",
        "/gone/python",
    ):
        assert expected in found
    assert "reload it" in opt_in(shop)[-1]
    assert faults(shop) == ""
