"""The index stays bounded, and pruning changes no answer."""

import os
import subprocess
import time
from contextlib import closing

import pytest

from codegraph.base import processes
from codegraph.index import pruning, store
from codegraph.model.changes import Change
from support.shop import RATE


def index_file(repo):
    return store.IndexStore.file_in(repo.root / ".git/codegraph/index")


def column(repo, query):
    with closing(store.IndexStore(index_file(repo))) as opened:
        return {row[0] for row in opened.query(query)}


def names(repo):
    return column(repo, "SELECT replace(name, 'defines ', '') FROM mentions")


def module(version):
    return "".join(f"def step_{version}_{n}(x):\n    return call_{n}(x)\n" for n in range(300))


@pytest.fixture
def no_grace(monkeypatch):
    monkeypatch.setattr(pruning, "_GRACE_SECONDS", 0)


def test_branch_tips_and_worktrees_keep_their_facts(shop, no_grace, tmp_path):
    def indexed(name):
        shop.write({"a.py": f"{name}()\n"})
        shop.workspace.check()

    shop.git("checkout", "-qb", "topic")
    for name in ("replaced", "at_tip"):
        indexed(name)
        shop.commit("Call")
    shop.git("checkout", "-q", "main")
    for name in ("draft", "elsewhere", "staged"):
        indexed(name)
    shop.git("add", "a.py")
    indexed("edited")
    shop.git("worktree", "add", "-q", "--detach", str(tmp_path / "other"))
    (tmp_path / "other/a.py").write_text("elsewhere()\n")
    before = shop.impacted(RATE)
    shop.workspace.index()
    assert names(shop) >= {"at_tip", "elsewhere", "staged", "edited"}
    assert not names(shop) & {"replaced", "draft"}
    ids = column(shop, "SELECT id FROM blobs")
    assert column(shop, "SELECT blob FROM facts UNION SELECT blob FROM places") == ids
    assert shop.impacted(RATE) == before


def test_a_commit_whose_facts_and_paths_were_pruned_is_read_again(shop, no_grace):
    shop.workspace.index()
    before, first = shop.impacted(RATE), shop.git("rev-parse", "HEAD").strip()
    shop.git("mv", "shop", "store")
    shop.commit("Move", {"store/cart.py": "def total(): ...\n"})
    shop.workspace.index()
    assert not any(p.startswith(b"shop/") for p in column(shop, "SELECT path FROM places"))
    shop.git("checkout", "-q", first)
    assert shop.impacted(RATE) == before


def test_the_latest_call_keeps_what_it_added(shop):
    for version in ("old", "new"):
        shop.write({"a.py": module(version)})
        shop.workspace.check()
    (shop.root / "a.py").unlink()
    shop.workspace.index()
    assert {"step_old_1", "step_new_1"} & names(shop) == {"step_new_1"}


def test_a_commit_that_was_rewritten_away_goes_and_can_come_back(shop):
    def found(word):
        return shop.workspace.search(word, semantic=False).results

    fix = shop.fix_monaco()
    assert found("Monaco")
    shop.git("reset", "-q", "--hard", "HEAD~")
    shop.workspace.index()
    for table in ("commits", "edits", "touches", "tips", "commit_words"):
        assert fix not in column(shop, f"SELECT hash FROM {table}")
    shop.git("reset", "-q", "--hard", fix)
    assert fix in shop.commits_on(RATE)
    assert found("Monaco")
    assert fix in column(shop, "SELECT hash FROM commit_words")


@pytest.mark.parametrize("ci", ["", "true"])
def test_checks_alone_start_the_pruning_and_keep_the_file_small(shop, monkeypatch, ci):
    monkeypatch.setenv("CI", ci)
    started = []

    def run_to_the_end(command, *, stdin, **options):
        started.append(subprocess.run(command, check=True, **options))

    monkeypatch.setattr(processes, "start_detached", run_to_the_end)
    monkeypatch.setattr(store, "_GROWTH_BYTES", 30_000)
    for version in range(12):
        shop.write({"a.py": module(version)})
        shop.git("add", "a.py")
        shop.workspace.check(Change.staged())
    assert not started if ci else 1 <= len(started) <= 4
    assert {"step_1_1", "step_11_1"} & names(shop) == {"step_11_1"}
    assert column(shop, "PRAGMA freelist_count") == {0}


def test_a_call_that_is_under_way_learns_of_a_pruning(shop, no_grace):
    shop.break_rate()
    shop.workspace.check()
    with closing(store.IndexStore(index_file(shop))) as opened:
        shop.workspace.index()
        assert not opened.paths_of(["unknown.py"]) and opened.query("SELECT 1 FROM covered")
        shop.git("checkout", ".")
        shop.workspace.index()
        with pytest.raises(store.IndexOutdated):
            opened.unindexed_parts([])


def test_a_rebuild_shrinks_the_file(shop):
    shop.workspace.index()
    size = index_file(shop).stat().st_size
    shop.write({f"a{n}.py": module(n) for n in range(5)})
    shop.workspace.search("step", semantic=False)
    assert index_file(shop).stat().st_size > 1.5 * size
    shop.git("clean", "-fq")
    shop.workspace.index(rebuild=True)
    assert index_file(shop).stat().st_size == size


def test_one_other_version_stays_for_a_week(shop):
    def others(**days_old):
        for name, days in days_old.items():
            for file in (f"facts-{name}.db", f"facts-{name}.db.lock"):
                (folder / file).touch()
                os.utime(folder / file, (time.time() - days * 86400,) * 2)
        shop.workspace.index()
        return {each.name for each in folder.glob("facts-?.db*")}

    shop.workspace.index()
    folder = index_file(shop).parent
    assert others(a=1, b=2) == {"facts-a.db", "facts-a.db.lock"}
    assert others(a=8) == set()
