"""No source file hangs, crashes or exhausts the indexer."""

import os
import signal
import sys
import threading

import pytest

from codegraph.errors import CodegraphError
from codegraph.index.packing import pack
from codegraph.languages import confinement
from codegraph.languages.confinement import CRASHED, TOO_SLOW, Overrun, confined
from support import BROKEN_CALL, RATE, TOTAL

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
    monkeypatch.setattr(confinement, "_may_fork", lambda: request.param == "forked")
    monkeypatch.setattr(confinement, "_idle", {})
    yield
    for each in confinement._idle.get(os.getpid(), ()):
        each.stop()


def test_a_file_past_a_limit_is_skipped_and_the_rest_is_checked(shop, monkeypatch, child):
    monkeypatch.setattr(confinement, "_LEAST_SECONDS", 0.5)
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
    assert confined(obey, files) == [1, Overrun(CRASHED), 2]


def test_an_error_is_raised_as_it_is(child):
    with pytest.raises(ValueError, match="invalid literal"):
        confined(obey, [("say", b"one"), ("say", b"2")])
    assert confined(obey, [("say", b"3")]) == [3]


def test_a_kill_from_outside_is_not_blamed_on_a_file(child):
    (pid,) = confined(obey, [("pid", b"")])
    assert confined(obey, [("pid", b"")]) == [pid] != [os.getpid()]
    os.kill(pid, signal.SIGKILL)
    assert confined(obey, [("say", b"1")]) == [1]
    with pytest.raises(CodegraphError, match="from outside"):
        confined(obey, [("die", b"")])


def test_threads_get_their_own_answers():
    def ask(number):
        answers[number] = confined(obey, [("say", b"%d" % number)] * 50)

    answers = {}
    threads = [threading.Thread(target=ask, args=(number,)) for number in range(3)]
    for step in (threading.Thread.start, threading.Thread.join):
        list(map(step, threads))
    assert answers == {number: [number] * 50 for number in range(3)}


def test_how_deep_the_caller_is_plays_no_part(child):
    def from_depth(depth):
        return from_depth(depth - 1) if depth else pack("0.py", b"f(\n" * 300 + b")\n" * 300)

    assert from_depth(700).skipped == ""
