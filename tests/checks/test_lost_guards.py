"""A guard that a fix added is lost unless new code may do its work."""

import pytest

GUARD = '    if country is None:\n        raise ValueError("a country is needed")\n'
LOG = '    print("looking up", country)\n'
REST = "    found = year.rates[country.upper()]\n    return found.percent / 100\n"
CALLER = "def total(order):\n{}    return order.net * rate(order.country, order.year)\n"


def tax(top="", rest=REST, more="", caller=""):
    return {
        "tax.py": f"def rate(country, year):\n{top}{rest}\n\n{more}",
        "cart.py": "from tax import rate\n\n" + CALLER.format(caller),
    }


LOST = {
    "a line in its place": tax(LOG),
    "a line further down": tax(rest=REST.replace("    return", f"{LOG}    return")),
    "a test of something else": tax("    if year is None:\n        return 0\n"),
    "a call that checks nothing": tax("    note(country)\n", more="def note(x):\n    print(x)\n"),
    "a like guard in other code": tax(LOG, more="def b(c):\n    if c is None:\n        return\n"),
    "a renamed variable": {"tax.py": tax(LOG)["tax.py"].replace("country", "place")},
    "many new lines": tax("".join(f"    year.step_{n}({n})\n" for n in range(30))),
}
KEPT = {
    "another test": tax("    if not country:\n        raise KeyError\n"),
    "an assertion": tax("    assert country\n"),
    "a fallback": tax('    country = country or "FR"\n'),
    "a handler": tax(
        "    try:\n    " + REST.replace("\n    ", "\n        "),
        rest="    except AttributeError:\n        return 0\n",
    ),
    "a helper": tax("    need(country)\n", more=f"def need(country):\n{GUARD}"),
    "a helper in other words": tax("    need(country)\n", more="def need(x):\n    assert x\n"),
    "a library's check": tax("    year.validate(country)\n"),
    "a caller": tax(LOG, caller=GUARD.replace("country is N", "order.country is N")),
    "a caller in other words": tax(caller="    assert order.country\n"),
    "a caller, and nothing else": tax(caller=GUARD.replace("country is N", "order.country is N")),
    "no more need": tax(
        "    year.load()\n", "    found = year.flat_rate\n    return found.percent / 100\n"
    ),
}


@pytest.mark.parametrize("case", [*LOST, *KEPT])
def test_a_guard_is_lost_unless_it_is_moved_or_rewritten(make, case):
    repo = make(tax())
    fix = repo.commit("Fix a crash without a country", tax(GUARD))
    repo.write((LOST | KEPT)[case])
    assert repo.undone() == [("undoes-fix", fix)] * (case in LOST)


@pytest.mark.parametrize(
    ("line", "is_guard"),
    [
        ("country = country.strip()", True),
        ("year.rates.refresh()", True),
        ("year.cached = None", True),
        ("spare = year.rates.copy()", False),
    ],
)
def test_an_inserted_line_is_a_guard_unless_it_only_names_a_value(make, line, is_guard):
    repo = make(tax())
    fix = repo.commit("Fix a wrong rate", tax(f"    {line}\n"))
    repo.write(tax(LOG))
    assert repo.undone() == [("undoes-fix", fix)] * is_guard


@pytest.mark.parametrize(("use", "is_lost"), [("user.name", True), ("user?.name", False)])
def test_optional_chaining_does_the_work_of_a_guard(make, use, is_lost):
    greet = "export function greet(user) {{\n{}  const name = {};\n  return 'Hi ' + name;\n}}\n"
    repo = make({"a.ts": greet.format("", "user.name")})
    guarded = greet.format("  if (!user) {\n    return '';\n  }\n", "user.name")
    fix = repo.commit("fix: a crash for guests", {"a.ts": guarded})
    repo.write({"a.ts": greet.format("  console.log(user);\n", use)})
    assert repo.undone() == [("undoes-fix", fix)] * is_lost


def test_a_guard_that_makes_the_same_test_twice(make):
    test = "if not isinstance(country, str):\n"
    twice = (
        f'    {test}        country = year.home("code")\n        {test}            country = ""\n'
    )
    repo = make(tax())
    fix = repo.commit("Fix odd countries", tax(twice))
    repo.write(tax(LOG))
    assert repo.undone() == [("undoes-fix", fix)]


