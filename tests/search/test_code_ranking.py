"""How code is ranked: by bodies, names, history and the graph."""

import sqlite3
from contextlib import closing

import pytest

TWINS = {f"{name}.py": "def draw(cells):\n    return pad(cells)\n" for name in ("grid", "list")}


def code(repo, text, agent=None):
    found = repo.as_agent(agent).search(text, semantic=False, limit=30).results
    return [match.id for match in found if match.label in ("Symbol", "CodeFile")]


def edit(repo, path, subject, *options):
    line = f"def step_{path[0]}{len(repo.read(path))}(): return 1\n"
    return repo.commit(subject, {path: repo.read(path) + line}, *options)


def has_words(repo):
    (file,) = (repo.root / ".git/codegraph/index").glob("facts-*.db")
    with closing(sqlite3.connect(file)) as db:
        return bool(db.execute("SELECT 1 FROM sqlite_master WHERE name='code_words'").fetchall())


def test_code_is_found_by_any_of_its_words(make):
    repo = make("""
        #- term.py
        import locale
        def setup():
            return os.environ.get("NO_COLOR")
        def colors(): ...
        class Pager:
            # Waits for the user's keystroke.
            def pause(self): ...
            def resume(self): ...
        #- web/style.ts
        export const lineHeight = 2;
        /** Rounds to the nearest pixel. */
        export function snap(line: number, height: number) { return height + line }
        #- web/zebra-stripes.ts
        export const a = 1;
        #- templates/cart.html
        <p>{{ total }} including postage</p>
    """)
    for text, first in {
        "an empty NO_COLOR is ignored": "term.py::setup",
        "keystrokes": "term.py::Pager.pause",
        "Pager.resume": "term.py::Pager.resume",
        "locale": "term.py",
        "wrong line height": "web/style.ts::lineHeight",
        "rounding of pixels": "web/style.ts::snap",
        "zebra": "web/zebra-stripes.ts",
        "postage": "templates/cart.html",
    }.items():
        assert code(repo, text)[0] == first, text
    assert code(repo, "giraffe") == []


def test_the_named_symbol_comes_first_and_a_test_after_its_code(make):
    busy = "def flush_all():\n    flush(); flush(); flush()\n"
    repo = make({"a.py": "def flush(): ...\n", "flush.py": busy, "tests/test_a.py": busy})
    edit(repo, "flush.py", "Fix the flush of an empty queue")
    found = code(repo, "flush")
    assert (found[0], found[-1]) == ("a.py::flush", "tests/test_a.py::flush_all")


def test_edits_count_at_once_and_other_branches_never(shop):
    def results():
        return shop.workspace.search("tax of a country", semantic=False)

    before = results()
    shop.write({"shop/stars.py": "def tax():\n    return 'zebra country'\n"})
    assert (code(shop, "zebra"), code(shop, "votes")) == (
        ["shop/stars.py::tax"],
        [],
    )
    shop.git("checkout", ".")
    assert (results(), code(shop, "zebra")) == (before, [])


def test_like_commits_and_recent_work_decide_between_twins(make):
    repo = make(TWINS)
    edit(repo, "list.py", "Fix the flicker on resize")
    assert code(repo, "pad cells")[0] == "list.py::draw"
    edit(repo, "grid.py", "Fix the border of wide rows")
    assert code(repo, "pad cells")[0] == "grid.py::draw"
    repo.git("mv", "list.py", "menu.py")
    repo.commit("Move it")
    assert code(repo, "cells flicker")[0] == "menu.py::draw"


