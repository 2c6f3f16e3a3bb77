"""Lost guards, in the forms that each language and format gives them."""

from textwrap import indent

import pytest

# Each text has a place for the guard, `<G>`, and one for a line further down, `<L>`.
GO = """package shop

func Rate(store *Store, country string) (float64, error) {
\trow, err := store.Find(country)
<G>\ttotal := row.Percent / 100
<L>\treturn total * store.Factor, nil
}
"""
JAVA = """class Tax {
  double rate(Store store, String country) {
<G>    Row row = store.find(country.toUpperCase());
<L>    return row.percent() / 100;
  }
}
"""
RUBY = """class Tax
  def rate(store, country)
<G>    row = store.find(country.upcase)
<L>    row.percent / 100
  end
end
"""
TS = """export async function rate(store: Store, country: string) {
<G>  const row = await store.find(country.toUpperCase());
<L>  return row.percent / 100;
}
"""
PY = """def rate(store, country):
<G>    row = store.find(country.upper())
<L>    return row.percent / 100
"""
PAGE = "<form>\n<b>{{ title }}</b>\n<G><input name=q>\n<hr id=a>\n<hr id=b>\n<L></form>\n"
DOCKER = "FROM python:3\nWORKDIR /app\n<G>COPY . .\nUSER app\n<L>CMD run\n"
SQL = "select id\nfrom orders\nwhere shop = 1\n<G>group by id\norder by id\n<L>;\n"
YAML = "web:\n  build: .\n<G>  user: app\n  init: yes\n<L>db:\n  user: pg\n"

GO_NIL = "\tif row == nil {\n\t\treturn 0, ErrMissing\n\t}\n"
GO_LOG = '\tlog.Printf("rate of %s", country)\n'
JAVA_NULL = '    if (country == null) {\n      throw new IllegalArgumentException("none");\n    }\n'
JAVA_LOG = '    LOG.debug("rate of {}", country);\n'
RUBY_NIL, RUBY_LOG = "    return 0 if country.nil?\n", '    logger.info "rate of #{country}"\n'
TS_NULL, TS_LOG = "  if (!country) return 0;\n", "  console.log('rate of', country);\n"
PY_NONE = '    if country is None:\n        raise ValueError("a country is needed")\n'
PY_TRY = "    try:\n        metrics.send()\n    except OSError:\n        pass\n"

# The path, the text, the guard, what comes in its place and further down, and whether it is lost.
CASES = [
    ("a.go", GO, GO_NIL, GO_LOG, "", True),
    ("a.go", GO, GO_NIL, "\tif err != nil {\n\t\treturn 0, err\n\t}\n", "", True),
    ("a.go", GO, "\tstore.mu.Lock()\n\tdefer store.mu.Unlock()\n", GO_LOG, "", True),
    ("a.go", GO, GO_NIL, "\tswitch row {\n\tcase nil:\n\t\treturn 0, nil\n\t}\n", "", False),
    ("A.java", JAVA, JAVA_NULL, JAVA_LOG, "", True),
    ("A.java", JAVA, "    Objects.requireNonNull(country);\n", JAVA_LOG, "", True),
    ("A.java", JAVA, JAVA_NULL, "    Assert.notNull(country);\n", "", False),
    ("a.rb", RUBY, "    raise ArgumentError unless country\n", RUBY_LOG, "", True),
    ("a.rb", RUBY, "    authorize! :read, store\n", RUBY_LOG, "", True),
    ("a.rb", RUBY, RUBY_NIL, "    validate_presence! country\n", "", False),
    ("a.ts", TS, TS_NULL, "  console.log('what if', country, 'or none?');\n", "", True),
    ("a.ts", TS, TS_NULL, "  country ??= 'FR';\n", "", False),
    ("a.ts", TS, TS_NULL, "  invariant(country, 'needed');\n", "", False),
    (
        "a.ts",
        TS,
        TS_NULL,
        "  if (\n    country === undefined\n  ) {\n    return 1;\n  }\n",
        "",
        False,
    ),
    ("a.py", PY, PY_NONE, PY_TRY.replace("send()", "send(country)"), "", True),
    ("a.py", PY, PY_NONE, "    label = cache.get(country)\n", "", True),
    ("a.ts", TS, TS_NULL, "  void metrics.send().catch(() => {});\n", "", True),
    ("A.java", JAVA, JAVA_NULL, "    try { stats.send(); } catch (IOException e) { }\n", "", True),
    ("a.py", PY, PY_NONE, "", '    log.info("a country is needed for %s", store)\n', True),
    ("a.py", PY, PY_NONE, "", "    if row is None:\n        raise KeyError(country)\n", True),
    ("t/a.html", PAGE, "{% csrf_token %}\n", "", "<p>{{ hint }}</p>\n", True),
    ("t/a.html", PAGE, '<input type="hidden" name="next">\n', "", "<input name=page>\n", True),
    ("t/a.html", PAGE, "{% csrf_token %}\n", "", "{% csrf_token %}\n", False),
    ("Dockerfile", DOCKER, "RUN apk add tzdata\n", "", "RUN apk add curl\n", True),
    ("Dockerfile", DOCKER, "RUN apk add tzdata\n", "RUN apk add curl tzdata\n", "", False),
    ("db/a.sql", SQL, "AND deleted_at IS NULL\n", "AND paid_at IS NULL\n", "", True),
    ("db/a.sql", SQL, "and deleted_at is null\n", "and not (deleted_at > 0)\n", "", False),
    ("compose.yml", YAML, "  stop_grace_period: 2m\n", "  tty: true\n", "", True),
    ("compose.yml", YAML, "  restart: unless-stopped\n", "  restart: always\n", "", False),
]


