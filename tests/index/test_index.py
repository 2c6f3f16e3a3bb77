"""The index is never stale, and survives what happens to files and to itself."""

import os
import shutil
import sqlite3
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from codegraph import Workspace
from codegraph.base import sqlite
from codegraph.git import snapshots
from codegraph.index import extraction, indexer, store
from codegraph.languages.core import confinement
from support.keyed import assert_links_agree
from support.repo import PROJECT, files_in
from support.shop import RATE, SHOP, TOTAL

USERS = {f"shop/user{n}.py": f"from shop.tax import rate\nN{n} = rate(1)\n" for n in range(300)}
PATHS = ["p/__init__.py", "p/a.py", "p/b.py", "main.py", "web/index.ts", "web/a.ts", "web/b.ts"]
PATHS += [".env", "run.sh"]
LINES = {
    "py": [
        *("def f(x): ...", "def g(): return f(1)", "class K:\n  def f(self): self.h()"),
        *("class L(K):\n  def h(self): L().f()", "from p.a import *", "from p.b import f as g"),
        *("from p import g, K", "import p", "v = p.a.f(g)", "def broken("),
        *("def e(): return os.environ['A']", "@app.get('/a')\ndef r(): f(os.getenv('B'))"),
    ],
    "ts": [
        *("export function f() {}", "export const h = () => g(f)", "export default f"),
        *('export * from "./a"', 'export { f as g } from "./b"', 'import g, { f } from "."'),
        *('import { g } from "./a"', 'export { default } from "./b"'),
        "export const load = () => fetch('/a', process.env.A)",
    ],
    "env": ["A=1", "B=${A}", "C='"],
    "sh": ["export A=$B", "curl localhost:80/a"],
}


@st.composite
def edits(draw):
    path = draw(st.sampled_from(PATHS))
    lines = draw(st.lists(st.sampled_from(LINES[path.rpartition(".")[2]]), max_size=5, unique=True))
    return path, "\n".join(lines), draw(st.booleans())


@pytest.mark.slow
@settings(max_examples=10)
@given(st.lists(edits(), min_size=4, max_size=10))
def test_any_edits_give_what_a_rebuild_gives_and_searches_agree_with_it(make, sequence):
    repo = make()
    for path, text, commit in sequence:
        repo.write({path: text})
        if not text:
            (repo.root / path).unlink()
        repo.workspace.check()
        if commit:
            repo.commit("Edit")
    updated = repo.workspace.export("all")
    repo.workspace.index(rebuild=True)
    assert repo.workspace.export("all") == updated
    for node in updated.nodes:
        if node.label == "Symbol":
            repo.users(node.id)
    assert_links_agree(repo)


def test_an_edit_that_keeps_size_and_time_is_seen(shop):
    assert TOTAL in shop.impacted(RATE)
    before = (shop.root / "shop/cart.py").stat()
    shop.edit("shop/cart.py", "rate(country))", "hash(country))")
    os.utime(shop.root / "shop/cart.py", ns=(before.st_atime_ns, before.st_mtime_ns))
    assert TOTAL not in shop.impacted(RATE)


@pytest.mark.parametrize("codec", ["utf-8-sig", "latin-1", "utf-16", "utf-16-le", "utf-32"])
@pytest.mark.parametrize("line_end", ["\n", "\r\n", "\r"])
def test_files_as_people_save_them(make, codec, line_end):
    files = files_in(SHOP.replace("tax in", "taxe à")) | {"vieux scripts/café.py": "import shop\n"}
    saved = {path: text.replace("\n", line_end).encode(codec) for path, text in files.items()}
    assert make(saved).workspace.export("all") == make(files).workspace.export("all")


def test_what_is_not_source_is_skipped_and_listed(shop):
    shop.write(
        {
            "blob.py": bytes(500),
            "bundle.js": "a();" * 5000,
            "huge.py": "x = 1\n" * 400_000,
            "deep.py": "x = " + "f(\n" * 5000 + ")\n" * 5000,
            "node_modules/x/index.js": "",
        }
    )
    (shop.root / "link.py").symlink_to("shop/tax.py")
    expected = {
        "blob.py": "binary",
        "bundle.js": "minified",
        "huge.py": "larger than 2 MB",
        "deep.py": "nested too deeply",
        "node_modules/x/index.js": "installed package",
        "link.py": "symbolic link",
    }
    for _ in ("untracked", "committed"):
        assert {each.path: each.reason for each in shop.workspace.status().skipped} == expected
        shop.commit("Add them")


@settings(max_examples=150)
@given(st.data())
def test_half_typed_code_gives_facts(data):
    samples = {
        "py": (PROJECT / "codegraph/impact/diff.py").read_text(encoding="utf-8"),
        "tsx": "\n".join(LINES["ts"])
        + "\nclass A<T> extends B { x?: T = <b c={d} />; get y() {} }",
    }
    extension = data.draw(st.sampled_from(sorted(samples)))
    text = samples[extension]
    for _ in range(4):
        at = data.draw(st.integers(0, len(text)))
        text = text[:at] + data.draw(st.sampled_from("(){}:=,.\n ")) + text[at + 9 :]
    assert extraction.pack(f"0.{extension}", text.encode()).skipped == ""