FIELD = "def __init__(self):\n        self.is_draft = True"
PROPERTY = "@property\n    def is_draft(self):\n        return self.number > 2030"


@pytest.mark.parametrize(
    ("before", "after", "is_lost"),
    [(FIELD, FIELD.replace("True", "1"), True), (FIELD, "pass", False), (PROPERTY, "pass", False)],
    ids=["kept", "field", "property"],
)
def test_a_guard_may_go_with_the_member_that_it_tests(make, before, after, is_lost):
    year = "class Year:\n    {}\n"
    repo = make(tax() | {"year.py": year.format(before)})
    fix = repo.commit("Fix draft rates", tax("    if year.is_draft:\n        year.load()\n"))
    repo.write(tax(LOG) | {"year.py": year.format(after)})
    assert repo.undone() == [("undoes-fix", fix)] * is_lost


@pytest.mark.parametrize(
    ("words", "oldest", "is_lost"),
    [("3.8", "3.9", False), ("3.8", "3.8", True), ("3.12", "3.9", True), ("3.8+", "3.9", True)],
)
def test_a_fix_may_go_with_the_runtime_that_it_was_for(make, words, oldest, is_lost):
    manifest = '[project]\nrequires-python = ">={}"\n'
    repo = make(tax() | {"pyproject.toml": manifest.format("3.8")})
    fix = repo.commit(f"Fix a crash on Python {words}", tax(GUARD))
    repo.write(tax() | {"pyproject.toml": manifest.format(oldest)})
    assert repo.undone() == [("undoes-fix", fix)] * is_lost


def test_one_of_the_guards_of_a_fix_may_go_alone(make):
    limit = "    oldest = min(year.archive.first_year, year.settings.floor)\n"
    limit += "    if year.number < oldest:\n        return year.archive.lookup(country, oldest)\n"
    repo = make(tax())
    fix = repo.commit("Fix old years", tax(limit + GUARD))
    repo.write(tax(limit + LOG))
    assert repo.undone() == [("undoes-fix", fix)]
    repo.write(tax(limit + "    assert country\n"))
    assert repo.undone() == []


@pytest.mark.parametrize("test", ["not country", "country is None"])
@pytest.mark.parametrize(
    "renames", [{"country": "place"}, {"rate(": "vat("}, {"country": "place", "rate(": "vat("}]
)
def test_a_tiny_guard_outlives_renames(make, test, renames):
    def renamed(top):
        text = tax(top)["tax.py"]
        for old, new in renames.items():
            text = text.replace(old, new)
        return {"tax.py": text}

    guard = f"    if {test}:\n        return 0\n"
    repo = make({"tax.py": tax()["tax.py"]})
    fix = repo.commit("Fix a crash without a country", {"tax.py": tax(guard)["tax.py"]})
    repo.commit("Rename", renamed(guard))
    repo.write(renamed(LOG))
    assert repo.undone() == [("undoes-fix", fix)]
    repo.write(renamed("    assert country\n"))
    assert repo.undone() == []


def test_a_later_guard_of_the_same_shape_is_not_the_fix(make):
    repo = make(tax())
    repo.commit("Fix a crash without a country", tax("    if not country:\n        return\n"))
    repo.commit("wip", tax("    if not year:\n        return\n"))
    repo.write(tax(LOG))
    assert repo.undone() == []


@pytest.mark.parametrize(
    ("line", "is_lost"), [("print(year)", True), ("raise KeyError", False), ("exit(1)", False)]
)
def test_a_bare_exit_is_a_guard(make, line, is_lost):
    closed = "    if year.is_closed:\n        year.report(country)\n"
    repo = make(tax(closed))
    fix = repo.commit("Fix the rates of closed years", tax(f"{closed}        return\n"))
    repo.write(tax(f"{closed}        {line}\n"))
    assert repo.undone() == [("undoes-fix", fix)] * is_lost


def test_an_early_exit_may_become_a_test_around_the_rest(make):
    inside = "".join(f"    {line}" for line in REST.splitlines(keepends=True))
    repo = make(tax())
    fix = repo.commit("Fix a crash without a country", tax("    if not country:\n        return\n"))
    repo.write(tax("    if country:\n", inside))
    assert repo.undone() == []
    repo.write(tax())
    assert repo.undone() == [("undoes-fix", fix)]


