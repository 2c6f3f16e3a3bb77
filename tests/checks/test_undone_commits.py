"""`undoes-fix` and `repeats-reverted`."""

import pytest

from codegraph import Change, UserError
from support.shop import GUARD, RATE, TOTAL

PLAIN = "    return sum(prices) * (1 + rate(country))\n"
CACHED = "    return prices.memo.setdefault(country, sum(prices) * (1 + rate(country))) or id(1)\n"
TEST = {"tests/test_monaco.py": "def test_monaco_pays_french_tax(): ...\n"}


def test_the_hook_gives_the_reason_and_the_test(shop):
    shop.write(TEST)
    fix = shop.fix_monaco()
    shop.text("init")
    shop.undo_monaco()
    (finding,) = shop.workspace.check().findings
    assert (finding.kind, finding.level, finding.path, finding.line) == (
        "undoes-fix",
        "warning",
        "shop/tax.py",
        3,
    )
    said = " ".join(shop.call("git", "commit", "-qam", "Tidy").stderr.split())
    assert f"this undoes {fix[:7]} Fix the rate when the country is Monaco. Monaco has no" in said
    assert "Guarded by test_monaco_pays_french_tax in tests/test_monaco.py:1" in said
    # The command that it suggests still works once the commit is made.
    assert f"codegraph dismiss {finding.id}" in said
    shop.text("dismiss", finding.id, "--reason", "Meant")
    assert shop.findings(Change.diff("HEAD~")) == set()


def test_it_says_when_the_test_goes_too(shop):
    shop.write(TEST)
    shop.fix_monaco()
    shop.undo_monaco()
    shop.git("rm", "-q", *TEST)
    assert "Its test goes too" in shop.workspace.check().findings[0].message


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("n > limit", "n >= limit"),
        ("n > limit", "n > limit and n"),
        ("n > limit and abs(n)", "n > limit"),
    ],
)
def test_a_fix_of_a_few_tokens_or_by_deletion(make, old, new):
    repo = make({"a.py": f"def f(n, limit):\n    if {old}:\n        raise Full(n)\n    return n\n"})
    repo.edit("a.py", old, new)
    fix = repo.commit("Fix the bound")
    repo.edit("a.py", new, old)
    assert repo.undone() == [("undoes-fix", fix)]


@pytest.mark.parametrize(
    ("old", "new"),
    [
        ("        return total", "    return total"),
        ("x + y // 2", "(x + y) // 2"),
        ("y // 2", "y // (2 + x)"),
        ("from json", "import patches\nfrom json"),
        ("    a.close()\n    a.flush()\n", "    a.flush()\n    a.close()\n"),
        ("from json", "from simplejson"),
    ],
)
def test_a_fix_in_indentation_brackets_order_or_imports(make, old, new):
    start = "    a = open(y)\n    a.close()\n    a.flush()\n"
    body = "    for x in loads(xs):\n        total = x + y // 2\n        return total\n"
    repo = make({"a.py": f"from json import loads\n\ndef f(xs, y):\n{start}{body}"})
    repo.edit("a.py", old, new)
    fix = repo.commit("fix: wrong totals")
    assert repo.commits_on("a.py") == [fix]
    repo.git("checkout", "HEAD~", "--", "a.py")
    assert repo.undone() == [("undoes-fix", fix)]


MEAN = "def {}(xs):\n{}    total = sum(xs)\n    return total / len(xs)\n\n"
EMPTY = "    if not xs:\n        return 0\n"


def means(*guards):
    return {"m.py": "".join(MEAN.format(f"mean{n}", guard) for n, guard in enumerate(guards))}


def test_like_fixes_in_like_functions_are_told_apart(make):
    repo = make(means("", ""))
    first = repo.commit("fix: the first crashes", means(EMPTY, ""))
    second = repo.commit("fix: the second crashes", means(EMPTY, EMPTY))
    assert (repo.commits_on("mean0"), repo.commits_on("mean1")) == ([first], [second])
    repo.write(means("", EMPTY))
    assert repo.undone() == [("undoes-fix", first)]
    repo.workspace.forget(first)
    repo.write(means("", ""))
    assert repo.undone() == [("undoes-fix", second)]


