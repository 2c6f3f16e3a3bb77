"""Each part of a commit gets the reason, the test and the status that are its own."""

import pytest

from codegraph.traces.mining.commit_kinds import is_fix
from codegraph.traces.mining.messages import parse_message
from support.shop import GUARD, RATE

STARS = "shop/stars.py::rate"
ZEROS = "    votes = [vote for vote in votes if vote > 0]\n"


def reasons(repo, target):
    return [trace.justification for trace in repo.traces(target)]


def edit_stars(shop, comment=""):
    shop.edit("shop/stars.py", "    return sum", f"{comment}{ZEROS}    return sum")


def test_a_changelog_line_counts_for_the_code_that_it_speaks_of(shop):
    edit_stars(shop)
    shop.write({"CHANGELOG.md": "### Fixed\n\n- Blank votes no longer lower the stars\n"})
    shop.fix_monaco(message="Fix two small things")
    assert reasons(shop, STARS) == ["Blank votes no longer lower the stars"]
    assert reasons(shop, RATE) == [None]
    shop.undo_monaco()
    (finding,) = shop.workspace.check().findings
    assert "votes" not in finding.message


def test_a_changelog_line_about_nothing_in_the_commit_is_no_reason(shop):
    shop.write({"CHANGELOG.md": "### Added\n\n- Added a dark theme to the dashboard\n"})
    shop.fix_monaco(message="Treat Monaco as France")
    assert reasons(shop, RATE) == [None]


def test_an_entry_that_restates_the_subject_counts_where_no_other_does(shop):
    edit_stars(shop)
    entries = "- Blank votes no longer lower the stars\n- Small states pay the tax of a neighbour\n"
    shop.write({"CHANGELOG.md": entries})
    shop.edit("shop/cart.py", "sum(prices)", "sum(map(abs, prices))")
    shop.fix_monaco(message="Fix small states")
    assert reasons(shop, "total") == ["Small states pay the tax of a neighbour"]
    assert reasons(shop, STARS) == ["Blank votes no longer lower the stars"]


def test_each_line_gets_its_own_comment(shop):
    edit_stars(shop, "    # Old clients must send blanks as zero\n")
    shop.edit(
        "shop/tax.py", "    return 0.2", f"    # Monaco shares its customs\n{GUARD}    return 0.2"
    )
    shop.edit(
        "shop/tax.py",
        '    return f"',
        '    # The printer cannot do lower case\n    country = country.title()[:9]\n    return f"',
    )
    shop.edit("shop/cart.py", "sum(prices)", "sum(map(abs, prices))")
    shop.commit("Fix the totals")
    assert reasons(shop, "shop/stars.py:3") == ["Old clients must send blanks as zero"]
    assert reasons(shop, "shop/tax.py:4") == ["Monaco shares its customs"]
    assert reasons(shop, "label") == ["The printer cannot do lower case"]
    assert reasons(shop, "total") == [None]


def test_a_licence_or_a_description_of_other_code_is_no_reason(shop):
    licence = "# Copyright Acme\n# Licensed under the MIT licence, which you must keep.\n"
    shop.write({"shop/fees.py": f"{licence}def fee(total):\n    return min(total * 0.02, 9)\n"})
    shop.edit(
        "shop/tax.py",
        '    return f"',
        '    # Cut long names to nine\n    country = country[:9]\n    return f"',
    )
    shop.fix_monaco(message="Fix the totals")
    assert reasons(shop, "label") == ["Cut long names to nine"]
    assert reasons(shop, "fee") == reasons(shop, RATE) == [None]


def test_the_guard_is_the_test_that_the_fix_added(shop):
    old = "class TestA:\n    def test_rate(self):\n        assert rate('DE') == 0.1\n"
    shop.commit(
        "Test it", {"tests/test_tax.py": f"{old}\ndef test_old():\n    assert label('a')\n"}
    )
    shop.edit("tests/test_tax.py", "test_old", "test_label")
    new = "\nclass TestB:\n    def test_rate(self):\n        assert rate('mc') > 0.15\n"
    shop.write({"tests/test_tax.py": shop.read("tests/test_tax.py") + new})
    shop.fix_monaco()
    (trace,) = shop.traces(RATE)
    assert [(test.name, test.line) for test in trace.tests] == [("test_rate", 9)]