def test_a_bare_exit_may_go_with_the_opposite_test(make):
    closed = "    if year.is_closed:\n        year.report(country)\n"
    inside = "".join(f"    {line}" for line in REST.splitlines(keepends=True))
    repo = make(tax(closed))
    repo.commit("Fix the rates of closed years", tax(f"{closed}        return\n"))
    repo.write(tax("    if not year.is_closed:\n", f"{inside}    year.report(country)\n"))
    assert repo.undone() == []


def test_a_guard_in_a_long_function_that_repeats_its_lines(make):
    steps = "".join(f"    if year.step_{n}:\n        return 0\n" for n in range(160))
    guard = "    if (\n        country\n        and year.is_exempt(country)\n    ):\n"
    later = steps + guard.replace("is_exempt", "is_free") + "        return 0\n" + REST
    repo = make(tax(rest=later))
    fix = repo.commit("Fix exempt countries", tax(f"{guard}        return 0\n", later))
    repo.write(tax("    print(1)\n", later))
    assert repo.undone() == [("undoes-fix", fix)]


@pytest.mark.parametrize(
    ("subject", "top", "is_fix"),
    [
        ("Make rate handle guests", GUARD, True),
        ("Add support for guests, fixes #7", GUARD, True),
        ("Add support for guests, fixes #7", "    year.add_guests(country)\n", False),
        ("Add support for guests", GUARD, False),
        ("Fix the JSON formatter for guests", GUARD, True),
        ("Fix the code by running the formatter", GUARD, False),
        ("Update the wording and fix the rate for guests", GUARD, True),
        ("Update the wording and fix some more typos", GUARD, False),
        ("Disable guests until #7 is fixed", GUARD, False),
        ("Fix a race by waiting until the country is resolved", GUARD, True),
        ("Use the guests' rate\n\nfixes flake8-bugbear B904", GUARD, False),
        ("Use the guests' rate\n\nThis fixes two pylint warnings.", GUARD, False),
        ("Use the guests' rate\n\nFixes a pylint warning, and a crash.", GUARD, True),
        ("Use the guests' rate\n\nFixes rounding that pylint found.", GUARD, True),
        ("Fix a crash while a year is temporarily missing", GUARD, True),
    ],
)
def test_which_commits_are_defended(make, subject, top, is_fix):
    repo = make(tax())
    fix = repo.commit(subject, tax(top))
    repo.write(tax())
    assert repo.undone() == [("undoes-fix", fix)] * is_fix


@pytest.mark.parametrize(
    ("names", "is_lost"), [(["free"], False), (["refused", "free"], True), ([], True)]
)
def test_a_fix_may_go_if_another_test_replaces_its_own(make, names, is_lost):
    def tests(*names):
        each = (f"def test_{name}():\n    assert len({name!r})\n" for name in ("rate", *names))
        return {"tests/test_tax.py": "\n".join(each)}

    repo = make(tax() | tests())
    fix = repo.commit("Fix a crash without a country", tax(GUARD) | tests("refused"))
    repo.write(tax() | tests(*names))
    assert repo.undone() == [("undoes-fix", fix)] * is_lost


@pytest.mark.parametrize(
    ("body", "is_lost"),
    [
        ("try:\n        year.load()\n    except OSError:\n        pass", False),
        ("year.load()", True),
    ],
)
def test_a_lock_may_give_way_to_a_helper_that_handles_failures(make, body, is_lost):
    repo = make(tax())
    locked = "    with database.atomic():\n        year.fetch_for_update(timeout)\n"
    fix = repo.commit("Fix a race", tax(locked))
    repo.write(tax("    refresh(year)\n", more=f"def refresh(year):\n    {body}\n"))
    assert repo.undone() == [("undoes-fix", fix)] * is_lost


@pytest.mark.parametrize("is_own", [True, False])
def test_a_whole_fix_may_go_with_a_method_that_was_there_before(make, is_own):
    bare = {"year.py": "class Year:\n    number = 1\n"}
    full = {
        "year.py": bare["year.py"] + "\n    def is_draft(self):\n        return self.number > 9\n"
    }
    repo = make(tax() | (bare if is_own else full))
    fix = repo.commit("Fix draft rates", tax("    if year.is_draft():\n        return 0\n") | full)
    repo.write(tax() | bare)
    assert repo.undone() == [("undoes-fix", fix)] * is_own