@pytest.mark.parametrize(
    ("files", "is_undone"),
    [
        (means("", EMPTY), True),
        (means("", EMPTY, EMPTY), True),
        ({"m.py": means("", EMPTY)["m.py"].replace("total", "s")}, True),
        (
            {
                "m.py": "def mean0(xs):\n    return sum(xs) / len(xs)\n"
                + MEAN.format("mean1", EMPTY)
            },
            True,
        ),
        ({"n.py": means("", EMPTY)["m.py"]}, True),
        ({"m.py": means("", EMPTY)["m.py"].replace("len(xs)", "len(xs) if xs else 0", 1)}, False),
    ],
    ids=["one part", "copied elsewhere", "renamed", "inlined", "file moved", "rewritten"],
)
def test_undoing_while_doing_something_else(make, files, is_undone):
    repo = make(means("", ""))
    fix = repo.commit("fix: crashes on empty lists", means(EMPTY, EMPTY))
    repo.git("rm", "-q", "m.py")
    repo.write(files)
    assert repo.undone() == [("undoes-fix", fix)] * is_undone


def test_it_is_seen_after_its_variable_was_renamed(make):
    repo = make(means(""))
    fix = repo.commit("fix: a crash on empty lists", means(EMPTY))
    repo.edit("m.py", "xs", "values")
    repo.commit("Rename")
    repo.edit("m.py", EMPTY.replace("xs", "values"), "")
    assert repo.undone() == [("undoes-fix", fix)]


def test_going_further_than_a_fix_is_no_warning(make):
    repo = make({"a.py": "import os\nTIMEOUT = 5\nNAME = os.name\n"})
    repo.edit("a.py", "5", "30")
    repo.commit("Fix timeouts")
    repo.edit("a.py", "30", "60")
    assert repo.undone() == []


def test_a_reverted_file_that_comes_back(shop):
    added = {"shop/cache.py": f"def cached(prices, country, rate):\n{CACHED}"}
    bad = shop.commit("Add a cache", added)
    shop.git("revert", "--no-edit", "HEAD")
    shop.write(added)
    assert shop.undone() == [("repeats-reverted", bad)]


def test_a_fix_that_only_removed_a_line(make):
    repo = make(
        {"a.py": "def f(file):\n    data = file.read()\n    file.close()\n    return data\n"}
    )
    repo.edit("a.py", "    file.close()\n", "")
    fix = repo.commit("Fix a double close")
    repo.git("checkout", "HEAD~", "--", "a.py")
    assert repo.undone() == [("undoes-fix", fix)]


def test_it_is_seen_after_the_code_around_has_changed(shop):
    fix = shop.fix_monaco()
    shop.edit("shop/tax.py", '"The tax rate."', "audit(country)")
    shop.edit("shop/tax.py", "return 0.2 if", "assert country\n    return 0.2 if")
    shop.commit("Audit")
    shop.undo_monaco()
    assert shop.undone() == [("undoes-fix", fix)]


@pytest.mark.parametrize(
    "keep",
    [
        lambda r: r.edit("shop/tax.py", "country", "place"),
        lambda r: r.edit(
            "shop/tax.py", GUARD, "    country = {}.get(country.casefold(), country)\n"
        ),
        lambda r: (
            r.edit("shop/tax.py", GUARD, "    country = alias(country)\n"),
            r.edit("shop/tax.py", "def rate", "from shop.alias import alias\ndef rate"),
            r.write({"shop/alias.py": f"def alias(country):\n{GUARD}    return country\n"}),
        ),
        lambda r: r.edit("shop/tax.py", GUARD, GUARD + "    print(country)\n"),
    ],
    ids=["rename", "rewrite", "move", "extend"],
)
def test_keeping_the_fix_in_another_form_is_no_warning(shop, keep):
    shop.fix_monaco()
    keep(shop)
    assert shop.undone() == []


def test_undoing_a_feature_is_no_warning(shop):
    shop.fix_monaco(message="Add Monaco as a market\n\nSales asked for it.")
    shop.undo_monaco()
    assert shop.undone() == []


@pytest.mark.parametrize(
    "subject", ['Revert "Cache totals"\n\nThis reverts commit {}.', "Go back to plain sums"]
)
def test_a_revert_by_message_or_by_content_makes_an_anti_pattern(shop, subject):
    shop.edit("shop/cart.py", PLAIN, CACHED)
    bad = shop.commit("Cache totals")
    shop.edit("shop/cart.py", CACHED, PLAIN)
    shop.commit(subject.format(bad) + "\n\nCustomers paid for other carts.")
    (trace,) = shop.traces(TOTAL)
    assert (trace.status, trace.source.ref) == ("anti-pattern", bad)
    assert "other carts" in trace.constraints[0].text
    shop.edit("shop/cart.py", PLAIN, CACHED)
    (finding,) = shop.workspace.check().findings
    assert (finding.kind, finding.commit, finding.trace) == ("repeats-reverted", bad, trace.id)
    assert "other carts" in finding.message


