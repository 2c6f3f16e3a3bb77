"""Comparing an abridged file gives the tokens that the whole file gives."""

from types import SimpleNamespace

import pytest

from codegraph.impact.file_version import FileVersion
from codegraph.index.extraction import pack_in_process, unpack_outline

SOURCES = {
    "a.py": '''
import os
def first(a): return unwanted(a)
def second():
# A comment at the margin.
    unwanted()
class Cart:
    """Holds lines."""
    @property
    def size(self):
        return {unwanted: 1}

    def add(self, line): unwanted(line)
    LIMIT = 3
    if os.name:
        def save(self): unwanted()
    def drop(self):
        unwanted()  # Why.
    print(LIMIT)
def last(): unwanted()
run()
''',
    "a.ts": """
export function first(a): { b: 1 } { return unwanted(a) }
export const second = () => { unwanted() }, other = { b: 2 }
class Cart {
  get size() { return unwanted }
  add(line) { unwanted(line) }
  limit = 3
  drop() { unwanted() }
}
run()
""",
    "a.go": "package a\nfunc A() { unwanted() }\nfunc (c C) B() { unwanted() }\ntype C struct{}\n",
    "A.java": "class A { void a() { unwanted(); } void a(int b) {} int c; void d() {} }",
    "a.rb": "class A\n  def a = { b: 1 }\n  def c\n    d\n  end\nend\n",
}


def version_of(path, text):
    outline = unpack_outline(pack_in_process(f"0.{path.partition('.')[2]}", text.encode())[2])
    files = SimpleNamespace(outline=lambda _: outline, content=lambda _: text.encode())
    return FileVersion(files, path)


@pytest.mark.parametrize("path", SOURCES)
def test_each_symbol_has_the_same_tokens_whichever_is_wanted(path):
    whole = version_of(path, SOURCES[path])
    names = ["", *whole.definitions]
    for wanted in names:
        short = version_of(path, SOURCES[path])
        short.focus_on({wanted})
        for name in names:
            assert short.header_tokens(name) == whole.header_tokens(name)
            assert short.body_tokens(name) == whole.body_tokens(name)


@pytest.mark.parametrize("path", ["a.py", "a.ts"])
def test_the_other_functions_are_not_parsed(path):
    version = version_of(path, SOURCES[path].replace("# A comment at the margin.\n", ""))
    version.focus_on({"Cart.drop"})
    assert "unwanted" in version.body_tokens("Cart.drop")
    assert "tree" not in vars(version)
    assert version._abridged[0].source.count(b"unwanted") == 1
