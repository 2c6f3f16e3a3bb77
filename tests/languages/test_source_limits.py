"""No source file hangs, crashes or exhausts the indexer."""

import os
import signal
import sys
import threading

import pytest

from codegraph.base.errors import CodegraphError
from codegraph.index.extraction import pack
from codegraph.index.files import IndexedFiles
from codegraph.languages.core import confinement
from codegraph.languages.core.confinement import CRASHED, TOO_SLOW, Overrun, run_confined
from codegraph.languages.core.manifests import ecosystem_of
from codegraph.languages.core.manifests.versions import read_versions
from support.shop import BROKEN_CALL, RATE, TOTAL

# The grammar's scanner writes past the end of its buffer.
INDENTED = "".join(" " * depth + "if a:\n" for depth in range(520)) + " " * 520 + 'f"{a}"\n'
# Each line doubles the ways to read it.
AMBIGUOUS = "<a\n" * 3000


def obey(order, content):
    if order == "grow":
        return len(bytearray(2_000_000_000))
    if order == "die":
        os.kill(os.getpid(), signal.SIGKILL)
    return os.getpid() if order == "pid" else int(content)


@pytest.fixture(params=["forked", "spawned"])
def child(request, monkeypatch):
    monkeypatch.setattr(confinement, "may_fork", lambda: request.param == "forked")
    monkeypatch.setattr(confinement, "_idle", {})
    yield
    for each in confinement._idle.get(os.getpid(), ()):
        each.stop()


def test_a_file_past_a_limit_is_skipped_and_the_rest_is_checked(shop, child):
    shop.write({"indented.py": INDENTED, "ambiguous.rb": AMBIGUOUS})
    shop.break_rate()
    expected = {"indented.py": CRASHED, "ambiguous.rb": TOO_SLOW}
    assert {each.path: each.reason for each in shop.workspace.status().skipped} == expected
    unknown = {each.path: each.reason for each in shop.workspace.check().unknown}
    assert all(reason in unknown[path] for path, reason in expected.items())
    assert shop.findings() == {BROKEN_CALL}


def test_a_skipped_file_is_not_parsed_for_its_routes_either(make):
    repo = make()
    repo.write({"api.py": '@app.get("/a")\ndef a(): pass\n'})
    repo.write({"pages/api/deep.js": "export default " + "f(\n" * 5000 + ")\n" * 5000})
    assert {n.id for n in repo.workspace.export("all").nodes if "http:" in n.id} == {"http:GET /a"}


def test_workers_outlive_a_file_that_crashes_the_parser(shop):
    shop.commit("Add more", {f"m{n}.py": f"N = {n}\n" for n in range(45)} | {"a.py": INDENTED})
    assert [each.reason for each in shop.workspace.status().skipped] == [CRASHED]
    assert TOTAL in shop.impacted(RATE)


@pytest.mark.skipif(sys.platform != "linux", reason="Only Linux enforces the limit.")
def test_memory_is_limited(child):
    files = [("say", b"1"), ("grow", b""), ("say", b"2")]
    assert run_confined(obey, files) == [1, Overrun(CRASHED), 2]


def test_an_error_is_raised_as_it_is(child):
    with pytest.raises(ValueError, match="invalid literal"):
        run_confined(obey, [("say", b"one"), ("say", b"2")])
    assert run_confined(obey, [("say", b"3")]) == [3]


def test_a_kill_from_outside_is_not_blamed_on_a_file(child):
    (pid,) = run_confined(obey, [("pid", b"")])
    assert run_confined(obey, [("pid", b"")]) == [pid] != [os.getpid()]
    os.kill(pid, signal.SIGKILL)
    assert run_confined(obey, [("say", b"1")]) == [1]
    with pytest.raises(CodegraphError, match="from outside"):
        run_confined(obey, [("die", b"")])


