"""What a commit's own words become."""

import pytest

from codegraph.traces.mining import commit_kinds
from codegraph.traces.mining.messages import parse_message
from codegraph.traces.mining.reasons import adds_information
from support.repo import Repo
from support.shop import GUARD, RATE


def mined(shop, message, files=None):
    shop.write(files or {})
    commit = shop.fix_monaco(message=message)
    return next((trace for trace in shop.traces(RATE) if trace.source.ref == commit), None)


def test_a_fix_gives_intent_reason_blocker_and_edge_case(shop):
    commit = shop.fix_monaco()
    (trace,) = shop.traces(RATE)
    assert (trace.source.ref, trace.is_fix, trace.agent) == (commit, True, "team")
    assert trace.intent == "Fix the rate when the country is Monaco"
    assert trace.justification == "Monaco has no tax law, and cannot be billed."
    assert [each.type for each in trace.constraints] == ["blocker"]
    assert [(anchor.id, anchor.line) for anchor in trace.anchors] == [(RATE, 3)]
    (handles,) = [edge for edge in shop.workspace.export("all").edges if edge.type == "HANDLES"]
    assert handles.source == RATE
    assert shop.workspace.show(handles.target).name == "the country is Monaco"


@pytest.mark.parametrize(
    ("path", "text", "source"),
    [
        (
            "CHANGES.rst",
            "Version 1.0.1\n\n- Monaco gets the French\n  tax. :issue:`7`\n",
            "changelog",
        ),
        ("CHANGELOG.md", "### Fixed\n\n* Monaco gets the French tax.\n", "changelog"),
        (
            ".changeset/a.md",
            '---\n"shop": patch\n---\n\nMonaco gets the French tax.\n',
            "changelog",
        ),
        ("tests/test_mc.py", "def test_Monaco_gets_the_French_tax(): ...\n", "test"),
    ],
)
def test_the_reason_may_stand_beside_the_code(shop, path, text, source):
    trace = mined(shop, "map MC", {path: text})
    assert (trace.justification.rstrip("."), trace.reason_from) == (
        "Monaco gets the French tax",
        source,
    )
    assert trace.is_fix == (source == "changelog")


def test_a_comment_that_it_adds_is_a_reason_and_one_that_it_moves_is_not(shop):
    comment = "    # The invoice service crashes\n    # on a country without a tax office.\n"
    shop.edit(
        "shop/tax.py", "    return 0.2", f"{comment}    country = country.strip()\n    return 0.2"
    )
    shop.commit("strip it")
    (trace,) = shop.traces(RATE)
    assert trace.justification == "The invoice service crashes on a country without a tax office."
    shop.edit("shop/tax.py", comment, "")
    shop.edit("shop/tax.py", "    return 0.2", f"{comment}    return 0.2")
    assert mined(shop, "Treat Monaco as France").justification is None


@pytest.mark.parametrize(
    ("comment", "is_reason"),
    [
        ("Rate returns the tax that a country requires.", False),
        ("The invoice service crashes without a default.", True),
    ],
)
def test_a_doc_comment_is_no_reason(make, comment, is_reason):
    code = "func (t *Tax) Rate(country string) int {\n\treturn 20 + len(country)\n}\n"
    repo = make({"tax.go": "package tax\n\ntype Tax struct{}\n"})
    repo.write({"tax.go": f"package tax\n\ntype Tax struct{{}}\n\n// {comment}\n{code}"})
    repo.commit("Fix the missing default for unknown places")
    reasons = {trace.justification for trace in repo.traces("tax.go")}
    assert reasons == {comment if is_reason else None}


def test_trailers_anywhere_in_the_body(shop):
    trace = mined(
        shop,
        """
        Keep the rates in code

        Constraint: the tills have no network
          during opening hours
        Rejected: a rates service | too slow

        permission(tax): the auditor agreed
        Fixes: 0123456789ab ("Drop the table of countries")
        Signed-off-by: Maintainer <maintainer@example.com>
        """,
    )
    assert [(each.type, each.text) for each in trace.constraints] == [
        ("blocker", "the tills have no network during opening hours"),
        ("pivot", "Rejected a rates service: too slow"),
        ("permission", "the auditor agreed"),
    ]
    assert trace.justification == 'Fixes 0123456789ab ("Drop the table of countries")'


def test_a_wrapped_first_line_is_a_subject_and_then_a_reason(shop):
    trace = mined(shop, "Treat Monaco as France.  This\nkeeps the invoice service alive.")
    assert trace.intent == "Treat Monaco as France."
    assert trace.justification == "This keeps the invoice service alive."


