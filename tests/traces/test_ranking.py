"""Taking only the first traces saves work, and changes none of them."""

import pytest

from codegraph.render.terminal import Page
from codegraph.render.traces import write_why
from codegraph.traces import history, ranking
from codegraph.traces.commit_places import CommitPlaces

PATH = "steps.py"
MESSAGES = (
    "Add step {n} of the export",
    "fix: step {n} crashed on an empty list\n\nThe vendor sends none on public holidays.",
    "Round the result of step {n}\n\nThe ledger refuses fractions of a cent.",
)


@pytest.fixture
def steps(make):
    """A file with nine functions, from commits of three weights and of growing size."""
    repo, text = make({PATH: "LIMIT = 1\n"}), "LIMIT = 1\n"
    for n in range(9):
        body = "".join(f"    total{n} += price{n}_{at} * rate{n}_{at}\n" for at in range(n + 1))
        text += f"\n\ndef step{n}(total{n}):\n{body}    return total{n}\n"
        repo.commit(MESSAGES[n % 3].format(n=n), {PATH: text})
    return repo


def printed(report, limit):
    page = Page(colour=False, width=120)
    write_why(page, report, limit)
    return str(page)


def test_a_limit_gives_the_first_of_all_traces(steps):
    steps.record("The audit needs it", f"{PATH}::step3")
    last = steps.workspace.why(PATH).traces[-1]
    steps.workspace.validate(last.id, success=True)
    steps.git("revert", "--no-edit", "HEAD")
    every = steps.workspace.why(PATH)
    assert (len(every.traces) > 6, every.more_traces) == (True, 0)
    for limit in (1, 3, 6):
        report = steps.workspace.why(PATH, limit=limit)
        assert report.traces == every.traces[:limit]
        assert printed(report, limit) == printed(every, limit)


def test_the_code_of_commits_that_cannot_lead_is_not_looked_for(steps, monkeypatch):
    monkeypatch.setattr(ranking, "_MAX_COMMITS_TO_COUNT", 0)
    searched, match_on = set(), CommitPlaces.match_on

    def note(places, piece, *rest):
        searched.add(piece.blob)
        return match_on(places, piece, *rest)

    monkeypatch.setattr(CommitPlaces, "match_on", note)
    report = steps.workspace.why(PATH, limit=1)
    assert report.traces[0].intent.startswith("step 1 crashed")
    assert len(searched) == 2  # The second shows that there are more.
    assert "… and more: --limit 0" in printed(report, 1)
    assert steps.workspace.why(PATH, limit=9).more_traces == 0


def test_an_origin_whose_trace_is_past_the_limit_is_not_said_to_lack_a_reason(steps):
    line = steps.read(PATH).split("\n").index("    total2 += price2_0 * rate2_0") + 1
    steps.record("The audit needs it", f"{PATH}:{line}")
    text = printed(steps.workspace.why(f"{PATH}:{line}", limit=1), 1)
    assert "(wrote this line)" in text
    assert "… and 1 more" in text


def test_the_stored_order_is_extended_as_git_would_list_it(steps, monkeypatch):
    monkeypatch.setattr(history, "_MIN_CACHED_ORDER", 1)
    stored = []
    add_order = history.HistoryTables.add_order
    monkeypatch.setattr(
        history.HistoryTables, "add_order", lambda *args: (stored.append(args[2]), add_order(*args))
    )
    steps.workspace.why(PATH)
    steps.commit("One")
    steps.commit("Two")
    steps.workspace.why(PATH)
    assert stored[-1] == steps.git("rev-list", "HEAD").split()
    steps.git("checkout", "-qb", "side", "HEAD~")
    steps.commit("Three")
    steps.git("merge", "-q", "--no-edit", "main")
    steps.workspace.why(PATH)
    assert stored[-1] == steps.git("rev-list", "--no-merges", "HEAD").split()


def test_a_fix_follows_its_code_out_of_a_file_years_later(shop):
    fix = shop.fix_monaco("--date=2015-01-01T00:00:00")
    code = shop.read("shop/tax.py")
    rest = "".join(f"def other{n}(a, b):\n    return a * {n} + b\n" for n in range(9))
    shop.commit("Add others", {"shop/tax.py": code + rest}, "--date=2016-01-01T00:00:00")
    moved = {"shop/tax.py": rest, "shop/rates.py": code}
    shop.commit("Move the rate", moved, "--date=2020-01-01T00:00:00")
    assert fix in shop.commits_on("shop/rates.py::rate")
    shop.undo_monaco("shop/rates.py")
    assert ("undoes-fix", fix) in shop.undone()


def test_impact_gives_programs_every_trace_with_all_its_anchors(steps):
    for n in range(9, 13):
        code = f"\n\ndef step{n}(total):\n    return total * rate{n} + fee{n}\n"
        other = {f"other{n}.py": f"def other{n}(cart):\n    return cart.sum{n} - cart.off{n}\n"}
        steps.commit(MESSAGES[1].format(n=n), {PATH: steps.read(PATH) + code, **other})
    every = steps.workspace.why(PATH).traces
    assert len(every) > 10
    assert any(anchor.path == "other9.py" for trace in every for anchor in trace.anchors)
    assert steps.workspace.impact(PATH).traces == every
    assert len(steps.json("impact", PATH)["traces"]) == len(every)
    few = steps.workspace.impact(PATH, max_commits=2).traces
    assert [trace.id for trace in few] == [trace.id for trace in every[:2]]
    assert "… and more: codegraph why" in steps.text("impact", PATH, "--limit", "10")


def test_hidden_commits_do_not_decide_whether_the_rest_is_counted(steps, monkeypatch):
    policy = '[agents.qa]\nsharing = "isolated"\nemails = ["qa@example.com"]\n'
    steps.commit("Set it", {"codegraph.toml": policy})
    monkeypatch.setattr(ranking, "_MAX_COMMITS_TO_COUNT", len(steps.workspace.why(PATH).traces))
    before = steps.workspace.why(PATH, limit=1)
    code = steps.read(PATH) + "\n\ndef last(total):\n    return total * rate9 + fee9\n"
    steps.commit(f"{MESSAGES[1].format(n=9)}\n\nCo-authored-by: QA <qa@example.com>", {PATH: code})
    assert before.more_traces
    assert steps.workspace.why(PATH, limit=1) == before
