"""No hook waits for a long history, and none loses its findings to it."""

import json
import shutil
import sys
import threading
import time
from contextlib import closing

import pytest

from codegraph import Workspace
from codegraph.api import context_of
from codegraph.base import processes
from codegraph.base.sqlite import try_lock
from codegraph.cli import setup
from codegraph.cli.main import main
from codegraph.index.store import IndexStore
from codegraph.traces import background_mining
from codegraph.traces.backlog import mining_lock
from support.agent_host import BROKEN, Host, run

# Runs the command line, and lets the hook's time run out as a function is called.
OUT_OF_TIME = """
import sys, threading
from codegraph.cli.main import main
from codegraph.impact.diff import Diff
from codegraph.traces.history import History

def run_out(*_):
    (timer,) = [each for each in threading.enumerate() if isinstance(each, threading.Timer)]
    timer.function(*timer.args)

{} = run_out
sys.exit(main(sys.argv[sys.argv.index("hook"):]))
"""
AT_HISTORY = OUT_OF_TIME.format("History.catch_up")


@pytest.fixture
def started(monkeypatch):
    """The commands that would have been started in the background."""
    commands = []
    monkeypatch.delenv("CI", raising=False)
    monkeypatch.setattr(processes, "start_detached", lambda command, **_: commands.append(command))
    return commands


def index_file(repo):
    return IndexStore.file_in(repo.root / ".git/codegraph/index")


def hurried(repo):
    workspace = repo.workspace
    context_of(workspace).limit_mining(60, max_commits=55)
    return workspace


def bury_a_fix(shop):
    fix = shop.fix_monaco()
    shop.add_fixes(60)
    shop.undo_monaco()
    return fix


def test_a_hook_names_the_gap_and_a_background_process_fills_it(shop, started):
    fix = bury_a_fix(shop)
    shop.git("rm", "-q", "shop/part0.py")
    report = hurried(shop).check()
    assert (report.findings, len(report.incomplete)) == ((), 1)
    assert "in the background" in report.incomplete[0]
    assert len(hurried(shop).why("shop/part59.py").traces) == 1
    assert shop.call(*started[0]).returncode == 0
    started.clear()
    report = hurried(shop).check()
    assert ([each.commit for each in report.findings], report.incomplete) == ([fix], ())
    assert started == []


def test_no_second_background_process_starts_or_mines(shop, started):
    bury_a_fix(shop)
    hurried(shop).check()
    with try_lock(background_mining._running_lock(index_file(shop)), 0):
        assert shop.call(*started.pop()).returncode == 0
        assert "in the background" in hurried(shop).check().incomplete[0]
    assert started == []


def test_the_background_process_does_not_bring_a_deleted_index_back(shop, started):
    bury_a_fix(shop)
    hurried(shop).check()
    shutil.rmtree(shop.root / ".git/codegraph")
    shop.call(*started[0])
    assert not (shop.root / ".git/codegraph").exists()


def test_in_ci_no_process_is_left_behind(shop, started, monkeypatch):
    monkeypatch.setenv("CI", "true")
    fix = bury_a_fix(shop)
    assert [each.commit for each in hurried(shop).check().findings] == [fix]
    assert started == []


def test_a_question_shows_the_progress_of_the_miner_that_it_waits_for(shop, started):
    fix = bury_a_fix(shop)
    hurried(shop).check()
    shop.git("checkout", "-q", ".")
    steps, found = [], []
    workspace = Workspace.open(shop.root, progress=lambda *step: steps.append(step))
    asking = threading.Thread(target=lambda: found.extend(workspace.why("shop/tax.py").traces))
    with try_lock(mining_lock(index_file(shop)), 0):
        asking.start()
        while asking.is_alive() and not steps:
            time.sleep(0.05)
        assert (steps[0], found) == (("Reading history", 50, 62), [])
    asking.join()
    assert [trace.source.ref for trace in found] == [fix]


@pytest.mark.parametrize(("fail_on", "status"), [("never", 0), ("error", 1)])
def test_the_git_hook_gives_its_findings_when_history_runs_out_of_time(shop, fail_on, status):
    shop.commit("Configure", {"codegraph.toml": f'[check]\nfail_on = "{fail_on}"\ntimeout = 99\n'})
    shop.break_rate()
    shop.git("add", "-A")
    done = shop.call(sys.executable, "-c", AT_HISTORY, "hook", "git", "pre-commit")
    assert done.returncode == status
    assert "shop/cart.py:4" in done.stdout
    assert "history was not checked" in done.stdout
    assert "nothing was checked" not in done.stderr


def test_the_agent_hook_gives_its_findings_when_history_runs_out_of_time(shop):
    shop.break_rate()
    host = Host(shop)
    payload = host.payload("PostToolUse", **host.editing())
    done = run(shop, payload, "claude", python=("-c", AT_HISTORY))
    told = json.loads(done.stdout)["hookSpecificOutput"]["additionalContext"]
    assert BROKEN in told
    assert "history was not checked" in told
    assert host.edit() == ""


@pytest.mark.parametrize("is_broken", [True, False])
def test_the_hook_gives_its_first_findings_before_all_files_are_compared(shop, is_broken):
    shop.break_rate() if is_broken else shop.write({"shop/new.py": "ONE = 1\n"})
    shop.git("add", "-A")
    program = OUT_OF_TIME.format("Diff.changes.func")
    done = shop.call(sys.executable, "-c", program, "hook", "git", "pre-commit")
    assert ("shop/cart.py:4" in done.stdout) == is_broken
    (gap,) = [line for line in done.stdout.splitlines() if "was not checked for" in line]
    assert "stale-reference" in gap
    assert "broken-call" not in gap
    assert "history was not checked" in done.stdout
    assert "the check was cut short" in done.stderr


def init(repo, capsys):
    main(["-C", str(repo.root), "init", "--format", "json"])
    return json.loads(capsys.readouterr().out)["files"]


def count_blobs(repo):
    with closing(IndexStore(index_file(repo))) as store:
        return store.query("SELECT count(*) FROM blobs")[0][0]


def test_init_leaves_many_files_to_the_background(shop, started, monkeypatch, capsys):
    monkeypatch.setattr(setup, "_MAX_FILES_AT_INIT", 1)
    shutil.rmtree(shop.root / ".git/codegraph", ignore_errors=True)
    files = init(shop, capsys)
    assert (shop.root / ".git/hooks/pre-commit").exists()
    assert count_blobs(shop) == 0
    assert shop.call(*started.pop()).returncode == 0
    assert count_blobs(shop) > 0
    assert (init(shop, capsys), started) == (files, [])


def test_an_index_that_init_left_does_not_outlast_uninstall_or_ci(
    shop, started, monkeypatch, capsys
):
    monkeypatch.setattr(setup, "_MAX_FILES_AT_INIT", 1)
    shutil.rmtree(shop.root / ".git/codegraph", ignore_errors=True)
    init(shop, capsys)
    shop.text("uninstall")
    shop.call(*started.pop())
    assert not (shop.root / ".git/codegraph").exists()
    monkeypatch.setenv("CI", "true")
    init(shop, capsys)
    assert (count_blobs(shop) > 0, started) == (True, [])