def test_threads_get_their_own_answers():
    def ask(number):
        answers[number] = run_confined(obey, [("say", b"%d" % number)] * 50)

    answers = {}
    threads = [threading.Thread(target=ask, args=(number,)) for number in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert answers == {number: [number] * 50 for number in range(3)}


def test_how_deep_the_caller_is_plays_no_part(child):
    def from_depth(depth):
        return from_depth(depth - 1) if depth else pack("0.py", b"f(\n" * 300 + b")\n" * 300)

    assert from_depth(700).skipped == ""


def numbered(line, count):
    """`#` is each number, `>` the one after it, and `$` the next but one, in a circle."""
    steps = (("#", 0), (">", 1), ("$", 2))
    tables = ({ord(mark): str((n + step) % count) for mark, step in steps} for n in range(count))
    return [line.translate(each) for each in tables]


def in_one_file(path, line, count, after=""):
    return {path: "".join(numbered(line, count)) + after}


def in_files(path, text, count):
    return dict(zip(numbered(path, count), numbered(text, count), strict=True))


def nested_strings(depth):
    lines = (f'a{n} = f"' + f"{{a{n + 1}}}" * 30 + '"\n' for n in range(depth))
    return "".join(lines) + f'a{depth} = "/x"\n'


HANDLER = "\ndef handler(): pass\n"
MOUNTS = (
    'r# = APIRouter()\nr#.include_router(r>, prefix="/a")\nr#.include_router(r>, prefix="/b")\n'
)
TANGLES = {
    "results": in_one_file("a.py", "def f#():\n if a: return f>().x\n return f$().y\n", 40),
    "aliases": in_one_file("a.py", "a# = a>.b.c.d.e.f\n", 40),
    "bases": in_one_file("a.py", "class C#(C>, C$):\n def m(self): self.x()\n", 30),
    "long line of bases": in_one_file("a.py", "class C#(C>): pass\n", 400, "C0().x\n"),
    "re-exports": in_files("m#.py", "from m> import x\nfrom m$ import x\n", 35),
    "embedded": in_one_file("a.go", "type T# struct { *T>; *T$ }\nvar v# = T#{}.X\n", 30),
    "extends": in_files("c#.json", '{"extends": "./c>.json"}', 1100)
    | {"tsconfig.json": '{"extends": "./c0.json"}', "a.ts": 'import "x"\n'},
    "exports": {"package.json": '{"name": "x", "exports": %s}' % ("[" * 900 + "]" * 900)}
    | {"a.ts": 'import "x"\n'},
    "mounts": in_one_file("a.py", MOUNTS, 40, '@r0.get("/x")' + HANDLER),
    "strings": {"a.py": nested_strings(11) + "@app.get(a0)" + HANDLER},
    "parameters": {
        "a.py": '@app.get("/x/' + "{a}-" * 30 + 'z")' + HANDLER,
        "b.py": '@app.get("/x/' + "{a:path}/" * 30 + 'x")' + HANDLER,
        "c.py": 'client.get("/x/' + "-" * 90 + '")\nclient.get("/x' + "/a" * 90 + '")\n',
    },
}


@pytest.mark.parametrize("name", TANGLES)
def test_what_leads_in_circles_or_branches_without_end_is_still_answered(shop, name):
    shop.write(TANGLES[name])
    assert TOTAL in shop.users(RATE)
    assert not shop.workspace.status().skipped


def test_a_long_line_of_star_imports_may_bring_any_name(make):
    repo = make(in_files("m#.py", "from m> import *\n", 550))
    repo.write({"user.py": "from m0 import rate\n"})
    assert repo.findings() == set()


LAUGHS = "".join(f'<!ENTITY e{n + 1} "{f"&e{n};" * 10}">' for n in range(12))


@pytest.mark.parametrize(
    ("name", "text", "problem"),
    [
        ("pom.xml", f'<!DOCTYPE a [<!ENTITY e0 "a">{LAUGHS}]><a>&e12;</a>', "entities"),
        ("a.csproj", f'<!DOCTYPE a [<!ENTITY e0 "a">{LAUGHS}]><a b="&e12;"/>', "entities"),
        ("pom.xml", "<a>" + "<!--" * 50_000, "line 1"),
        ("pom.xml", "<a>" + " " * 100_000 + "<b>", "line 1"),
        ("package.json", '{"a":' * 900 + "1" + "}" * 900, "too deeply"),
        ("package.json", '{"a' + '\\"' * 50_000, "Unterminated"),
        ("tsconfig.json", "{" + "/* " * 50_000, "Expecting"),
        ("Cargo.toml", "a" + ".a" * 50_000 + " = 1", "too deeply"),
        ("Cargo.toml", "a = " + "9" * 5000, "limit"),
        ("go.mod", "\n" * 50_000 + "a." * 50_000, "no module"),
        ("Gemfile", AMBIGUOUS, TOO_SLOW),
    ],
    ids=lambda value: value[:16],
)
def test_a_manifest_past_a_limit_has_a_problem(name, text, problem):
    assert problem in read_versions(name, text, ecosystem_of(name)).problem


@pytest.mark.parametrize(
    ("files", "edited"),
    [
        ({"a.rb": 'require "b"\ndef f; G.new; end\n', "lib/b.rb": "class G; end\n"}, "lib/b.rb"),
        ({"A.cs": "class A : G {}\n", "G.cs": "class G {}\n", "a.csproj": ""}, "G.cs"),
        ({"a.c": '#include <z.h>\n#include "g.h"\nG g;\n', "include/g.h": "struct G {};\n"}, "a.c"),
        ({"a.go": "package a\nvar a = G\n", "go.mod": "module a\n", "NOTES.md": "G\n"}, "NOTES.md"),
    ],
    ids=["ruby", "csharp", "c", "data"],
)
def test_a_check_does_not_go_through_every_file(make, monkeypatch, files, edited):
    def starting_with(self, prefix):
        assert prefix
        return listed(self, prefix)

    repo, listed = make(files), IndexedFiles.starting_with
    repo.workspace.index()
    repo.edit(edited, "G", "H")
    monkeypatch.setattr(IndexedFiles, "starting_with", starting_with)
    monkeypatch.delattr(IndexedFiles, "paths")
    assert not repo.workspace.check().incomplete