def fill(text, guard="", later=""):
    return text.replace("<G>", guard).replace("<L>", later)


@pytest.mark.parametrize(
    ("path", "text", "guard", "instead", "later", "is_lost"),
    CASES,
    ids=[f"{case[0]} {' '.join((case[3] + case[4]).split())[:50]}" for case in CASES],
)
def test_a_guard_in_a_refactor(make, path, text, guard, instead, later, is_lost):
    repo = make({path: fill(text)})
    fix = repo.commit("Fix a crash at the checkout", {path: fill(text, guard)})
    repo.write({path: fill(text, instead, later)})
    assert [commit for kind, commit in repo.undone() if kind == "undoes-fix"] == [fix] * is_lost


FAR = "".join(f"  store.step{n}(order.part{n});\n" for n in range(4))
SAVE = "export function save(store, order) {\n<G>" + FAR + "  store.put(order.owner.id);\n}\n"
ROUTE = "app.get('/a', (req, res) => {\n<G>  const a = load(req.id);\n  res.send(a.id);\n});\n"
STEPS = "  a = store.load(order.id)\n  store.save(a, order.total)\n"
METHOD = "def settle(store, order)\n<G>end\n"
OPEN = "def close(store, a):\n    store.load(a.id)\n<G>        store.save(a.total)\n"
TRY = "def rate(store, country):\n    key = country.upper()\n<G>    return row.percent / 100\n"
FIND = "    row = store.find(key)\n"

# The path, the text before the fix, after it and after the edit, and whether the fix is lost.
EDITS = {
    "a rewrite far from the guard": (
        "a.ts",
        fill(SAVE),
        fill(SAVE, "  if (!order.owner) return;\n"),
        fill(SAVE).replace("owner.id", "owner?.id"),
        False,
    ),
    "a guard within a line": (
        "a.ts",
        fill(SAVE),
        fill(SAVE).replace("owner.id", "owner?.id"),
        fill(SAVE).replace("  store.put", "  console.log(order);\n  store.put"),
        True,
    ),
    "one more condition": (
        "a.py",
        fill(OPEN, "    if a.is_open:\n"),
        fill(OPEN, "    if store and a.is_open:\n"),
        fill(OPEN, "    store.count += 1\n    if a.is_open:\n"),
        True,
    ),
    "a callback at the top level": (
        "a.js",
        fill(ROUTE),
        fill(ROUTE, "  if (!req.user) return res.sendStatus(401);\n"),
        fill(ROUTE, "  console.log(req.id);\n"),
        True,
    ),
    "a transaction": (
        "a.rb",
        fill(METHOD, STEPS),
        fill(METHOD, f"  Order.transaction do\n{indent(STEPS, '  ')}  end\n"),
        fill(METHOD, f"  order.touch\n{STEPS}"),
        True,
    ),
    "a handler around a value that comes from the guarded one": (
        "a.py",
        fill(TRY, FIND),
        fill(TRY, f"    if country not in store:\n        return 0\n{FIND}"),
        fill(TRY, "    try:\n        row = RATES[key]\n    except KeyError:\n        return 0\n"),
        False,
    ),
}


@pytest.mark.parametrize("case", EDITS)
def test_other_shapes_of_a_guard(make, case):
    path, before, fixed, edited, is_lost = EDITS[case]
    repo = make({path: before})
    fix = repo.commit("Fix a crash at the checkout", {path: fixed})
    repo.write({path: edited})
    assert (("undoes-fix", fix) in repo.undone()) == is_lost
