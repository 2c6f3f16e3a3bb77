"""The installed hooks, through real git and real hook managers."""

import os
import shutil
import sys
from pathlib import Path

import pytest

from support.repo import Repo
from support.shop import SHOP

WARNING = "shop/cart.py:4"
PYTHON_HOOK = """#!/usr/bin/env python3
import os, sys
print("ran", {})
sys.exit(os.path.exists("stop"))
"""
TOOLS = Path(sys.executable).parent


@pytest.fixture(autouse=True)
def tools_on_path(monkeypatch, tmp_path):
    monkeypatch.setenv("PATH", f"{TOOLS}{os.pathsep}{os.environ['PATH']}")
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))


def git(repo, *args, **variables):
    done = repo.call("git", *args, env=os.environ | variables)
    return done.returncode, done.stdout + done.stderr


def commit(repo, *args, **variables):
    return git(repo, "commit", "-q", "-m", "Change", *(args or ["-a"]), **variables)


def add_script(repo, path, script):
    repo.write({path: script})
    (repo.root / path).chmod(0o755)


def assert_warns_once(repo):
    repo.break_rate()
    status, output = commit(repo)
    assert (status, output.count(f"{WARNING}  return")) == (0, 1), output
    repo.git("reset", "-q", "--hard", "HEAD~")
    return output


def assert_checks_picks_and_patches(repo):
    repo.break_rate()
    commit(repo, CODEGRAPH_SKIP="1")
    broken = repo.git("rev-parse", "HEAD")
    patch = repo.git("format-patch", "-1", "-o", repo.root / ".git")
    for command in (["cherry-pick", broken], ["am", patch]):
        repo.git("reset", "-q", "--hard", "HEAD~")
        status, output = git(repo, *command)
        assert (status, output.count(f"{WARNING}  return")) == (0, 1), output
    repo.git("reset", "-q", "--hard", "HEAD~")


def test_it_sees_just_what_is_being_committed(shop):
    shop.text("init")
    assert_warns_once(shop)
    shop.break_rate()
    shop.edit("shop/cart.py", "rate(country)", "rate(country, 2020)")
    shop.git("add", "shop/cart.py")
    assert WARNING in commit(shop, "shop/tax.py")[1]


def test_it_is_silent_on_a_comment_and_on_the_first_commit(make):
    repo = make()
    repo.text("init")
    repo.write(SHOP)
    repo.git("add", "-A")
    assert commit(repo) == (0, "")
    repo.edit("shop/tax.py", "def label", "# For receipts.\ndef label")
    assert commit(repo) == (0, "")


def test_it_stops_a_commit_only_when_asked_to_and_can_be_skipped(shop):
    shop.commit("Be strict", {"codegraph.toml": '[check]\nfail_on = "error"\n'})
    shop.text("init")
    shop.break_rate()
    assert commit(shop)[0] == 1
    assert commit(shop, CODEGRAPH_SKIP="1") == (0, "")


@pytest.mark.parametrize("fault", ["settings", "timeout", "removed"])
def test_its_own_failure_is_one_line_and_lets_the_commit_through(shop, fault):
    shop.text("init")
    strict = '[check]\nfail_on = "error"\n'
    extra = {"settings": "[broken", "timeout": "timeout = 0.000001", "removed": ""}[fault]
    shop.write({"codegraph.toml": strict + extra})
    if fault == "removed":
        shop.edit(".git/codegraph/hook", "__main__.py", "gone.py")
    shop.break_rate()
    status, output = commit(shop)
    assert (status, len(output.splitlines())) == (0, 1)
    assert "nothing was checked" in output


@pytest.mark.parametrize(
    "script",
    [
        '#!/bin/sh\necho "ran $(basename "$0")"\nexec test ! -e stop\n',
        PYTHON_HOOK.format("'pre-commit'"),
        PYTHON_HOOK.format("os.path.basename(sys.argv[0])"),
    ],
)
@pytest.mark.parametrize("linked", [False, True])
def test_an_earlier_hook_still_runs_still_stops_and_comes_back(shop, script, linked):
    hook = shop.root / ".git/hooks/pre-commit"
    add_script(shop, "lint" if linked else hook, script)
    if linked:
        hook.symlink_to("../../lint")
    before = sorted(shop.root.glob(".git/hooks*/*"))
    shop.text("init")
    shop.text("init")
    output = assert_warns_once(shop)
    assert output.count("ran pre-commit") == 1
    assert "before-codegraph" not in output
    shop.write({"stop": ""})
    assert commit(shop, "--allow-empty")[0] == 1
    shop.text("uninstall")
    assert (hook.read_text(), hook.is_symlink()) == (script, linked)
    assert sorted(shop.root.glob(".git/hooks*/*")) == before


def test_a_hook_that_was_switched_off_stays_off(shop):
    shop.write({".git/hooks/pre-commit": "#!/bin/sh\nexit 1\n"})
    shop.text("init")
    assert_warns_once(shop)


