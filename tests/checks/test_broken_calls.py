"""`broken-call`: certain where it speaks, and silent where it cannot know."""

import inspect

import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from codegraph.languages import python
from codegraph.languages.core import calls
from support.shop import BROKEN_CALL

ERROR = {"error broken-call use.py:2"}
RECORDS = """
from dataclasses import dataclass, field
@dataclass
class A:
  kind: str
  x: int
@dataclass
"""
WRAPPER = """
def logged(f):
    @functools.wraps(f)
    def wrapper(*args, **kwargs):
        return f({}*args, **kwargs)
    return wrapper
@logged
"""


@pytest.mark.parametrize(
    ("library", "use", "expected"),
    [
        ("def f(a«»): ...", "f(1)", ERROR),
        ("def f(a«»): ...", "f(*xs)", set()),
        ("def f(a«»): ...", "f(1)  # codegraph: ignore[broken-call]", set()),
        ("def f(a«»): ...", "with pytest.raises(TypeError): f(1)", set()),
        ("def f(a«»): ...", "with pytest.raises(KeyError): f(1)", ERROR),
        ("class f:\n  def __init__(self«»): ...", "f()", ERROR),
        ("class B:\n  def __init__(self«»): ...\nclass f(B): ...", "f()", ERROR),
        ("class B:\n  def __init__(self«»): ...\nclass f(Other, B): ...", "f()", set()),
        ("class f(metaclass=M):\n  def __init__(self«»): ...", "f()", set()),
        ("class f:\n  @staticmethod\n  def g(a«»): ...", "f.g(1)", ERROR),
        ("class f:\n  @classmethod\n  def g(cls«»): ...", "f.g()", ERROR),
        ("class f:\n  def g(self«»): ...", "f().g()", ERROR),
        ("class f:\n  def g(self«»): ...", "x = f(); x.g()", {"warning broken-call use.py:2"}),
        ("class f:\n  def g(self«»): ...", "def h(x): x.g()", set()),
        ("import functools\n@functools.cache\ndef f(a«»): ...", "f(1)", ERROR),
        ("import magic\n@magic.inject\ndef f(a«»): ...", "f(1)", set()),
        (WRAPPER.format("") + "def f(a«»): ...", "f(1)", ERROR),
        (WRAPPER.format("session, ") + "def f(a«»): ...", "f(1)", set()),
        ("def f(a«»): ...", "@f\ndef g(): ...", ERROR),
        ("def f(a«»): ...\ndef swap():\n  global f\n  f = print", "f(1)", set()),
        ("def keep(c): return c\n@keep\nclass f:\n  def __init__(self«»): ...", "f()", set()),
        ("if X:\n  def f(a): ...\nelse:\n  def f(a«»): ...", "f(1)", set()),
    ],
)
def test_a_new_python_parameter(make, library, use, expected):
    repo = make({"lib.py": library.replace("«»", ""), "use.py": f"from lib import f\n{use}\n"})
    repo.write({"lib.py": library.replace("«»", ", b")})
    assert repo.findings() == expected


@pytest.mark.parametrize(
    ("library", "use", "broken"),
    [
        ("export function f(a: A«») {}", "f(1)", True),
        ("export function f(a: A«») {}", "f(...xs)", False),
        ("export function f(a: A«») {}", "// @ts-expect-error\nf(1)", False),
        ("export const f = (a: A«») => 1", "f(1)", True),
        ("export const f: Other = (a: A«») => 1", "f(1)", False),
        ("export function f(this: T«») {}", "f()", True),
        ("export function f(a: A«»);\nexport function f(...a: A[]) {}", "f(1)", True),
        (
            "export function f(a: A«»);\nexport function f(a: B);\nexport function f() {}",
            "f(1)",
            False,
        ),
        ("export class f { constructor(a: A«») {} }", "new f(1)", True),
        (
            "export class f { constructor(a: A«») {} }",
            "class G extends f { constructor() { super(1) } }",
            True,
        ),
        ("export class f { static g(a: A«») {} }", "f.g(1)", True),
        ("export const f = { g(a: A«») {} }", "f.g(1)", True),
        ("export namespace f { export function g(a: A«») {} }", "f.g(1)", True),
    ],
)
def test_a_new_typescript_parameter(make, library, use, broken):
    repo = make(
        {"lib.ts": library.replace("«»", ""), "use.ts": f'import {{ f }} from "./lib"\n{use}'}
    )
    for optional in (", b?: B", ", b = 1", ", b: void"):
        repo.write({"lib.ts": library.replace("«»", optional)})
        assert repo.findings() == set()
    repo.write({"lib.ts": library.replace("«»", ", b: B")})
    assert repo.findings() == ({"error broken-call use.ts:2"} if broken else set())


