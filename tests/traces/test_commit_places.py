"""A commit is a reason for the code that it changed, and not for its neighbours or lookalikes."""

import pytest

FIX = "Fix a crash on Windows\n\nThe old library has no wheel there."
FIRST = "def first(a):\n    return a.load(1) + a.size\n\n\n"
MIDDLE = "def middle(b):\n    return b.dump(2) - b.count\n\n\n"
LAST = "@cached\ndef last(c):\n    return c.sort(3) * c.width\n"


@pytest.mark.parametrize(
    ("before", "after", "explained"),
    [
        (FIRST + LAST, FIRST + MIDDLE + LAST, ["middle"]),
        (FIRST + MIDDLE + LAST, FIRST + LAST, []),
        (FIRST + MIDDLE + LAST, LAST + "\n\n" + FIRST + MIDDLE.replace("2", "4"), ["middle"]),
        (FIRST + MIDDLE + LAST, FIRST + MIDDLE + LAST.replace("cached", "locked(2)"), ["last"]),
        (
            FIRST.replace(":\n", ":\n    a.close()\n") + MIDDLE + LAST,
            FIRST + MIDDLE + LAST,
            ["first"],
        ),
    ],
    ids=["added", "deleted", "reordered", "decorated", "line deleted"],
)
def test_a_commit_is_no_reason_for_a_neighbour(make, before, after, explained):
    repo = make({"a.py": before})
    fix = repo.commit(FIX, {"a.py": after})
    names = [name for name in ("first", "middle", "last") if f"def {name}" in after]
    assert [name for name in names if fix in repo.commits_on(name)] == explained


READERS = {
    "a.py": "class {0}:\n    def read(self, data):\n        return {1}\n\n",
    "a.ts": "class {0} {{\n  read(data) {{\n    return {1};\n  }}\n}}\n",
    "a.go": "func (r *{0}) read(data []byte) int {{\n\treturn {1}\n}}\n",
    "a.rs": "struct {0};\nimpl {0} {{\n    fn read(data: u8) -> u8 {{\n        {1}\n    }}\n}}\n",
}


@pytest.mark.parametrize("path", READERS)
def test_a_trace_does_not_jump_to_the_same_method_of_another_type(make, path):
    same = "engine.unpack(data, LIMIT).size"

    def readers(rar):
        head = "package a\n" if path == "a.go" else ""
        return {path: head + READERS[path].format("Zip", same) + READERS[path].format("Rar", rar)}

    repo = make(readers("old(data)"))
    fix = repo.commit(FIX, readers(same))
    assert (repo.commits_on("Zip.read"), repo.commits_on("Rar.read")) == ([], [fix])
    repo.commit("Tidy", readers("stream(data)"))
    assert repo.commits_on(path) == []


STEPS = "    if cart.total > limit.of(cart.owner):\n        raise Refused(cart.owner, cart.total)\n"


@pytest.mark.parametrize("path", ["a.py", "b.py"])
def test_a_trace_follows_its_lines_into_a_new_helper(make, path):
    pay = "def pay(cart):\n{}    return bank.send(cart)\n"
    repo = make({"a.py": pay.format("")})
    fix = repo.commit(FIX, {"a.py": pay.format(STEPS)})
    files = {"a.py": pay.format("    vet(cart)\n"), "b.py": ""}
    files[path] += f"\n\ndef vet(cart):\n{STEPS}"
    repo.commit("Tidy", files)
    assert (repo.commits_on("vet"), repo.commits_on("pay")) == ([fix], [])


def test_a_trace_does_not_follow_other_code_to_another_file(make):
    pay = "def pay(cart):\n{}    return bank.send(cart)\n"
    repo = make({"a.py": FIRST + MIDDLE + pay.format(""), "b.py": f"def vet(cart):\n{STEPS}"})
    repo.commit("Split", {"a.py": pay.format(""), "b.py": repo.read("b.py") + FIRST + MIDDLE})
    repo.commit(FIX, {"a.py": pay.format(STEPS)})
    repo.commit("Tidy", {"a.py": pay.format("    log(cart)\n")})
    assert repo.commits_on("b.py") == []


def test_a_fix_that_wraps_a_long_block_has_a_trace_and_is_guarded(make):
    steps = [f"    order.part_{n} = price(cart, {n})\n" + "\n" * (n % 7 == 0) for n in range(40)]
    before = {"a.py": "def settle(order, cart):\n" + "".join(steps)}
    repo = make(before)
    wrapped = "def settle(order, cart):\n    with order.atomic():\n    " + "    ".join(steps)
    fix = repo.commit(FIX, {"a.py": wrapped})
    assert repo.commits_on("a.py:2") == [fix]
    repo.write({"a.py": before["a.py"].replace("price(cart, ", "cart.price(", 1)})
    assert ("undoes-fix", fix) in repo.undone()


