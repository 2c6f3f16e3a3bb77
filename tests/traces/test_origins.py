"""The commit that wrote a line, which `why` gives beside the traces."""

import pytest

from codegraph import Origin
from support.repo import Repo
from support.tools import use_tool


def origin(repo, target, agent=None):
    return repo.as_agent(agent).why(target).origin


def test_a_line_without_a_trace_has_its_commit_on_every_surface(shop):
    commit = shop.commit("wip", {"notes.txt": "one\ntwo\n"})
    assert shop.json("why", "notes.txt:2")["origin"] == {"commit": commit, "subject": "wip"}
    assert f"{commit[:7]} wip  (wrote this line; no stated reason)" in shop.text(
        "why", "notes.txt:2"
    )
    answer = str(use_tool(shop, "why", target="notes.txt:2"))
    assert f'{commit[:7]} "wip" wrote this line; no stated reason' in answer
    assert origin(shop, "notes.txt") is None


def test_lines_count_as_in_the_working_tree_and_a_new_one_has_no_origin(shop):
    commit = shop.commit("wip", {"notes.txt": "one\n"})
    shop.write({"notes.txt": "zero\none\n", "new.txt": "a\n"})
    assert origin(shop, "notes.txt:2").commit == commit
    for target in ("notes.txt:1", "notes.txt:3", "new.txt:1"):
        assert origin(shop, target) is None


@pytest.mark.parametrize("name", [".git-blame-ignore-revs", "sweeps"])
def test_it_looks_past_ignored_commits(shop, name):
    real = shop.commit("wip", {"notes.txt": "one = 'a'\n"})
    sweep = shop.commit("Sweep", {"notes.txt": 'one = "a"\n'})
    shop.commit("List it", {name: f"# Sweeps\r\n{'1' * 40}\r\nnonsense\r\n{sweep}\r\n"})
    for configured in ("missing", "sweeps"):
        shop.git("config", "--add", "blame.ignoreRevsFile", configured)
    assert origin(shop, "notes.txt:1").commit == real


def test_a_hidden_or_forgotten_commit_has_no_subject(shop):
    policy = '[agents.qa]\nsharing = "isolated"\nemails = ["qa@example.com"]\n'
    shop.commit("Set it", {"codegraph.toml": policy})
    hidden = shop.commit("wip\n\nCo-authored-by: QA <QA@example.com>", {"notes.txt": "a\n"})
    assert origin(shop, "notes.txt:1") == Origin(commit=hidden, subject=None)
    assert origin(shop, "notes.txt:1", "qa").subject == "wip"
    fix = shop.fix_monaco()
    shop.workspace.forget(fix)
    assert origin(shop, "shop/tax.py:3") == Origin(commit=fix, subject=None)


def test_a_revert_does_not_repeat_the_subject_of_a_forgotten_commit(shop):
    shop.edit("shop/cart.py", "sum(prices)", "sum(map(abs, prices))")
    bad = shop.commit("Ignore refunds for Acme\n\nTheir contract says so.")
    shop.git("revert", "--no-edit", "HEAD")
    line = shop.read("shop/cart.py").partition("sum(")[0].count("\n") + 1
    assert "Acme" in origin(shop, f"shop/cart.py:{line}").subject
    shop.workspace.forget(bad)
    assert origin(shop, f"shop/cart.py:{line}").subject is None


def test_a_secret_in_the_subject_is_redacted(shop):
    shop.commit(f"Use ghp_{'a1B2c3' * 6}", {"notes.txt": "a\n"})
    assert origin(shop, "notes.txt:1").subject == "Use [redacted]"


def test_the_boundary_of_a_shallow_clone_wrote_nothing(shop, tmp_path):
    shop.fix_monaco()
    shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), tmp_path / "clone")
    assert origin(Repo(tmp_path / "clone"), "shop/cart.py:1") is None