@pytest.mark.parametrize("words", ["This partially reverts", "This reverts"])
def test_a_partial_revert_marks_only_what_it_took_back(shop, words):
    edit_stars(shop)
    fix = shop.fix_monaco()
    shop.edit("shop/stars.py", ZEROS, "")
    shop.commit(f"Count zero votes again\n\n{words} commit {fix}.")
    assert [(t.source.ref, t.status) for t in shop.traces(RATE)] == [(fix, "captured")]
    assert [(t.source.ref, t.status) for t in shop.traces(STARS)] == [(fix, "anti-pattern")]
    edit_stars(shop)
    shop.undo_monaco()
    assert sorted(shop.undone()) == [("repeats-reverted", fix), ("undoes-fix", fix)]


PYTHON = (
    "def rows(table):\n    q = table.filter(1)\n    q = q.values(table.key)\n    return list(q)\n"
)
SCRIPT = "export function rows(table) {\n  const q = table.find(1);\n  return q.values(2);\n}\n"
OWN_NAME = PYTHON.replace("q = q.", "pairs = q.").replace("list(q)", "list(pairs)")
GUARDED = PYTHON.replace("    return", "    if q is None:\n        return []\n    return")


@pytest.mark.parametrize(
    ("message", "after", "mends"),
    [
        ("Fix type warning", OWN_NAME, False),
        ("Fix the report\n\nmypy dislikes it.", OWN_NAME, False),
        ("Fix the report", PYTHON.replace("table.key", "cast(str, table.key)"), False),
        ("Fix the report", PYTHON.replace("(table):", "(table: Table) -> list[Row]:"), False),
        ("Fix the report", SCRIPT.replace("find(1)", "find(1) as Row[]"), False),
        ("Fix the report", SCRIPT.replace("q.values", "q!.values"), False),
        ("Fix pylint warnings", GUARDED, False),
        ("Fix the report", PYTHON.replace("list(q)", "list(table)"), True),
        ("Fix the wrong type of rows", PYTHON.replace("list(q)", "list(table)"), True),
        ("Fix a type error in rows\n\nIt crashed on an empty table.", GUARDED, True),
        ("Fix the warning shown for an empty table", GUARDED, True),
    ],
    ids=lambda each: str(each)[:20],
)
def test_quieting_a_checker_is_no_fix(make, message, after, mends):
    path, before = ("a.py", PYTHON) if after.startswith("def") else ("a.ts", SCRIPT)
    repo = make({path: before})
    repo.commit(message, {path: after})
    assert any(trace.is_fix for trace in repo.traces(path)) == mends


MODEL = "class User(BaseModel):\n    id: int\n    zip: {} = None\n"
HANDLER = "@app.get('/users')\ndef find(zip: {}):\n    return users[zip]\n"


@pytest.mark.parametrize(
    ("message", "text", "mends"),
    [
        ("Fix leading zeros", MODEL, True),
        ("Fix leading zeros", HANDLER, True),
        ("Fix the user\n\npyright objects to it.", MODEL, False),
    ],
    ids=["field", "route", "checker"],
)
def test_an_annotation_that_a_library_acts_on_may_be_a_fix(make, message, text, mends):
    repo = make({"a.py": text.format("int")})
    repo.commit(message, {"a.py": text.format("str")})
    assert any(trace.is_fix for trace in repo.traces("a.py")) == mends


@pytest.mark.parametrize(
    ("subject", "mends"),
    [
        ("✨ feat(cart): share a basket", False),
        (":sparkles: feat: share a basket", False),
        ("[SHOP-12] feat: share a basket", False),
        ("✨ Add shared baskets", False),
        ("🩹 fix(cart): keep the order", True),
    ],
)
def test_an_emoji_or_a_ticket_does_not_hide_the_type_of_a_commit(subject, mends):
    assert is_fix(parse_message(f"{subject}\n\nWithout it, the import fails."), [], []) == mends


def test_a_wrapped_link_ends_its_sentence_and_a_side_step_of_a_squash_is_no_reason():
    reason = "Scripts have to parse prose to learn the result, as told in"
    steps = "* Skip a flaky test\n\nIt fails on Mondays.\n\nCloses #3"
    message = parse_message(f"Print JSON (#4)\n\n* Print JSON\n\n{reason}\n#12.\n\n{steps}")
    assert message.paragraphs == [f"{reason} #12."]