@pytest.mark.parametrize(
    ("extension", "source"),
    [
        ("py", "class A:\n def f(s): s.g(1)\n def g(s): ...\nclass B(A):\n def g(s, x): ..."),
        ("py", f"{RECORDS}class B(A):\n  kind: str = field(init=False)\nB(x=1)"),
        (
            "py",
            f"from typing import ClassVar\n{RECORDS}class B(A):\n  kind: ClassVar[str] = ''\nB(1)",
        ),
        ("py", f"{RECORDS}class B(A):\n  if input():\n    y: int = 0\nB(1, 2, y=3)"),
        ("ts", "class V { static add(a: V, b: V) {}\n add(b: V) { V.add(this, b); this.add(b) } }"),
        ("ts", "class S<T> { next(v: T) {} }\nclass U extends S<void> { f() { this.next() } }"),
    ],
)
def test_valid_new_code_is_no_finding(shop, extension, source):
    shop.write({f"new.{extension}": source})
    assert shop.workspace.check().incomplete == ()
    assert shop.findings() == set()


def test_javascript_takes_any_number_of_arguments(make):
    repo = make({"a.js": "export function f(a) {}", "b.js": 'import { f } from "./a"\nf(1)'})
    repo.edit("a.js", "(a)", "(a, b)")
    assert repo.findings() == set()


def test_a_default_export_is_followed_under_any_name(make):
    repo = make({"a.ts": "export default (a: A) => a", "b.ts": 'import go from "./a"\ngo(1)'})
    repo.edit("a.ts", "(a: A)", "()")
    assert repo.findings() == {"error broken-call b.ts:2"}


def test_a_new_field_breaks_the_constructors_of_a_dataclass_and_its_heirs(make):
    repo = make("""
        #- a.py
        from dataclasses import dataclass, field
        @dataclass
        class Point:
            x: int
        #- b.py
        from dataclasses import dataclass
        from a import Point
        @dataclass
        class Pixel(Point):
            colour: str = ""
        Point(1)
        Pixel(x=1)
    """)
    repo.edit("a.py", "x: int\n", "x: int\n    y: list = field(default_factory=list)\n")
    assert repo.findings() == set()
    repo.edit("a.py", "default_factory=list", "repr=False")
    assert repo.findings() == {"error broken-call b.py:6", "error broken-call b.py:7"}


def test_a_reexport_that_now_points_elsewhere(make):
    repo = make("""
        #- lib/__init__.py
        from .old import load
        #- lib/old.py
        def load(): ...
        #- lib/new.py
        def load(path): ...
        #- use.py
        import lib
        def main(): lib.load()
    """)
    repo.edit("lib/__init__.py", "old", "new")
    assert repo.findings() == {"error broken-call use.py:2"}
    assert "use.py::main" in repo.impacted()


def test_a_new_call_that_does_not_fit(shop):
    shop.edit("shop/cart.py", "rate(country)", "rate(country, year=1)")
    assert shop.findings() == {BROKEN_CALL}


def test_what_was_broken_before_stays_quiet_when_it_moves_but_not_when_it_is_copied(shop):
    shop.break_rate()
    shop.commit("Add the year")
    shop.write({"shop/copy.py": shop.read("shop/cart.py")})
    assert shop.findings() == {"error broken-call shop/copy.py:4"}
    shop.write({"shop/cart.py": "from shop.copy import total\n"})
    assert shop.findings() == set()


def test_an_id_survives_moved_lines(shop):
    shop.break_rate()
    (before,) = shop.workspace.check().findings
    shop.edit("shop/cart.py", "def total", "\n\ndef total")
    (after,) = shop.workspace.check().findings
    assert (after.id, after.line) == (before.id, before.line + 2)


@settings(max_examples=400)
@given(
    st.lists(
        st.sampled_from(["a", "b", "c=1", "d=1", "/", "*", "*r", "**k"]), unique=True, max_size=5
    ),
    st.integers(0, 3),
    st.lists(st.sampled_from("abcz"), unique=True, max_size=3),
)
def test_a_call_fits_exactly_when_python_accepts_it(parameters, positional, keywords):
    source, scope = f"def f({', '.join(parameters)}): ...", {}
    try:
        exec(source, scope)
    except SyntaxError:
        assume(False)
    try:
        scope["f"](*range(positional), **dict.fromkeys(keywords))
        accepted = True
    except TypeError:
        accepted = False
    ((read, _),) = python.extract(source.encode(), "py").outline.definitions["f"].signatures
    assert len(read) == len(inspect.signature(scope["f"]).parameters)
    assert (calls.argument_mismatch([read], (positional, tuple(keywords))) is None) == accepted


@pytest.mark.parametrize(
    ("parameters", "call", "expected"),
    [
        ("day, a, b", "f(1, 2)", "lacks the required argument `day`"),
        ("a, day, b, hour", "f(1, 2)", "lacks the required arguments `day`, `hour`"),
        ("day, first, b", "f(1, 2)", "lacks the required argument `b`"),
        ("day, a, b", "f(today, 1)", "lacks the required argument `b`"),
    ],
)
def test_a_call_that_is_left_alone_lacks_the_new_parameter(make, parameters, call, expected):
    repo = make(
        {"lib.py": "def f(a, b): ...\n", "use.py": "from lib import f\ntoday = 1\nf(1, 2)\n"}
    )
    repo.edit("lib.py", "a, b", parameters)
    repo.edit("use.py", "f(1, 2)", call)
    (finding,) = repo.workspace.check().findings
    assert finding.message == f"the call to `f` {expected}"