def test_a_long_list_of_issues_is_bookkeeping_unless_words_follow():
    issues = "Fixes " + "#1, " * 200
    assert parse_message(f"Fix it\n\n{issues}").paragraphs == []
    assert parse_message(f"Fix it\n\n{issues}as all of them crashed").paragraphs != []


def test_bookkeeping_is_no_reason(shop):
    body = (
        "* fix(tax): treat Monaco as France\n\n* chore: lint\n\nCloses #4\n\n- [x] I ran the tests"
    )
    trace = mined(shop, f"fix(tax): treat Monaco as France (#12)\n\n{body}")
    assert (trace.intent, trace.justification, trace.concepts) == (
        "treat Monaco as France",
        None,
        ("tax",),
    )


@pytest.mark.parametrize(
    "subject",
    ["Bump version to 2.0", "style: tidy the tax code", "Fix a typo", "wip", "Clean up the code"],
)
def test_housekeeping_is_no_decision(shop, subject):
    assert mined(shop, subject) is None


def test_a_new_version_number_is_no_decision_whatever_the_message(shop):
    shop.commit("Add the missing suffix", {"shop/__init__.py": '__version__ = "2.0.dev"\n'})
    assert shop.traces("shop") == ()


def test_a_bulk_change_is_no_decision(shop):
    many = {f"shop/part{n}.py": f"PART = {n} + {n}\n" for n in range(30)}
    assert mined(shop, "Fix everything\n\nIt was all wrong, everywhere.", many) is None


@pytest.mark.parametrize(
    ("subject", "is_fix"),
    [
        ("fix(cors): append Origin to Vary", True),
        ("Merge commit from fork", True),
        ("Avoid a crash on empty carts", True),
        ("Fixed #123 -- Made totals exact.", True),
        ("Fix a crash when the docs are missing", True),
        ("fix: crash on an empty docs list", True),
        ("PROJ-12: Handle empty lists", True),
        ("Add a guard for empty lists", True),
        ("🐛 Empty lists divide by zero", True),
        (
            f"Squashed commit of the following:\n\ncommit {'a' * 40}\nDate: x\n\n    fix: a crash",
            True,
        ),
        ("feat: handle empty carts", False),
        ("Add a test decorator. Fixes #332", False),
        ("fix(types): widen the context", False),
        ("fix mypy finding", False),
        ("Restore the old name, with a deprecation warning", False),
        ("Fixed #123 -- Added a setting.", False),
    ],
)
def test_what_is_a_fix(subject, is_fix):
    assert commit_kinds.is_fix(parse_message(subject), [], []) == is_fix


def test_secrets_and_escapes_are_never_stored(shop):
    token = "ghp_" + "a1B2c3" * 6
    shop.edit("shop/tax.py", "def label", f'KEY = "{token}"\ndef label')
    trace = mined(shop, f"Fix the feed\n\nIts key {token[:9]}\x1b[0m{token[9:]} had expired.")
    assert trace.justification == "Its key [redacted] had expired."
    stored = [path for path in (shop.root / ".git/codegraph").rglob("*") if path.is_file()]
    assert not [path for path in stored if token.encode() in path.read_bytes()]


@pytest.mark.parametrize(
    "setting",
    [
        "diff.noprefix=true",
        "color.ui=always",
        "diff.external=false",
        "i18n.logOutputEncoding=UTF-16",
    ],
)
def test_git_settings_and_odd_paths_change_nothing(shop, setting):
    path = 'shop/é "odd" tax.py'
    shop.git("mv", "shop/tax.py", path)
    shop.commit("Move it")
    shop.edit(path, "    return 0.2", f"{GUARD}    return 0.2")
    fix = shop.commit("Fix the café's rate")
    shop.git("config", *setting.split("="))
    assert [(t.source.ref, t.intent) for t in shop.traces(path)] == [(fix, "Fix the café's rate")]


def test_history_is_read_once_and_a_short_deadline_keeps_its_progress(shop):
    shop.add_fixes(170)
    (gap,) = shop.workspace.check(history_seconds=1e-9).incomplete
    assert gap.startswith("121 commits not read yet")
    totals = []
    workspace = type(shop.workspace).open(shop.root, progress=lambda *step: totals.append(step))
    assert workspace.status().traces == 170
    shop.fix_monaco()
    assert workspace.status().traces == 171
    assert {total for doing, _, total in totals if "history" in doing} == {121, 1}


def test_a_shallow_clone_credits_nothing_to_its_boundary_until_it_is_deepened(shop, tmp_path):
    fix = shop.fix_monaco()
    shop.git("clone", "-q", "--depth=1", shop.root.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    assert clone.traces("shop") == ()
    assert "shallow" in clone.workspace.check().incomplete[0]
    clone.git("fetch", "-q", "--unshallow")
    assert clone.commits_on("shop") == [fix]


def test_a_partial_clone_says_what_it_lacks_and_fetches_nothing(shop, tmp_path):
    shop.fix_monaco()
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "-q", "--filter=blob:none", shop.root.as_uri(), tmp_path / "clone")
    clone = Repo(tmp_path / "clone")
    before = clone.git("count-objects", "-v")
    assert "lacks" in clone.workspace.check().incomplete[0]
    assert clone.git("count-objects", "-v") == before


