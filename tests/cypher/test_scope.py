"""A query loads only what it can match, and answers as it would on the whole graph."""

import json
import os
import pickle
import random
from collections import Counter

import ladybug
import pytest

from codegraph.api import context_of
from codegraph.cypher import engine, guard, worker
from codegraph.cypher.scope import EVERYTHING, Scope, Step, scope_of
from codegraph.cypher.subgraph import Subgraph
from codegraph.graph.stored import listing, overlay
from codegraph.graph.stored.lines import LineIds
from codegraph.graph.whole import WholeGraph
from codegraph.model.graph_tables import Shape
from codegraph.operations import whole_graph
from codegraph.traces.lookup import Traces
from support.shop import PAY, RATE, TOTAL

ROUNDS = int(os.environ.get("ROUNDS", "1"))
NO_CODE = WholeGraph([], {}, lambda path, key: (), LineIds({}))
SHAPES = [Shape(*each) for each in ("XAA", "XAB", "XBC", "XCC", "XDA", "YAB", "YCA")]
ALL_SHAPES = "XAA XAB XBC XCC XDA YAB YCA"
FILES = "MATCH (a:CodeFile)-[:DEPENDS_ON]->(b:CodeFile) RETURN a.id, b.id"


@pytest.mark.parametrize(
    ("cypher", "labels", "shapes"),
    [
        ("RETURN size([1, 2]) - (3)", "", ""),
        ("MATCH (a:A|B {name: 'x'}), (:C) RETURN a", "A B C", ""),
        ("MATCH (a) WHERE a:A RETURN a", None, ""),
        ("MATCH (:A)-[:X]->(:B) RETURN 1", "", "XAB"),
        ("MATCH p = (:A)<-[r]-(b) RETURN p", "", "XAA XDA YCA"),
        ("MATCH (:B)--() RETURN 1", "", "XAB XBC YAB"),
        ("MATCH (:A)-[:X*1..3]->(:B) RETURN 1", "", "XAA XAB"),
        ("MATCH (:A)-[:X|Y* SHORTEST]->(:B) RETURN 1", "", "XAA XAB XBC XCC YAB YCA"),
        ("MATCH (:B)-[:X*2]-(:B) RETURN 1", "", "XAA XAB XBC XCC XDA"),
        ("MATCH (:B)-[:X*0..1]->(b) RETURN b", None, "XBC XCC"),
        ("MATCH (a:B) OPTIONAL MATCH (a)-->(b) RETURN b", "B", "XBC"),
        ("MATCH (a:B) WHERE a.id STARTS WITH 'x' AND NOT (a)-->() RETURN a", "B", "XBC"),
        ("MATCH (a:B) RETURN COUNT { MATCH (a)-->(), (:D) }", "B D", "XBC"),
        ("MATCH (a:B) WITH DISTINCT 1 AS n, a MATCH (a), (a)-->() RETURN n", "B", "XBC"),
        ("MATCH (a:B) WITH *, 1 AS n MATCH (a)-->() RETURN n", "B", "XBC"),
        # In each of these, `a` is not what its first pattern says.
        ("MATCH (a:B) WITH count(a) AS n MATCH (a) RETURN n", None, ""),
        ("MATCH (a:B) WITH a, 1 AS starts WITH starts MATCH (a) RETURN a", None, ""),
        ("MATCH (a:B), (c:C) WITH c AS a MATCH (a)-->() RETURN a", "B C", ALL_SHAPES),
        ("MATCH (a:B) RETURN a.id UNION MATCH (a)-->() RETURN a.id", "B", ALL_SHAPES),
        ("WITH 1 AS n WHERE EXISTS { MATCH (a:B) } MATCH (a) RETURN a", None, ""),
        ("MATCH (a:B) RETURN list_filter([], a -> EXISTS { MATCH (a)-->() })", "B", ALL_SHAPES),
        ("UNWIND [] AS a OPTIONAL MATCH (a:B)-[:Y]->() MATCH (a)-[:Y]->() RETURN a", "", "YAB YCA"),
        ("MATCH ((a:A)-[:X]->(:B)) RETURN a", None, "XAB"),
        ("MATCH (a:A)-[:X]->{1, 2}(:B) RETURN a", None, ALL_SHAPES),
        ("MATCH (a:A RETURN a", None, ALL_SHAPES),
    ],
)
def test_the_scope_of_a_query(cypher, labels, shapes):
    scope = scope_of(guard.validate_query(cypher))
    assert scope.labels == (None if labels is None else set(labels.split()))
    assert " ".join(map("".join, scope.shapes_among(SHAPES))) == shapes


@pytest.fixture
def known(shop, monkeypatch):
    """The shop with every kind of memory, a stored graph, and an engine in this process."""
    monkeypatch.setattr(overlay, "MIN_FILES", 0)
    monkeypatch.setattr(engine, "run_job", run_here)
    shop.fix_monaco()
    files = {
        "notes.txt": "Rates change in January.\n",
        "docs/tax.md": "# Tax\n\n`shop/stars.py` depends on `shop/tax.py`. Billing uses Stripe.\n",
        "shop/env.py": "import os, requests\n\nclass Keys:\n    TAX = os.environ['TAX_KEY']\n",
        "old.sql": "SELECT id, total FROM orders;\n",
    }
    shop.commit("Add notes", files)
    fixed = "SELECT id, total FROM orders\nWHERE refunded_at IS NULL AND total > 0 AND NOT test;\n"
    shop.commit("Fix the report\n\nRefunds were counted twice.", {"old.sql": fixed})
    shop.git("mv", "old.sql", "report.sql")
    shop.commit("Rename the report")
    trace, workspace = shop.record("The law says so", RATE, "notes.txt"), shop.workspace
    workspace.ingest([shop.root / "docs"])
    workspace.link(PAY, "DEPENDS_ON", workspace.add_entity("Service", "Bank").id, reason="It pays")
    workspace.link("shop/stars.py", "DEPENDS_ON", "shop/cart.py", reason="By a queue")
    workspace.correct("Use httpx, not requests.")
    workspace.note("Read it", targets=[TOTAL, "report.sql"], query="Why?", retrieved=[trace.id])
    return shop


