"""What programs may rely on. Names are only ever added to `stored/api.txt`."""

import inspect

import codegraph
from support import PROJECT


def surface():
    for name in codegraph.__all__:
        item = getattr(codegraph, name)
        yield name
        yield from (f"{name}.{field}" for field in getattr(item, "_fields", ()) if field[0] != "_")
        for member, value in inspect.getmembers(item) if name in ("Workspace", "Change") else ():
            if member[0] != "_":
                yield f"{name}.{member}"
                taken = inspect.signature(value).parameters if callable(value) else ()
                yield from (f"{name}.{member}({each})" for each in taken if each != "self")


def test_the_public_api_is_the_one_written_down():
    assert set(surface()) == set((PROJECT / "tests/stored/api.txt").read_text().split())