def index_file(repo):
    return store.IndexStore.file_in(repo.root / ".git/codegraph/index")


@pytest.mark.parametrize("damage", ["whole", "tail", "facts", "folder"])
def test_a_damaged_or_unusable_index_changes_no_answer(shop, damage):
    before, file = shop.impacted(RATE), index_file(shop)
    if damage == "facts":
        with sqlite3.connect(file) as db:
            db.execute("UPDATE facts SET outline = x'0102'")
        db.close()
    elif damage == "folder":
        shutil.rmtree(file.parent)
        file.parent.write_text("in the way")
    else:
        file.write_bytes(file.read_bytes()[: 5000 * (damage == "tail")] + b"junk" * 2000)
    assert shop.impacted(RATE) == before


def test_workers_report_progress_and_give_what_one_process_gives(shop, monkeypatch):
    shop.commit("Add users", USERS)
    steps = []
    Workspace.open(shop.root, progress=lambda *step: steps.append(step)).index()
    assert len(steps) > 2
    assert steps[-1][1] == steps[-1][2]
    in_parallel = shop.workspace.export("all")
    monkeypatch.setattr(indexer, "_MIN_FILES_FOR_WORKERS", 10_000)
    shop.workspace.index(rebuild=True)
    assert shop.workspace.export("all") == in_parallel


def test_killed_and_concurrent_runs_leave_whole_answers(shop):
    shop.commit("Add users", USERS)
    for pause in (0.2, 0.35, 0.5):
        command = [sys.executable, "-m", "codegraph", "index", "--rebuild"]
        with subprocess.Popen(command, cwd=shop.root, stdout=subprocess.DEVNULL) as process:
            time.sleep(pause)
            process.kill()
        assert sum("::N" in node for node in shop.impacted(RATE)) == len(USERS)
    shutil.rmtree(shop.root / ".git/codegraph")
    with ThreadPoolExecutor(4) as pool:
        answers = set(pool.map(lambda _: shop.text("impact", RATE, "--format=json"), range(4)))
    assert len(answers) == 1


def test_a_reader_waits_for_no_writer(shop, monkeypatch):
    shop.record("The law sets it", RATE)
    before = shop.workspace.impact([RATE])
    monkeypatch.setattr(sqlite, "_BUSY_TIMEOUT_SECONDS", 0)
    with ExitStack() as stack:
        for file in (index_file(shop), shop.root / ".git/codegraph/memory.db"):
            stack.enter_context(closing(sqlite.connect(file))).execute("BEGIN EXCLUSIVE")
        assert shop.workspace.impact([RATE]) == before


def test_of_too_many_unstaged_bytes_the_largest_files_are_named_and_not_read(shop, monkeypatch):
    monkeypatch.setattr(snapshots, "_MAX_UNSTAGED_BYTES", 1500)
    shop.write({f"data/{name}.py": f"{name} = 1\n" * 150 for name in "ab"})
    shop.break_rate()
    report = shop.workspace.check()
    assert [finding.path for finding in report.findings] == ["shop/cart.py"]
    assert [(spot.path, "not staged" in spot.reason) for spot in report.unknown] == [
        ("data/b.py", True)
    ]


def test_reading_writes_nothing_in_the_worktree(shop):
    shop.workspace.status()
    assert shop.git("status", "--porcelain", "--ignored") == ""


def test_index_tries_again_what_was_too_slow(shop, monkeypatch):
    shop.workspace.index()
    shop.write({"long.py": "x = f(1)\n" * 10_000})
    with monkeypatch.context() as slow:
        slow.setattr(confinement, "_MIN_SECONDS", 0.001)
        slow.setattr(confinement, "_SECONDS_PER_BYTE", 0)
        assert [each.reason for each in shop.workspace.status().skipped] == [confinement.TOO_SLOW]
    shop.workspace.index()
    assert not shop.workspace.status().skipped


def test_the_uses_of_a_large_file_are_unpacked_in_parts(monkeypatch):
    source = "".join(f"call_{n % 700}(x.y)\n" for n in range(2000)).encode()
    parts = extraction.unpack_uses(extraction.pack_in_process("0.py", source)[3])
    monkeypatch.setattr(extraction, "_USES_PER_PART", 10**6)
    whole = extraction.unpack_uses(extraction.pack_in_process("0.py", source)[3])
    assert (parts.get("call_699", ()), parts.get("call_", ())) == (whole["call_699"], ())
    assert len(parts._parts) == 1
    assert list(parts.values()) == list(whole.values())


def test_a_few_large_files_are_shared_among_the_cores_with_the_same_facts(monkeypatch):
    jobs = [(f"{n}.py", f"def f{n}(): g()\n".encode() * n) for n in range(1, 5)]
    alone = extraction.extract(jobs, None)
    monkeypatch.setattr(extraction, "_MIN_BYTES_TO_SHARE", 1)
    monkeypatch.setattr(extraction, "may_fork", lambda: True)
    shared = extraction.extract(jobs, None)
    assert {(*e[:2], *sorted(e.mentions)) for e in shared} == {
        (*e[:2], *sorted(e.mentions)) for e in alone
    }
    assert len(shared) == len(jobs)
