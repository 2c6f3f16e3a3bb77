"""The types of the graph's nodes and edges."""

import pytest

from codegraph.graph.schema import APIEndpoint, CodeFile, Dependency, Symbol, parse_node
from codegraph.graph.stored import overlay

SHAPES = """
#- shapes.py
class Shape:
    def area(self): ...
class Square(Shape):
    def area(self): ...
"""


@pytest.mark.parametrize(
    ("node_id", "node"),
    [
        ("shop/tax.py", CodeFile("shop/tax.py")),
        ("odd::name/tax.py", CodeFile("odd::name/tax.py")),
        ("shop/cart.py::Cart.total", Symbol("shop/cart.py", "Cart.total")),
        ("pkg:axios", Dependency("pkg:axios")),
        ("http:GET /users", APIEndpoint("http:GET /users")),
    ],
)
def test_an_id_gives_its_node(node_id, node):
    parsed = parse_node(node_id)
    assert (type(parsed), parsed) == (type(node), node)


def test_a_named_use_depends_and_an_override_only_impacts_also_once_stored(make, monkeypatch):
    monkeypatch.setattr(overlay, "MIN_FILES", 0)
    workspace = make(SHAPES).workspace
    linked, stored = workspace.export("symbol"), workspace.export("symbol")
    assert stored == linked
    assert {(e.source, e.type, e.target) for e in stored.edges if e.type != "DEFINES"} == {
        ("shapes.py::Square", "DEPENDS_ON", "shapes.py::Shape"),
        ("shapes.py::Shape", "IMPACTS", "shapes.py::Square"),
        ("shapes.py::Shape.area", "IMPACTS", "shapes.py::Square.area"),
    }