def test_committed_hooks_hold_no_path_and_do_nothing_in_another_clone(shop, tmp_path):
    shop.git("config", "core.hooksPath", ".githooks")
    shop.text("init")
    shop.commit("Share the hooks")
    assert_warns_once(shop)
    assert str(TOOLS) not in shop.read(".githooks/pre-commit")
    shop.git("clone", "-qc", "core.hooksPath=.githooks", ".", tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    clone.break_rate()
    assert commit(clone) == (0, "")


def test_a_folder_that_other_repositories_use_is_left_alone(shop, tmp_path):
    shop.git("config", "core.hooksPath", tmp_path / "everyone")
    assert "codegraph/hook" in shop.text("init")
    assert not (tmp_path / "everyone").exists()


def test_a_linked_worktree_has_its_own_view(shop):
    shop.text("init")
    shop.git("worktree", "add", "-q", "inside")
    assert_warns_once(Repo(shop.root / "inside"))
    Repo(shop.root / "inside").break_rate()
    assert shop.findings() == set()


def test_a_hooks_variables_are_not_used_for_another_repository(shop, make):
    other = make(SHOP)
    other.break_rate()
    other.git("add", "-A")
    variables = {
        "GIT_DIR": str(shop.root / ".git"),
        "GIT_INDEX_FILE": str(shop.root / ".git/index"),
    }
    assert WARNING in shop.text("-C", other.root, "check", "--staged", env=os.environ | variables)


def test_it_runs_none_of_the_repository(shop):
    shop.text("init")
    trap = "open('ran', 'w')\n"
    shop.commit("Add modules", {"codegraph/__init__.py": trap, "json.py": trap, "typing.py": trap})
    shop.break_rate()
    assert WARNING in commit(shop, PYTHONPATH=".")[1]
    assert not (shop.root / "ran").exists()


@pytest.mark.parametrize("how", [["merge", "--no-edit"], ["rebase"], ["rebase", "--apply"]])
def test_two_clean_branches_that_break_together(shop, how):
    shop.git("switch", "-qc", "side")
    shop.edit("shop/tax.py", "label(country)", "label(country, language)")
    shop.commit("Translate labels")
    shop.git("switch", "-q", "main")
    shop.commit("Add a mail", {"mail.py": "from shop.tax import label\nlabel('DE')\n"})
    shop.text("init")
    status, output = git(shop, *how, "side")
    assert (status, output.count("mail.py:2")) == (0, 1)


@pytest.mark.skipif(not shutil.which("npm"), reason="husky comes from npm")
def test_husky(shop):
    shop.commit(
        "Add husky", {".husky/pre-commit": "echo lint ran\n", ".gitignore": "node_modules\n"}
    )
    installed = shop.call("npm", "install", "--no-save", "--no-audit", "--prefix", ".", "husky@9")
    assert installed.returncode == 0, installed.stderr
    shop.call("node_modules/.bin/husky")
    shop.text("init")
    shop.commit("Add codegraph")
    shop.call("node_modules/.bin/husky")
    assert "lint ran" in assert_warns_once(shop)
    assert_checks_picks_and_patches(shop)
    shop.text("uninstall")
    assert shop.read(".husky/pre-commit") == "echo lint ran\n"


def test_lefthook(shop):
    settings = (
        "# Ours.\npre-commit:\n    commands:\n        lint:\n            run: echo lint ran\n"
    )
    shop.commit("Add lefthook", {"lefthook.yml": settings})
    shop.text("init")
    shop.text("init")
    shop.commit("Add codegraph")
    assert shop.call("lefthook", "install").returncode == 0
    assert "lint ran" in assert_warns_once(shop)
    assert_checks_picks_and_patches(shop)
    shop.text("uninstall")
    assert shop.read("lefthook.yml") == settings


@pytest.mark.parametrize("ours_first", [False, True])
def test_beside_pre_commit(shop, ours_first):
    shop.commit("Add pre-commit", {".pre-commit-config.yaml": "repos: []\n"})
    if ours_first:
        shop.text("init")
    shop.call("pre-commit", "install", "-t", "pre-commit", "-t", "post-commit")
    shop.text("init")
    shop.call("pre-commit", "install", "-t", "pre-commit", "-t", "post-commit")
    assert_warns_once(shop)
    assert_checks_picks_and_patches(shop)
    shop.text("uninstall")
    shop.break_rate()
    assert WARNING not in commit(shop)[1]


def test_a_purge_leaves_no_memory_in_refs_or_in_other_worktrees(shop, tmp_path):
    shop.git("init", "-q", "--bare", tmp_path / "origin")
    shop.git("remote", "add", "origin", tmp_path / "origin")
    shop.git("worktree", "add", "-q", "-b", "side", tmp_path / "side")
    Repo(tmp_path / "side").text("agents", "use", "qa")
    shop.record("The law sets it", "shop/tax.py")
    shop.text("sync")
    assert "What you recorded is kept" in shop.text("uninstall")
    assert "refs/codegraph/" in shop.git("for-each-ref")
    assert "What you recorded is kept" not in shop.text("uninstall", "--purge")
    assert "refs/codegraph/" not in shop.git("for-each-ref")
    assert list((shop.root / ".git").glob("worktrees/*/codegraph")) == []
    assert "refs/codegraph/memory" in shop.git("ls-remote", "origin")
