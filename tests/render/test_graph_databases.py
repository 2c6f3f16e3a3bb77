"""`export --format cypher` and `--format csv`."""

import csv
import io
import re

import pytest

from codegraph import GraphExport, Node
from codegraph.render import databases
from support.graph_database import ODD, loaded, new_engine, odd_graph
from support.shop import RATE, TOTAL


def unmarked(cell):
    return re.sub(r"(?<![^,;\t\r\n])'", "", cell)


def test_the_cypher_loads_as_the_graph_that_the_reader_sees(shop):
    shop.commit("Set the policy", {"codegraph.toml": '[agents.security]\nsharing = "isolated"\n'})
    shop.fix_monaco()
    trace = shop.record("It's the law,\nand \\ more", RATE)
    shop.record("A secret", RATE, agent="security")
    risk = shop.workspace.add_entity("Risk", "Rounding", properties={"order": "first"})
    shop.workspace.link(TOTAL, "SUFFERS", risk.id, reason="It rounds")
    script = shop.text("export", "--level=all", "--format=cypher")
    ask, graph = loaded(script), shop.workspace.export("all")
    assert ask("MATCH (n) RETURN n.id, label(n)") == sorted((n.id, n.label) for n in graph.nodes)
    assert ask("MATCH (a)-[e]->(b) RETURN a.id, label(e), b.id, e.kind") == sorted(
        (e.source, e.type, e.target, e.kind) for e in graph.edges
    )
    told = ask(f"MATCH (t:Trace {{id: '{trace.id}'}}) RETURN t.justification, t.confidence")
    assert told == [(trace.justification, 0.5)]
    assert "secret" not in script


def test_names_stay_text_in_cypher():
    script = databases.cypher(odd_graph())
    ask = loaded(script)
    found = ask("MATCH (n:`Order`)-[e]->() RETURN n.id, n.name, n.`match`, e.kind")
    assert found == [(name,) * 4 for name in sorted(ODD)]
    assert "\\u0027" not in script
    assert "\\u0060" not in script
    assert script.replace("\n", "").isprintable()


def test_a_large_graph_goes_in_batches():
    nodes = tuple(Node(id=f"{n}.py", label="CodeFile", path=f"{n}.py") for n in range(2500))
    script = databases.cypher(GraphExport(nodes=nodes, edges=()))
    assert script.count("UNWIND") == 3
    assert loaded(script)("MATCH (n) RETURN count(n)") == [(2500,)]


def test_names_stay_text_in_tables():
    files = databases.tables(odd_graph())
    nodes, edges = (
        list(csv.DictReader(io.StringIO(files[name], newline=""), strict=True))
        for name in ("nodes.csv", "edges.csv")
    )
    assert list(nodes[0]) == ["id:ID", ":LABEL", "match", "n:double", "name", "a_3a_int_2c__60_"]
    assert [unmarked(row["id:ID"]) for row in nodes] == [*ODD, "x"]
    assert [row[":START_ID"] for row in edges] == [row["id:ID"] for row in nodes[:-1]]

    for name in ("nodes", "properties", "edges"):
        head, *rows = (line.split("\t") for line in files[f"tigergraph/{name}.tsv"].splitlines())
        assert {len(row) for row in rows} == {len(head)}
        ids = (unmarked(row[0]).encode("latin-1", "backslashreplace") for row in rows)
        assert {each.decode("unicode_escape") for each in ids} - {"x"} == set(ODD)


@pytest.mark.parametrize("separator", [",", ";", "\t"])
@pytest.mark.parametrize("quoting", [csv.QUOTE_MINIMAL, csv.QUOTE_NONE])
def test_no_cell_is_a_formula_wherever_a_spreadsheet_splits(separator, quoting):
    for name, table in databases.tables(odd_graph()).items():
        if name.endswith("sv"):
            rows = csv.reader(io.StringIO(table, newline=""), delimiter=separator, quoting=quoting)
            cells = (cell.lstrip(' "') for row in rows for cell in row)
            assert not [cell for cell in cells if cell.startswith(("=", "+", "-", "@"))]


def test_the_imported_tables_get_their_text_back():
    files = databases.tables(odd_graph())
    nodes, edges = (
        list(csv.DictReader(io.StringIO(files[name], newline="")))
        for name in ("nodes.csv", "edges.csv")
    )
    engine = new_engine()
    # This engine cannot change a primary key, and Neo4j has none.
    for table in {row[":LABEL"] for row in nodes}:
        columns = "row SERIAL PRIMARY KEY, id STRING, name STRING, `match` STRING"
        engine.execute(f"CREATE NODE TABLE `{table}`({columns})")
    ends, kind = f"FROM `Order` TO `{nodes[-1][':LABEL']}`", edges[0][":TYPE"]
    engine.execute(f"CREATE REL TABLE `{kind}`({ends}, kind STRING, path STRING)")
    for row in nodes:
        create = f"CREATE (:`{row[':LABEL']}` {{id: $a, name: $b, `match`: $c}})"
        engine.execute(create, {"a": row["id:ID"], "b": row["name"], "c": row["match"]})
    for row in edges:
        found = f"MATCH (a:`Order` {{id: $a}}), (b:`{nodes[-1][':LABEL']}`)"
        create = f"{found} CREATE (a)-[:`{kind}` {{kind: $b, path: $c}}]->(b)"
        engine.execute(create, {"a": row[":START_ID"], "b": row["kind"], "c": row["path"]})
    for statement in files["finish.cypher"].split("\n"):
        if statement.startswith("UNWIND"):
            engine.execute(statement)
    found = engine.execute("MATCH (n:`Order`)-[e]->() RETURN n.id, n.name, e.kind, e.path")
    assert sorted(found.get_all()) == [[name] * 4 for name in sorted(ODD)]


def test_tables_go_into_a_folder(shop):
    assert "--output DIR" in shop.refusal("export", "--format=csv")
    assert "cannot be written" in shop.refusal("export", "--format=csv", "--output=shop/tax.py")
    shop.text("export", "--level=all", "--format=csv", "--output=out")
    assert f"{TOTAL},{RATE},DEPENDS_ON,call,resolved,shop/cart.py,4\r\n" in shop.read(
        "out/edges.csv"
    )