def test_what_a_partial_clone_lacks_is_not_tried_again_until_it_has_more(shop, tmp_path):
    fix = shop.fix_monaco()
    shop.commit("Add a part", {"shop/part.py": "def part(x):\n    return x + 1\n"})
    shop.git("config", "uploadpack.allowFilter", "true")
    shop.git("clone", "-q", "--filter=blob:none", shop.root.as_uri(), tmp_path / "clone")
    clone, read = Repo(tmp_path / "clone"), []
    workspace = type(shop.workspace).open(clone.root, progress=lambda *step: read.append(step))
    workspace.index()
    clone.commit("Add a note", {"note.txt": "a"})
    read.clear()
    for _ in range(2):
        (gap,) = workspace.check(history_seconds=60).incomplete
        assert "lacks their files" in gap
    assert {total for doing, _, total in read if "history" in doing} == {1}
    clone.call("env", "-u", "GIT_NO_LAZY_FETCH", "git", "log", "--patch")
    assert clone.commits_on(RATE) == [fix]
    clone.commit("Add another", {"note.txt": "b"})
    assert workspace.check(history_seconds=60).incomplete == ()


def test_a_fix_follows_a_tiny_file_that_is_moved_and_reformatted(make):
    repo = make({"m.py": "def ok(n, limit):\n    return n > limit\n"})
    repo.edit("m.py", ">", ">=")
    fix = repo.commit("fix: the bound")
    repo.git("rm", "-q", "m.py")
    repo.commit("Move it", {"n.py": "def ok(n, limit):\n\treturn n >= limit\n"})
    repo.edit("n.py", ">=", ">")
    assert repo.undone() == [("undoes-fix", fix)]


def test_a_forgotten_commit_stays_so_when_the_index_is_rebuilt(shop):
    shop.workspace.forget(shop.fix_monaco())
    shop.workspace.index(rebuild=True)
    assert shop.traces(RATE) == ()


@pytest.mark.parametrize(
    "message",
    [
        "Fix the rate\n\n```\nA log without its end\n\n{signed}",
        "Fix the rate\n\n<!-- A template without its end\n\n{signed}",
        "Squashed commit of the following:\n\ncommit {hash}\nDate: x\n\n    Tidy\n\n"
        "    {signed}\n\ncommit {hash}\nDate: x\n\n    Fix the rate",
    ],
)
def test_no_shape_of_message_hides_whose_commit_it_is(shop, message):
    policy = '[agents.qa]\nsharing = "isolated"\nemails = ["qa@example.com"]\n'
    shop.commit("Set it", {"codegraph.toml": policy})
    signed = "Co-authored-by: QA <QA@example.com>"
    shop.fix_monaco(message=message.format(signed=signed, hash="a" * 40))
    assert shop.traces(RATE) == ()
    assert [trace.agent for trace in shop.traces(RATE, "qa")] == ["qa"]


@pytest.mark.parametrize("mark", ["```", "<!--"])
def test_a_mark_that_is_only_spoken_of_hides_nothing(mark):
    reason = f"Answers that start with {mark} broke the parser."
    message = parse_message(f"Fix it\n\n{reason}\n\nConstraint: no network")
    assert (message.paragraphs, message.constraints) == ([reason], [("blocker", "no network")])


def test_a_division_is_no_comment(shop):
    shop.edit("shop/tax.py", "0.2 if", "levy // months + surcharge if")
    shop.commit("Fix the rate")
    assert [trace.justification for trace in shop.traces(RATE)] == [None]


@pytest.mark.parametrize(
    "reason",
    ["Монако входит в таможенный союз.", "モナコには独自の税法がないため請求できません。"],
)
def test_a_reason_may_be_in_any_script(shop, reason):
    assert mined(shop, f"Treat MC as FR\n\n{reason}").justification == reason


def test_a_long_reason_without_spaces_keeps_its_start(shop):
    reason = "モナコには独自の税法がないため請求できません。" * 30
    assert mined(shop, f"Treat MC as FR\n\n{reason}").justification == f"{reason[:419]}…"


def test_a_reason_adds_new_words_and_not_new_forms_of_old_ones():
    assert not adds_information("Fix the retry of a job", "Fixes retries of jobs")
    assert adds_information("Drop the internal configuration", "Drop the interval confirmation")