def test_a_fix_that_was_reverted_and_applied_again_is_guarded_again(shop):
    fix = shop.fix_monaco()
    for _ in range(2):
        shop.git("revert", "--no-edit", "HEAD")
    assert [(t.source.ref, t.status) for t in shop.traces(RATE)] == [(fix, "captured")]
    shop.undo_monaco()
    assert shop.undone() == [("undoes-fix", fix)]


def test_a_dismissal_is_of_one_finding_for_its_agent_and_can_be_undone(shop):
    shop.fix_monaco()
    shop.undo_monaco()
    shop.break_rate()
    call, undo = shop.workspace.check().findings
    shop.as_agent("qa").dismiss(undo.id, "Meant")
    assert [kind for kind, _ in shop.undone("qa")] == ["broken-call"]
    assert len(shop.undone()) == 2
    shop.workspace.dismiss(call.id, "Next commit")
    assert shop.undone("qa") == []
    with pytest.raises(UserError, match="has not dismissed"):
        shop.as_agent("qa").undismiss(call.id)
    shop.workspace.undismiss(call.id)
    assert len(shop.undone("qa")) == 1
    with pytest.raises(UserError, match="No open finding"):
        shop.workspace.dismiss("nothing", "x")


def test_a_little_that_a_fix_took_out_may_turn_up_in_a_related_file(make):
    reader = "def f(file, log):\n    data = file.read()\n    return data\n    log(data)\n"
    other = "def g(a, b):\n    c = a + b * 2\n    return c * a - b\n"
    repo = make({"a.py": f"{reader}\n{other}"})
    repo.commit("Split", {"a.py": reader, "b.py": other})
    repo.edit("a.py", "    log(data)\n", "")
    fix = repo.commit("Fix a leak of data to the log")
    repo.write(
        {"b.py": f"{other}\ndef h(data, log):\n    if data:\n        return data\n    log(data)\n"}
    )
    assert repo.undone() == []
    repo.write({"a.py": reader, "b.py": other})
    assert repo.undone() == [("undoes-fix", fix)]


def test_the_seam_of_a_block_that_a_fix_moved_is_not_the_fix(make):
    def page(*lines):
        return {"a.tsx": "export const A = () => (<div>\n" + "\n".join(lines) + "\n</div>);\n"}

    picker = "<Picker\nshown={shown}\nonPick={pick}\n/>"
    top = ["<div>", "<b>", "{full ? <Min id={1} /> : <Max id={2} />}", "</b>"]
    rest = ["</div>", "<p>", "<b>", "{save}", "</b>", "</p>", "<div>", "{rows}", "</div>"]
    repo = make(page(*top, *rest, picker))
    repo.commit("fix: the picker's place", page(*top, picker, *rest))
    repo.write(page(*top, picker, *rest, "<div><Picker wide /></div>", "<div></div><Picker />"))
    assert repo.undone() == []


def test_unlisting_a_symbol_that_goes_undoes_no_fix_that_listed_it(make):
    def package(*names):
        listed = "".join(f'    "{name}",\n' for name in names)
        classes = "".join(f"class {name}: ...\n" for name in names)
        return {"__init__.py": f"from .auth import *\n__all__ = [\n{listed}]\n", "auth.py": classes}

    kept = ("Login", "Token", "User", "Group")
    repo = make(package(*kept))
    listing = package(*kept[:2], "Request", *kept[2:])
    repo.commit("Add requests", {"auth.py": listing["auth.py"]})
    fix = repo.commit("fix: a missing export", listing)
    repo.write({"__init__.py": package(*kept)["__init__.py"]})
    assert repo.undone() == [("undoes-fix", fix)]
    repo.write(package(*kept))
    assert repo.undone() == []


def test_in_a_file_too_changed_to_align_it_points_at_the_former_line(shop, monkeypatch):
    monkeypatch.setattr("codegraph.checks.undone_commits._MAX_TO_ALIGN", 0)
    monkeypatch.setattr("codegraph.checks.guard_lines._MAX_TO_ALIGN", 0)
    monkeypatch.setattr("difflib.SequenceMatcher", None)
    shop.fix_monaco()
    shop.undo_monaco()
    assert shop.findings() == {"warning undoes-fix shop/tax.py:3"}


def test_past_the_most_files_it_says_what_it_left_out(shop, monkeypatch):
    monkeypatch.setattr("codegraph.checks.edited_code._MAX_FILES", 1)
    fix = shop.fix_monaco()
    shop.undo_monaco()
    shop.git("mv", "shop/stars.py", "shop/a.py")
    report = shop.workspace.check()
    assert (fix in [each.commit for each in report.findings], report.incomplete) == (True, ())
    shop.edit("shop/cart.py", "sum(", "max(")
    (gap,) = shop.workspace.check().incomplete
    assert gap == "only 1 of 2 edited files were searched for undone fixes"
