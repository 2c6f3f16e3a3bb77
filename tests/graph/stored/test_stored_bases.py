"""A base is reused, stays bounded, and is never trusted when it is damaged."""

import random
from contextlib import closing

import pytest

from codegraph import Workspace
from codegraph.api import context_of
from codegraph.graph.stored import base_files, changes, overlay, tasks
from codegraph.graph.stored.dependents import ListDependents
from codegraph.graph.stored.lines import LineIds
from codegraph.graph.stored.recording_files import DERIVED
from codegraph.graph.stored.tables import Tables
from codegraph.graph.stored.uses import LinkUses
from codegraph.impact import analysis
from codegraph.index.store import IndexStore
from codegraph.model.changes import Change
from codegraph.operations.editor import EditorEngine, Worktree
from codegraph.session.context import WarmRepoContext
from support.linked_projects import GUESSES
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


def delete_from_index(repo, statement, *values):
    """Delete rows as another process does when it prunes."""
    file = IndexStore.file_in(repo.root / ".git/codegraph/index")
    with closing(IndexStore(file)) as store, store.deleting() as db:
        assert db.execute(statement, values).rowcount


def test_a_server_does_not_compare_with_an_edit_whose_facts_were_pruned(shop):
    box = "UNIT = 1\nclass Box:\n  def size(self): return UNIT\ndef pack(a): a.size()"
    shop.commit("Add a box", {"box.py": box})
    shop.write({"bag.py": "class Bag:\n  def size(self): ..."})
    blob = shop.git("hash-object", "bag.py").strip()
    with closing(WarmRepoContext(context_of(shop.workspace).repository, None)) as context:
        server = Workspace(context)
        server.impact("box.py::Box.size")
        shop.write({"bag.py": "pass"})
        delete_from_index(shop, "DELETE FROM blobs WHERE key LIKE ?", f"{blob}%")
        server.deps(RATE)  # The first call after a pruning does without the warm index.
        assert_as_if_fresh(server, random.Random(0), walks=99)


def test_workers_do_not_link_from_an_index_that_was_pruned_meanwhile(shop, monkeypatch):
    def prune_first(*args):
        monkeypatch.setattr(overlay, "run_on_all_cores", tasks.run_on_all_cores)
        delete_from_index(shop, "DELETE FROM places WHERE path = ?", b"shop/cart.py")
        delete_from_index(shop, "DELETE FROM covered")
        return tasks.run_on_all_cores(*args)

    monkeypatch.setattr(overlay, "_MIN_BATCHES_FOR_WORKERS", 2)
    monkeypatch.setattr(ListDependents, "BATCH_SIZE", 5)
    monkeypatch.setattr(overlay, "run_on_all_cores", prune_first)
    assert_as_if_fresh(shop.workspace, random.Random(0), ["walks"])


@pytest.mark.parametrize(
    "named", ["builtins print", "codegraph.index.files source_key", "codegraph.gone find"]
)
def test_a_base_cannot_name_a_function_to_run(named):
    class Files:
        def derive(self, find, path, word):
            raise AssertionError(find)

    tables = Tables({}, LineIds({}))
    tables.put(DERIVED, "a.py", f"{named} word", ["old"])
    assert len(list(changes._derive_again(Files(), "a.py", tables))) == 1
    assert tables.get(DERIVED, "a.py") is None


def test_a_damaged_page_costs_only_its_base_even_if_that_was_just_replaced(shop, monkeypatch):
    expected = shop.impacted(RATE).keys()
    index = IndexStore.file_in(shop.root / ".git/codegraph/index")
    base, file, _ = base_files.read_nearest(index, {})
    pages = {place: b"?" if place[0] == "links" else page for place, page in base.pages.items()}
    base_files.write(index, base._replace(pages=pages), file)
    monkeypatch.setattr(overlay, "_SECONDS_WORTH_SAVING", -1)
    monkeypatch.setattr(IndexStore, "discard", lambda file: pytest.fail("the index went"))
    assert shop.impacted(RATE).keys() == expected


def test_the_editors_report_reads_the_base_unless_an_edit_is_unsaved(shop, monkeypatch):
    monkeypatch.setattr(analysis, "_SUMMARY_FILES", 1)
    editor = EditorEngine(Worktree(shop.root, None, None), lambda *_: None, print, lambda: None)
    with closing(editor):
        scene, text = editor.refresh_files(None), shop.read("shop/tax.py")
        unsaved = editor.likeliest_impact(scene.with_buffers({"shop/tax.py": f"\n{text}"}), RATE)
        assert (unsaved.partial, unsaved.tests, bases(shop)) == (True, (), [])
        saved = editor.likeliest_impact(scene.with_buffers({"shop/tax.py": text}), RATE)
    assert (saved.partial, len(bases(shop))) == (False, 1)
    assert [test.path for test in saved.tests] == ["tests/test_checkout.py"]