@pytest.mark.parametrize("how", ["hidden", "forgotten"])
def test_history_that_the_reader_is_not_shown_moves_no_rank(make, how):
    policy = '[agents.spy]\nsharing = "isolated"\nemails = ["spy@example.com"]\n'
    repo = make(TWINS | {"codegraph.toml": policy})
    edit(repo, "grid.py", "Fix the cells of wide rows")
    author = ["--author=Spy <spy@example.com>"] * (how == "hidden")
    commits = [edit(repo, "list.py", "Fix flicker in cells", *author) for _ in range(3)]
    assert code(repo, "cells flicker", "spy" if author else "qa")[0] == "list.py::draw"
    for commit in () if author else commits:
        repo.workspace.forget(commit)

    def outputs():
        reader = repo.as_agent("qa")
        return (
            reader.search("cells flicker", semantic=False),
            reader.context(task="cells flicker").text,
            reader.ask("Where do cells flicker?", semantic=False),
        )

    with_history = outputs()
    repo.git("reset", "-q", "--soft", "HEAD~3")
    assert outputs() == with_history


def test_what_the_best_match_calls_comes_before_its_namesake(make):
    caller = "from b import wrap\ndef test_long_emoji_titles():\n    wrap('emoji')\n"
    repo = make({f"{n}.py": "def wrap(text): ...\n" for n in "ab"} | {"test_x.py": caller})
    found = code(repo, "wrap long emoji titles")
    assert found.index("b.py::wrap") < found.index("a.py::wrap")


def test_many_matching_traces_leave_room_for_code(shop):
    for number in range(12):
        shop.record(f"Votes are summed and averaged for stars, case {number}")
    found = shop.workspace.search("votes summed averaged", semantic=False, limit=10).results
    assert "shop/stars.py::rate" in [match.id for match in found]


def test_words_are_read_only_for_a_search(shop):
    shop.workspace.index()
    shop.workspace.check()
    shop.workspace.context()
    assert not has_words(shop)
    assert code(shop, "votes") == ["shop/stars.py::rate"]
    assert has_words(shop)
    shop.workspace.index(rebuild=True)
    assert not has_words(shop)
    assert code(shop, "votes") == ["shop/stars.py::rate"]


def test_a_question_of_how_is_answered_with_code_before_commits(shop):
    edit(shop, "shop/stars.py", "Fix the colour of the total")
    paths = shop.workspace.ask("How does the total work?", semantic=False).paths
    assert [(hop.type, hop.to, hop.source) for hop in paths[0]] == [
        ("DEFINES", "shop/cart.py::total", "shop/cart.py:3"),
        ("DEPENDS_ON", "shop/tax.py::rate", "shop/cart.py:4"),
    ]
    assert shop.workspace.ask("How does the total of zebras work?", semantic=False).paths == ()


def test_a_question_of_why_reaches_a_trace_through_the_words_of_its_code(shop):
    shop.record("Medians were too slow", "shop/stars.py::rate")
    assert "Medians" in shop.workspace.ask("Why do we sum votes?", semantic=False).answer


def test_a_context_begins_with_the_code_and_leaves_out_commits_to_other_files(make):
    repo = make(TWINS | {"other.py": "", "third.py": ""})
    edit(repo, "grid.py", "Fix the padding of empty cells")
    edit(repo, "other.py", "Fix the padding of empty dialogs")
    repo.workspace.correct("Never use `eval`.")
    text = repo.workspace.context(task="padding of empty cells").text
    assert text.splitlines()[2:4] == [
        "## Code that may bear on the task",
        '- grid.py:1 draw "def draw(cells)" Line 2: "return pad(cells)"',
    ]
    assert ("of empty cells" in text, "dialogs" in text) == (True, False)


def test_words_of_content_that_is_gone_are_collected(make, monkeypatch):
    repo = make({"a.py": "def kept(): ...\n"})
    for number in range(3):
        repo.write({"a.py": f"def draft_{number}(): ...\n"})
        assert code(repo, "draft") == [f"a.py::draft_{number}"]
    repo.git("checkout", ".")
    monkeypatch.setattr("codegraph.index.pruning._GRACE_SECONDS", 0)
    repo.workspace.index()
    assert (has_words(repo), code(repo, "kept")) == (False, ["a.py::kept"])