@pytest.mark.parametrize(
    ("line", "is_kept"), [("found = list(found)", True), ("found = sorted(found)", False)]
)
def test_a_line_keeps_its_trace_when_its_variable_is_renamed(make, line, is_kept):
    digest = "def digest(db):\n    {0} = db.query()\n{1}    return render({0})\n"
    repo = make({"a.py": digest.format("rows", "")})
    fix = repo.commit(FIX, {"a.py": digest.format("rows", "    rows = list(rows)\n")})
    repo.commit("Rename", {"a.py": digest.format("found", f"    {line}\n")})
    assert repo.commits_on("a.py:3") == [fix] * is_kept


@pytest.mark.parametrize("where", [".git-blame-ignore-revs", "config", "nowhere"])
def test_a_commit_that_blame_ignores_hands_its_lines_back(make, where):
    label = "def label(item):\n    return {}\n".format
    repo = make({"a.py": label("item.name")})
    real = repo.commit(FIX, {"a.py": label('"%s (%s)" % (item.name, item.unit)')})
    upgraded = label('"{} ({})".format(item.name, item.unit)')
    sweep = repo.commit("Fix old strings\n\nThe new form is asked for.", {"a.py": upgraded})
    repo.commit("List it", {where: f"\ufeff# A sweep\r\n{sweep.upper()} # Strings\r\n"})
    repo.git("config", "blame.ignoreRevsFile", "missing")
    repo.git("config", "--add", "blame.ignoreRevsFile", "config")
    assert repo.commits_on("a.py:2") == [sweep if where == "nowhere" else real]
    repo.git("checkout", real, "--", "a.py")
    assert repo.undone() == [("undoes-fix", sweep)] * (where == "nowhere")


def test_a_task_is_not_given_a_trace_whose_code_is_gone(make):
    repo = make({"a.py": FIRST, "fax.py": "def dial(number):\n    return number\n"})
    repo.edit("fax.py", "return number", 'return number.replace("+", "00").zfill(12)')
    repo.commit("Fix the country prefix on faxes\n\nThe modem cannot dial a plus sign.")
    assert "modem" in repo.text("context", "--task", "Add a country prefix")
    repo.git("rm", "-q", "fax.py")
    repo.commit("Tidy")
    assert "modem" not in repo.text("context", "--task", "Add a country prefix")


def test_a_trace_does_not_jump_to_like_code_in_another_callback(make):
    route = "app.get('/{}', (req, res) => {{\n  const host = req.host;\n{}  res.send(host);\n}});\n"
    guard = "  if (!host) return res.end();\n"
    repo = make({"a.js": route.format("a", "") + route.format("b", guard)})
    fix = repo.commit(FIX, {"a.js": route.format("a", guard) + route.format("b", guard)})
    assert repo.commits_on("a.js") == [fix]
    repo.commit("wip", {"a.js": route.format("a", "") + route.format("b", guard)})
    assert fix not in repo.commits_on("a.js")


def test_a_renamed_class_does_not_hand_a_trace_to_a_new_method_with_like_code(make):
    column = "class {}:\n    def {}(self):\n        if {}:\n            return self.table.name\n"
    label = "\n    def label(self):\n        return lookup(self)\n"
    repo = make({"a.py": column.format("_Column", "label", "self.table")})
    fix = repo.commit(FIX, {"a.py": column.format("_Column", "label", "self.table is not None")})
    assert repo.commits_on("label") == [fix]
    repo.commit("wip", {"a.py": column.format("Column", "clone", "self.table is not None") + label})
    assert fix not in repo.commits_on("clone")


def test_a_line_in_a_callback_has_only_the_traces_of_that_callback(make):
    route = "app.use((req, res) => {{\n  const {0} = req.{0};\n{1}  res.send({0});\n}});\n\n"
    host, path = (route.format(each, "") for each in ("host", "path"))
    repo = make({"a.js": host + path})
    host = route.format("host", "  if (!host) return res.end();\n")
    first = repo.commit(FIX, {"a.js": host + path})
    path = route.format("path", "  if (path.length > 99) throw new RangeError(path);\n")
    second = repo.commit(FIX, {"a.js": host + path})
    assert [repo.commits_on(f"a.js:{n}") for n in (1, 4, 8)] == [[first], [first], [second]]
    assert set(repo.commits_on("a.js")) == {first, second}


def test_a_callback_has_the_trace_of_a_commit_that_starts_above_it(make):
    route = "app.use((req, res) => {{\n  const {0} = req.{0};\n  res.send({0});\n}});\n"
    above, below = (route.format(each) for each in ("host", "path"))
    repo = make({"a.js": above + below})
    limit = "const LIMIT = readLimit(env);\napp.use((req, res, next) => {\n"
    limit += "  if (req.path.length > LIMIT) throw new RangeError(req.path);\n  next();\n});\n"
    fix = repo.commit(FIX, {"a.js": above + limit + below})
    repo.commit("wip", {"a.js": above + limit.replace("  next()", "  count();\n  next()") + below})
    assert [repo.commits_on(f"a.js:{n}") for n in (2, 7, 8, 12)] == [[], [fix], [fix], []]