def test_one_more_of_many_namesakes_links_none_of_their_users_again(make, ran):
    members = {f"m{n}.py": "class Box:\n  def get(self): ..." for n in range(6)}
    repo = make({**members, "user.py": "def use(box): box.get()"})

    def count_targets():
        assert_as_if_fresh(repo.workspace, random.Random(0), ["links"])
        edges = repo.workspace.export("symbol").edges
        return sum((e.source, e.type) == ("user.py::use", "DEPENDS_ON") for e in edges)

    assert count_targets() == 0
    ran.clear()
    repo.write({"new.py": members["m0.py"]})
    assert (count_targets(), set(ran)) == (0, {"new.py"})
    repo.write({"m0.py": "pass"})
    assert count_targets() == 0
    (repo.root / "new.py").unlink()
    assert count_targets() == 5


def test_an_answer_that_was_derived_from_a_files_text_follows_the_text(make):
    repo = make("""
        #- visitor.py
        class Visitor:
            def visit(self, name): return name
            def on_call(self): ...
        #- tests/test_visit.py
        from visitor import Visitor
        def test_visit(): Visitor().visit("on_call")
    """)
    assert_as_if_fresh(repo.workspace, random.Random(0), walks=99)
    repo.edit("visitor.py", "return name", "return getattr(self, name)()")
    assert_as_if_fresh(repo.workspace, random.Random(0), walks=99)


@pytest.mark.parametrize(
    ("path", "old", "new"),
    [
        ("kit/tables.py", "RATE = rate()", "RATE = rate"),
        ("kit/tables.py", "sorted([1], key=rank)", "[rank]"),
        ("kit/tables.py", ">>> rate()", ">>> rank()"),
        ("kit/dispatch.py", "def show", "\n\ndef show"),
        ("kit/dispatch.py", "globals()", "dict()"),
        ("kit/loader.py", "import importlib", "import importlib, kit.plugin"),
        ("tests/test_hidden.py", "import hidden", "\nimport hidden"),
        ("tests/test_sample.py", "samples.one", "samples.two"),
    ],
)
def test_the_guesses_for_every_node_follow_an_edit(make, monkeypatch, path, old, new):
    monkeypatch.setattr(overlay, "_SECONDS_WORTH_SAVING", -1)
    repo = make(GUESSES)
    for _ in range(2):
        assert_as_if_fresh(repo.workspace, random.Random(0), ["tests"], walks=100)
        repo.write({path: repo.read(path).replace(old, new)})


def test_a_new_function_reruns_only_its_own_tasks_for_guesses(make, ran):
    repo = make(GUESSES)
    assert repo.workspace.tests(["kit/tax.py::rate"]).widened
    ran.clear()
    repo.write({"kit/tables.py": repo.read("kit/tables.py") + "\ndef added(): ...\n"})
    repo.workspace.tests(["kit/tax.py::rate"])
    assert set(ran) - {"all"} == {"kit/tables.py", "kit/tables.py::added"}


@pytest.mark.parametrize(
    ("manifest", "before", "unrelated", "related"),
    [
        (
            "pyproject.toml",
            '[project]\nversion = "1"\n[tool.pytest]\npythonpath = ["lib"]',
            ('"1"', '"2"'),
            ('"lib"', '"other"'),
        ),
        (
            "package.json",
            '{"version": "1", "dependencies": {"a": "^1", "tax": "file:lib"}}',
            ("1", "2"),
            ("file:lib", "^1"),
        ),
    ],
)
def test_a_new_version_in_a_manifest_links_no_code_again(
    make, ran, manifest, before, unrelated, related
):
    code = {"lib/tax.py": "def rate(): ...", "app/cart.py": "import tax\ntax.rate()"}
    code |= {"lib/index.ts": "export const a = 1", "app/cart.ts": "import { a } from 'tax'"}
    repo = make({manifest: before, **code})
    cart = "app/cart.py" if manifest == "pyproject.toml" else "app/cart.ts"
    assert_as_if_fresh(repo.workspace, random.Random(0))
    ran.clear()
    repo.write({manifest: before.replace(*unrelated)})
    assert_as_if_fresh(repo.workspace, random.Random(0))
    assert set(ran) <= {manifest, "all"}
    repo.write({manifest: before.replace(*related)})
    assert_as_if_fresh(repo.workspace, random.Random(0))
    assert cart in ran


def test_a_key_follows_its_symbol_and_outlasts_other_edits_to_its_file(make, ran):
    repo = make("""
        #- .env.example
        RATE=1
        #- tax.py
        import os
        def rate():
            return os.environ["RATE"]
    """)
    assert "tax.py::rate" in repo.impacted(".env.example")
    ran.clear()
    repo.write({"tax.py": repo.read("tax.py") + "\ndef added(): ...\n"})
    assert "tax.py::rate" in repo.impacted(".env.example")
    assert set(ran) == {"tax.py", "tax.py::added"}
    repo.write({"tax.py": repo.read("tax.py").replace("def rate", "def vat")})
    assert "tax.py::vat" in repo.impacted(".env.example")
    assert_as_if_fresh(repo.workspace, random.Random(0))
