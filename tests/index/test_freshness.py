"""Whatever happened before, a kept index and a warm server say what a new index says."""

import os
import random
import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from codegraph import Workspace
from codegraph.git import listing
from codegraph.git.repository import Repository
from codegraph.index import pruning, store
from codegraph.model.changes import Change
from codegraph.session.context import WarmRepoContext
from support.repo import Repo
from support.shop import RATE, TOTAL

SEEDS = int(os.environ.get("SEEDS", "3"))
PATHS = ["p/__init__.py", "p/a.py", "p/b.py", "p/q/a.py", "p-a.py", "main.py", "é.py", "p/a.txt"]
TEXTS = [  # Few, so that one blob comes to stand in many places.
    "",
    "def f(x): ...\n",
    "def f(x, y): ...\ndef g(): return f(1, 2)\n",
    "from p.a import f\ndef h(): return f(1)\n",
    "from .a import *\nv = f(1)\n",
    "from p.b import f\nfrom p import a\nw = a.f(f(2))\n",
]
EXCLUDES = ["[]", '["p/q/**"]', '["p/a.py"]', '["main.py", "p/b.py"]']


def act(repo, chance):
    one, other = chance.sample(PATHS, 2)
    source, target = repo.root / one, repo.root / other
    target.parent.mkdir(parents=True, exist_ok=True)
    branch = f"b{chance.randrange(3)}"

    def git(*commands):
        return lambda: [repo.call("git", *each.split()) for each in commands]

    actions = [
        *[lambda: repo.write({one: chance.choice(TEXTS)})] * 4,
        *[lambda: repo.write({"codegraph.toml": f"exclude = {chance.choice(EXCLUDES)}\n"})] * 2,
        lambda: source.unlink(missing_ok=True),
        lambda: source.exists() and source.replace(target),
        lambda: source.exists() and shutil.copy(source, target),
        lambda: repo.workspace.index(),
        git(f"mv -f {one} {other}"),
        git(f"add {one}"),
        git(f"add -N {one}"),
        git(f"rm -qf --cached {one}"),
        git("add -A"),
        git("add -A", "commit -m Edit"),
        git("commit -m Edit"),
        git(f"checkout HEAD~ -- {one}"),
        git(f"checkout -f {branch}"),
        git(f"checkout -B {branch}"),
        git(f"merge {branch}"),
        git("reset --soft HEAD~"),
        git("reset --hard"),
        git("stash -u"),
        git("stash pop"),
    ]
    chance.choice(actions)()


def reached_from_each(workspace):
    symbols = [node.id for node in workspace.export("symbol").nodes if node.label == "Symbol"]
    return symbols and workspace.impact(symbols, limit=0)


QUESTIONS = [
    lambda workspace: workspace.check(),
    lambda workspace: workspace.check(Change.staged()),
    lambda workspace: workspace.check(Change.diff("first..HEAD")),
    lambda workspace: workspace.impact(change=Change.diff("first"), limit=0),
    lambda workspace: (workspace.status(), workspace.export("all")),
    reached_from_each,
]


@pytest.mark.slow
@pytest.mark.parametrize("seed", range(SEEDS))
def test_any_sequence_of_work_gives_what_a_new_index_gives(make, monkeypatch, seed):
    chance = random.Random(seed)
    repo = make({path: chance.choice(TEXTS) for path in PATHS})
    repo.git("tag", "first")
    if seed % 2:  # As in a large repository: a listing of many parts, and blobs that are collected.
        monkeypatch.setattr(listing, "_PART_START", b"\0H 100644 ")
        monkeypatch.setattr(pruning, "_GRACE_SECONDS", 0)
    context = WarmRepoContext(Repository.discover(repo.root), None)
    with closing(context):
        for _ in range(14):
            for _ in range(chance.randint(1, 3)):
                act(repo, chance)
            ask = chance.choice(QUESTIONS)
            kept = [ask(each) for each in chance.sample([repo.workspace, Workspace(context)], 2)]
            with monkeypatch.context() as patch:
                patch.setattr(store.IndexStore, "file_in", lambda folder: None)
                assert kept == [ask(repo.workspace)] * 2


def test_a_pull_is_seen_and_so_is_an_edit_that_was_taken_back(shop):
    shop.git("clone", "-q", ".", "../clone")
    clone = Repo(shop.root.with_name("clone"))
    before = clone.workspace.export("all")
    clone.write({"shop/tax.py": "def ghost(): ...\n"})
    assert clone.workspace.export("all") != before
    clone.git("checkout", ".")
    assert clone.workspace.export("all") == before
    shop.git("mv", "shop/cart.py", "shop/basket.py")
    shop.commit("Rename")
    clone.git("pull", "-q")
    assert clone.impacted(RATE, depth=1).keys() >= {"shop/basket.py::total"}
    assert TOTAL not in clone.impacted(RATE)


def test_another_extractor_reads_nothing_of_this_one(shop, monkeypatch):
    assert TOTAL in shop.impacted(RATE)
    with closing(
        sqlite3.connect(store.IndexStore.file_in(shop.root / ".git/codegraph/index"))
    ) as db:
        db.executescript("DELETE FROM mentions")
    assert TOTAL not in shop.impacted(RATE)
    monkeypatch.setattr(store, "extractor_version", lambda: "newer")
    assert TOTAL in shop.impacted(RATE)


@pytest.mark.parametrize("library", ["chardet", "pathspec", "PyYAML", "tree_sitter_go"])
def test_another_version_of_a_library_gets_another_index(library, tmp_path, monkeypatch):
    checksum = store.extractor_version.__wrapped__
    before = checksum()
    (tmp_path / "site-packages" / f"{library}-99.dist-info").mkdir(parents=True)
    monkeypatch.syspath_prepend(tmp_path / "site-packages")
    assert checksum() != before


def test_another_version_of_python_gets_another_index(monkeypatch):
    checksum = store.extractor_version.__wrapped__
    before = checksum()
    monkeypatch.setattr(store.sys, "version_info", (3, 99, 0))
    assert checksum() != before


def test_another_reader_of_tsconfig_gets_another_index(tmp_path, monkeypatch):
    package = tmp_path / "codegraph"
    shutil.copytree(Path(store.__file__).parents[1], package, ignore=lambda *_: ["__pycache__"])
    monkeypatch.setattr(store, "__file__", str(package / "index" / "store.py"))
    checksum = store.extractor_version.__wrapped__
    before = checksum()
    (package / "base" / "jsonc.py").write_text("")
    assert checksum() != before


@pytest.mark.parametrize(
    "ask",
    [
        lambda workspace: workspace.check(),
        lambda workspace: workspace.tests(),
        lambda workspace: workspace.tests(["tax.py"]),
    ],
    ids=["check", "tests of a change", "tests of a target"],
)
def test_a_broken_manifest_that_only_an_earlier_question_needed_is_no_gap(make, ask):
    repo = make(
        {
            "tax.py": "def rate(): return 1\n",
            "web/tsconfig.json": '{"compilerOptions": {',
            "web/app.ts": 'import { a } from "@/a";\n',
        }
    )
    repo.write({"tax.py": "def rate(): return 2\n"})
    with closing(WarmRepoContext(Repository.discover(repo.root), None)) as context:
        warm = Workspace(context)
        warm.export("file")
        assert ask(warm).incomplete == ask(repo.workspace).incomplete == ()
        for _ in range(2):
            (gap,) = warm.tests(["web/app.ts"]).incomplete
            assert gap.startswith("imports were resolved without web/tsconfig.json")
