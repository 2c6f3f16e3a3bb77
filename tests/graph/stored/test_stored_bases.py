"""A base is reused, stays bounded, and is never trusted when it is damaged."""

import random

import pytest

from codegraph.graph.stored import base_files, overlay, tasks
from codegraph.graph.stored.dependents import ListDependents
from codegraph.graph.stored.uses import LinkUses
from codegraph.model.changes import Change
from support.shop import RATE, TOTAL
from support.stored_graph import assert_as_if_fresh


@pytest.fixture(autouse=True)
def stored_however_small(monkeypatch):
    monkeypatch.setattr(overlay, "MIN_FILES", 0)
    monkeypatch.setattr(overlay, "_SECONDS_WORTH_SAVING", 1e9)


@pytest.fixture
def ran(monkeypatch):
    """The subjects of the tasks that have run."""
    subjects, run = [], tasks.Runner.run

    def noting(runner, batch):
        subjects.extend(subject for _, subject in batch)
        return run(runner, batch)

    monkeypatch.setattr(tasks.Runner, "run", noting)
    return subjects


def bases(repo):
    return sorted(repo.root.glob(".git/codegraph/index/*.graph-*"))


def test_the_same_files_are_linked_once_and_a_check_links_no_base(shop, ran):
    shop.break_rate()
    shop.git("add", "-A")
    assert shop.findings(Change.staged())
    assert not bases(shop)
    first = shop.impacted(RATE)
    ran.clear()
    assert (shop.impacted(RATE), ran, len(bases(shop))) == (first, [], 1)


def test_moved_lines_link_only_their_file_again_and_are_shown_where_they_are(shop, ran):
    line = shop.impacted(RATE)[TOTAL].chain[0].line
    before = bases(shop)
    ran.clear()
    shop.write({"shop/cart.py": "\n\n" + shop.read("shop/cart.py")})
    assert shop.impacted(RATE)[TOTAL].chain[0].line == line + 2
    assert (ran, bases(shop)) == (["shop/cart.py"], before)


def test_a_type_flows_through_a_file_that_the_edit_never_names(make, ran):
    repo = make("""
        #- a.py
        class Old:
            def run(self): ...
        class New:
            def run(self): ...
        def make(size) -> Old: ...
        #- b.py
        from a import make
        made = make(1)
        #- c.py
        from b import made
        def work(): made.run()
    """)
    assert repo.impacted("a.py::Old.run")["c.py::work"].chain[0].certainty == "inferred"
    ran.clear()
    repo.edit("a.py", "(size)", "(size, year)")
    repo.impacted("a.py::Old.run")
    assert ran == ["a.py"]
    repo.edit("a.py", "-> Old", "-> New")
    assert "c.py::work" not in repo.impacted("a.py::Old.run")


@pytest.mark.parametrize("share", [0, 0.01, 0.05, 0.2, 0.5, 0.7, 0.9, 0.999])
def test_a_damaged_base_gives_the_same_answer(shop, share):
    expected = shop.impacted(RATE)
    (base,) = bases(shop)
    content = bytearray(base.read_bytes())
    at = int(len(content) * share)
    content[at] ^= 0xFF
    for damaged in (content, content[:at]):
        for each in bases(shop):
            each.unlink()
        base.write_bytes(damaged)
        assert shop.impacted(RATE) == expected


def test_a_disk_that_cannot_be_written_gives_the_same_answer(shop, monkeypatch):
    def refuse(*args, **options):
        raise PermissionError

    monkeypatch.setattr(base_files, "replace_atomically", refuse)
    monkeypatch.setattr(tasks.tempfile, "mkstemp", refuse)
    monkeypatch.setattr(overlay, "_MIN_BATCHES_FOR_WORKERS", 1)
    assert (TOTAL in shop.impacted(RATE), bases(shop)) == (True, [])


def test_bases_are_few_and_go_with_a_rebuild(shop, monkeypatch):
    monkeypatch.setattr(overlay, "_SECONDS_WORTH_SAVING", -1)
    for replaces_within, count in ((9, 1), (-1, 3)):
        monkeypatch.setattr(overlay, "_MAX_CHANGES_TO_REPLACE", replaces_within)
        for number in range(4):
            shop.write({"shop/new.py": f"x = {number}"})
            shop.impacted(RATE)
        assert len(bases(shop)) == count
    shop.workspace.index(rebuild=True)
    assert not bases(shop)


def test_a_base_holds_no_recorded_link(shop):
    shop.workspace.link("shop/stars.py::rate", "DEPENDS_ON", RATE, reason="They must agree")
    assert "shop/stars.py::rate" in shop.impacted(RATE)
    for memory in shop.root.glob(".git/codegraph/memory.db*"):
        memory.unlink()
    assert bases(shop)
    assert "shop/stars.py::rate" not in shop.impacted(RATE)


def test_workers_give_what_a_fresh_link_gives(shop, monkeypatch, ran):
    monkeypatch.setattr(overlay, "_MIN_BATCHES_FOR_WORKERS", 1)
    monkeypatch.setattr(LinkUses, "BATCH_SIZE", 3)
    monkeypatch.setattr(ListDependents, "BATCH_SIZE", 5)
    shop.write({"shop/new.py": "from shop.tax import rate\nrate(1)"})
    assert_as_if_fresh(shop.workspace, random.Random(0), ["walks"])
    assert (ran, len(bases(shop))) == ([], 1)
    monkeypatch.setattr(overlay, "_MIN_BATCHES_FOR_WORKERS", 99)
    shop.edit("shop/tax.py", "def rate", "def other")
    assert_as_if_fresh(shop.workspace, random.Random(0), ["walks"])