def run_here(job):
    sizes = {"buffer_pool_size": 1 << 28, "max_db_size": 1 << 30}
    with ladybug.Database(":memory:", max_num_threads=1, **sizes) as database:
        connection = ladybug.Connection(database)
        for statement in job.statements:
            connection.execute(*statement)
        result = connection.execute(job.query)
        return worker.Answer(result.get_column_names(), list(map(pickle.dumps, result.get_all())))


def contents(subgraph):
    edges = Counter(
        (name, source, target, *details[:3], line)
        for name, columns in subgraph.edges.items()
        for source, target, details, line in zip(*columns, strict=True)
    )
    return list(map(subgraph.properties, subgraph.ids)), edges


@pytest.mark.parametrize("links_to_a_mined_case", [False, True])
def test_each_label_and_shape_is_whole_without_the_rest_of_memory(known, links_to_a_mined_case):
    workspace = known.workspace
    if links_to_a_mined_case:
        workspace.link(PAY, "AVOIDS", workspace.entities("monaco").entities[0].id, reason="No tax")
    graph = workspace.export("all")
    labels = {node.id: node.label for node in graph.nodes}
    assert (labels["notes.txt"], labels["report.sql"]) == ("CodeFile", "CodeFile")
    shapes = {(edge.type, labels[edge.source], labels[edge.target]) for edge in graph.edges}
    assert {"TOUCHED", "RETRIEVED", "MENTIONS", "HANDLES", "AUTHORED"} <= {s[0] for s in shapes}
    scopes = [Scope(frozenset([label]), ()) for label in {*labels.values()}]
    for shape in shapes:
        if not links_to_a_mined_case or shape[0] == "AVOIDS":
            scopes.append(Scope(frozenset(), (Step(*(frozenset([name]) for name in shape)),)))
    for scope in (*scopes, EVERYTHING):
        found = whole_graph._subgraph(context_of(workspace), scope)
        assert contents(found) == contents(Subgraph(NO_CODE, graph, scope)), scope


def random_query(chance):
    def node(variable):
        labels = ("", "", ":CodeFile", ":Symbol", ":Trace", ":Symbol|Service", ":Event")
        return f"({variable}{chance.choice(labels)})"

    def arrow(variable=""):
        types = chance.choice(("", ":DEPENDS_ON", ":IMPACTS|DEFINES", ":EXPLAINS|TOUCHED"))
        length = chance.choice(("", "", "*1..2", "*0..1"))
        return chance.choice(("-[{}]->", "<-[{}]-", "-[{}]-")).format(variable + types + length)

    first = chance.choice((node("a"), f"{node('a')}{arrow()}{node('')}"))
    return f"MATCH {first} " + chance.choice(
        (
            f"OPTIONAL MATCH (a){arrow('r')}{node('b')} RETURN a, r, b.name",
            f"WITH DISTINCT a MATCH p = (a){arrow()}{node('')} RETURN p",
            "WHERE NOT (a)-[:DEPENDS_ON]->() RETURN a.path, label(a)",
            f"WITH count(*) AS n MATCH {node('a')}-[r]->() RETURN n, id(a), r.kind, r.line",
        )
    )


def rows_of(result):
    return sorted(map(json.dumps, result.rows))


@pytest.mark.parametrize("seed", range(ROUNDS))
def test_after_any_edit_a_query_answers_as_on_a_fresh_whole_graph(known, monkeypatch, seed):
    chance, answered = random.Random(seed), 0
    for number in range(3):
        path = chance.choice(("shop/tax.py", "shop/cart.py", "shop/checkout.py", "shop/stars.py"))
        added = f"from shop.stars import rate as r{number}\ndef new{number}(): r{number}(1)\n"
        known.write({path: chance.choice((added + known.read(path), known.read(path) + added))})
        monkeypatch.setattr(overlay, "_SECONDS_WORTH_SAVING", chance.choice((-1, 1e9)))
        with monkeypatch.context() as patched:
            patched.setattr(overlay, "MIN_FILES", 10**6)
            everything = Subgraph(NO_CODE, known.workspace.export("all"), EVERYTHING)
            unstored = known.workspace.query(FILES)
        assert known.workspace.query(FILES) == unstored
        for cypher in (random_query(chance) for _ in range(4)):
            expected = engine.run(guard.validate_query(cypher), everything, worker.Limits(rows=0))
            assert rows_of(known.workspace.query(cypher, limit=0)) == rows_of(expected), cypher
            answered += bool(expected.rows)
    assert answered >= 2


def test_a_query_about_files_links_one_edited_file_and_reads_no_trace(known, monkeypatch):
    before, linked, share_of = known.workspace.query(FILES), [], listing.share_of
    monkeypatch.delattr(Traces, "mined_rows")
    monkeypatch.setattr(listing, "share_of", lambda *a: linked.append(a[1]) or share_of(*a))
    known.write({"shop/tax.py": "\n" + known.read("shop/tax.py") + "def other(): ...\n"})
    assert (known.workspace.query(FILES), linked) == (before, ["shop/tax.py"])
