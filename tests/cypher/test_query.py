"""Cypher: what it answers, what it refuses, and where it stops."""

import json
import os
import re

import pytest

from codegraph.base.errors import UserError
from codegraph.cypher import engine, guard, projection
from codegraph.cypher.scope import scope_of
from codegraph.cypher.subgraph import Subgraph
from codegraph.cypher.worker import Job, Limits
from codegraph.graph.stored.lines import LineIds
from codegraph.graph.whole import WholeGraph
from codegraph.model.graph import Edge, GraphExport, Node
from support.repo import PROJECT
from support.shop import PAY, RATE, TOTAL


def node(id, label, **properties):
    return Node(id=id, label=label, path=None, name=id, properties=properties)


def edge(source, how, target):
    evidence = {"kind": "recorded", "certainty": "inferred", "path": None, "line": None}
    return Edge(source=source, target=target, type=how, **evidence)


NO_CODE = WholeGraph([], {}, lambda path, key: (), LineIds({}))
INVENTED = GraphExport(
    nodes=(
        node("a", "Order", set="x", order="1", Order="2", confidence="high"),
        node("b", "ORDER", ORDER="3", blank=""),
        node("c", "Set", said='it\'s "so",\n\x01\x02 \\ ü `'),
        node("t", "Trace", confidence=0.5),
    ),
    edges=(edge("a", "ORDER", "b"), edge("b", "Order", "c"), edge("a", "CALL", "c")),
)


def ask(cypher, graph=INVENTED, **limits):
    tokens = guard.validate_query(cypher)
    subgraph = Subgraph(NO_CODE, graph, scope_of(tokens))
    return engine.run(tokens, subgraph, Limits(**{"rows": 1000} | limits))


def rows(cypher, graph=INVENTED):
    return [list(row) for row in ask(cypher, graph).rows]


def refusal(cypher, **limits):
    with pytest.raises(UserError) as raised:
        ask(cypher, **limits)
    assert raised.value.hint
    return str(raised.value)


def test_it_walks_between_files_and_between_symbols(shop):
    found = shop.json(
        "query",
        """MATCH (a:CodeFile)-[:DEPENDS_ON*1..3]->(:CodeFile {name: 'cart.py'})
           RETURN DISTINCT a.path AS path ORDER BY path""",
    )
    paths = [["shop/checkout.py"], ["tests/test_checkout.py"]]
    assert found == {"columns": ["path"], "rows": paths, "truncated": False}
    chain = f"MATCH p = ({{id: '{RATE}'}})-[:IMPACTS* SHORTEST]->({{name: 'pay'}}) RETURN p"
    assert shop.text("query", chain) == f"p\n{RATE} -IMPACTS-> {TOTAL} -IMPACTS-> {PAY}\n\n1 row\n"


def test_the_table_is_aligned_and_says_that_it_is_cut(shop):
    asked = "UNWIND [100, 2, 3] AS n RETURN n, [null, 'a\\nb'] AS list"
    assert shop.text("query", asked, "--limit", "2").splitlines() == [
        "n    list",
        "100  [null, a b]",
        "2    [null, a b]",
        "",
        "2 rows, and there are more. --limit 0 gives all.",
    ]


def test_nodes_relationships_and_paths_are_plain_values():
    [[a, step, path, steps, missing]] = rows(
        """MATCH (a:Order)-[r:CALL]->(c), p = (a)-[s:ORDER|Order*2]->(c)
           OPTIONAL MATCH (c)-[:CALL]->(nothing) RETURN a, r, p, s, nothing"""
    )
    held = {"Order": "2", "confidence": "high", "order": "1", "set": "x"}
    assert a == {"id": "a", "label": "Order", "name": "a", "path": None, "properties": held}
    assert step == vars(edge("a", "CALL", "c"))
    assert [each["id"] for each in path["nodes"]] == ["a", "b", "c"]
    assert path["relationships"] == steps == [vars(each) for each in INVENTED.edges[:2]]
    assert missing is None


def test_other_values_are_json_too():
    [row] = rows("RETURN sum(3), 1.0 / 0, date('2024-02-29'), {order: 1, Order: [true]}")
    assert json.dumps(row) == '[3, null, "2024-02-29", {"order": 1, "Order": [true]}]'


def test_columns_are_named_as_they_were_written():
    found = ask("MATCH (n:Set) RETURN DISTINCT label(n), n.id AS `an id`, count( * ) LIMIT 1;")
    assert (found.columns, found.rows) == (("label(n)", "an id", "count( * )"), (("Set", "c", 1),))
    assert ask("MATCH (n:Set) WITH n.id AS one, 2 AS two RETURN *").columns == ("one", "two")


def test_invented_names_may_be_keywords_or_differ_only_in_case():
    assert rows(
        """MATCH (a:Order {set: 'x'})-[r:ORDER]->(b:ORDER)-[s]->(c:Set) WHERE label(b) = 'ORDER'
           RETURN a.order, a.Order, a.ORDER, b.ORDER, type(r), type(s), labels(b), id(c)"""
    ) == [["1", "2", None, "3", "ORDER", "Order", ["ORDER"], "c"]]


def test_a_label_narrows_a_pattern_or_a_condition():
    assert rows(
        """MATCH (n:Order|Set|:Trace {}) WHERE NOT n:Trace AND (n:Set OR n:ORDER|Order)
           RETURN n.id, n:Set ORDER BY n.id"""
    ) == [["a", False], ["c", True]]


def test_a_node_is_not_given_the_edges_of_another_label():
    assert rows(
        """MATCH (t:Trace) OPTIONAL MATCH (t)-[:CALL]->(x)
           RETURN x.id, EXISTS { MATCH (t)-[:ORDER]->() }, COUNT { MATCH (t)--(:Set) }"""
    ) == [[None, False, 0]]


def test_a_value_comes_back_as_it_went_in():
    said = INVENTED.nodes[2].properties["said"]
    assert rows("MATCH (b:ORDER), (c:Set) RETURN b.blank, b.path, c.said") == [["", None, said]]
    assert rows("MATCH (t:Trace) WHERE t.confidence > 0.4 RETURN t.confidence") == [[0.5]]


def test_each_of_many_nodes_comes_back_as_itself():
    many = GraphExport(nodes=tuple(node(f"n{n}", "Thing") for n in range(5000)), edges=())
    found = ask("MATCH (n) RETURN n.id, n", many, rows=0).rows
    assert len(found) == 5000
    assert all(key == whole["id"] for key, whole in found)


def test_a_known_name_with_no_instances_gives_no_rows():
    empty = GraphExport(nodes=(), edges=())
    assert rows("MATCH (:Skill)-[:BUNDLES]->(r:Rule {forbid: 'x'}) RETURN r.prefer", empty) == []
    assert rows("MATCH (t:Trace) RETURN count(t), avg(t.confidence)", empty) == [[0, None]]


def test_every_name_that_codegraph_draws_is_known():
    from codegraph.memory.names import OWN_LABELS, OWN_TYPES

    drawing = (PROJECT / "codegraph/knowledge/export.py").read_text(encoding="utf-8")
    assert set(re.findall(r'"([A-Z_]{3,})"', drawing)) <= set(projection.TYPES)
    assert {*OWN_LABELS, *OWN_TYPES} <= {*projection.LABELS, *projection.TYPES}


@pytest.mark.parametrize(
    "cypher",
    [
        "MATCH (n) DETACH DELETE n",
        "MATCH (n) SET n.name = 'x' RETURN n",
        "match (n) with n merge (:Set {id: 'x'}) return n",
        "CREATE (:Set {id: 'x'})",
        "LOAD FROM 'FILE' RETURN *",
        "WITH 1 AS one LOAD FROM 'FILE' RETURN *",
        "MATCH (n) WHERE 1 < 1e5LOAD FROM 'FILE' RETURN *",
        "RETURN 1 UNION /* ' */ LOAD FROM 'FILE' RETURN 1 // '",
        "WITH '\\\\' AS slash LOAD FROM 'FILE' RETURN *",
        "WITH 1 AS one CALL read_csv_serial('FILE') RETURN *",
        "COPY (MATCH (n) RETURN n.id) TO 'FILE'",
        "RETURN 1; COPY (RETURN 1) TO 'FILE'",
        "EXPORT DATABASE 'FILE'",
        "ATTACH 'FILE' AS other (dbtype lbug)",
        "INSTALL nothing",
        "PROFILE RETURN 1",
        "RETURN `random`()",
        "MATCH (n) RETURN n._ID",
    ],
)
def test_the_guard_admits_only_what_reads_the_graph(cypher, tmp_path):
    with pytest.raises(UserError):
        guard.validate_query(cypher.replace("FILE", str(tmp_path / "data.csv")))


def test_a_clauses_word_is_harmless_elsewhere():
    assert rows(
        """MATCH (set:Order)-[call:CALL]->(:`Set`) // DELETE set; it's
           WITH set, call, {create: 'LOAD FROM x; // '} AS `merge` /* SET **/
           RETURN set.set, call.kind, `merge`.create AS load /* */"""
    ) == [["x", "recorded", "LOAD FROM x; // "]]


def test_a_variable_does_not_let_the_clause_of_its_name_in(tmp_path):
    (data := tmp_path / "data.csv").write_text("a,b\n1,2\n")
    assert "cannot run" in refusal(f"WITH 1 AS LOAD LOAD FROM '{data}' RETURN *")


def test_the_worker_holds_without_the_guard(tmp_path):
    (data := tmp_path / "data.csv").write_text("a,b\n1,2\n")
    table = [("CREATE NODE TABLE Thing(id STRING PRIMARY KEY)", {})]
    for cypher in (
        "CREATE (:Thing {id: 'x'})",
        f"LOAD FROM '{data}' RETURN *",
        f"COPY (RETURN 1) TO '{tmp_path / 'out.csv'}'",
    ):
        assert engine.run_job(Job(table, cypher, Limits(rows=1))).error
    assert list(tmp_path.iterdir()) == [data]


@pytest.mark.parametrize(
    ("cypher", "told"),
    [
        (" ; ", "MATCH"),
        ("MATCH (", "RETURN"),
        ("MATCH (n RETURN n", "MATCH (a:Symbol)"),
        ("MATCH (n:symbol) RETURN n", "Did you mean Symbol?"),
        ("MATCH ()-[:DEPEND_ON]->(n) RETURN n", "Did you mean DEPENDS_ON?"),
        ("MATCH (n:Order:Set) RETURN n", "Symbol|Trace"),
        ("MATCH (n) WHERE NOT (n:Set) RETURN n", "no brackets"),
        ("MATCH (n) RETURN keys(n)", "RETURN the node"),
        ("MATCH (n) RETURN labels(n)[0]", "count from 1"),
        ("MATCH p = shortestPath((a)-[*]->(b)) RETURN p", "SHORTEST"),
        ("MATCH (n {id: $id}) RETURN n", "no parameters"),
        ("RETURN 'open", "Close the string"),
        ("RETURN 'a' =~ '\\d'", "Double each backslash"),
        ("RETURN '\udc80'", "UTF-8"),
    ],
)
def test_a_bad_query_says_how_to_ask_again(cypher, told):
    assert told in refusal(cypher)


def test_deep_brackets_are_refused_before_the_engine_starts():
    with pytest.raises(UserError, match="nests over 50"):
        guard.validate_query(f"RETURN {'(' * 5000}1{')' * 5000}")


def test_rows_are_cut_at_the_limit():
    exact = ask("UNWIND [1, 2] AS n RETURN n", rows=2)
    assert (exact.rows, exact.truncated) == (((1,), (2,)), False)
    for cypher in (
        "UNWIND range(1, 9000) AS a UNWIND range(1, 9000) AS b RETURN a, b",
        "UNWIND [1, 2, 3] AS n RETURN n LIMIT 3",
        "RETURN 1 UNION RETURN 2 UNION RETURN 3",
    ):
        cut = ask(cypher, rows=2)
        assert (len(cut.rows), cut.truncated) == (2, True)


def test_a_query_is_stopped_at_its_limits():
    endless = "".join(f"UNWIND range(1, 9000) AS {name} " for name in "abc")
    assert "seconds" in refusal(f"{endless} RETURN sum(a * b % c)", seconds=0.2)
    assert "memory" in refusal("RETURN size(range(1, 50000000))", seconds=60, memory_bytes=1 << 25)
    assert "fewer rows" in refusal("RETURN repeat('a', 2000000)", answer_bytes=1 << 20)


def test_the_answer_is_the_same_each_time_and_in_any_order_of_the_graph():
    backwards = GraphExport(nodes=INVENTED.nodes[::-1], edges=INVENTED.edges[::-1])
    cypher = "MATCH (a)-[r]-(b)--(c) RETURN a, collect(r), collect(c.id)"
    assert json.dumps(rows(cypher)) == json.dumps(rows(cypher, backwards))


def test_hidden_memory_changes_neither_answers_nor_errors(shop):
    shop.commit("Keep one apart", {"codegraph.toml": '[agents.security]\nsharing = "isolated"\n'})

    def seen(agent):
        with pytest.raises(UserError) as raised:
            shop.as_agent(agent).query("MATCH (n:Threats) RETURN n")
        everything = "MATCH (n) OPTIONAL MATCH (n)-[r]->() RETURN n, r, n.how"
        return repr(shop.as_agent(agent).query(everything)), str(raised.value)

    before = seen("qa")
    shop.record("A forgeable rate", RATE, agent="security")
    shop.as_agent("security").add_entity("Threat", "Fraud", properties={"how": "forgeable"})
    assert seen("qa") == before
    answer, error = seen("security")
    assert "forgeable" in answer
    assert "Did you mean Threat?" in error


def test_a_query_leaves_no_text_behind(shop, tmp_path):
    trace = shop.record("A forgeable rate", RATE)
    (scratch := tmp_path / "scratch").mkdir()
    elsewhere = os.environ | {"TMPDIR": str(scratch), "HOME": str(scratch)}
    assert "forgeable" in shop.text("query", "MATCH (t) RETURN t.justification", env=elsewhere)
    shop.workspace.forget(trace.id)
    files = (path for path in tmp_path.rglob("*") if path.is_file())
    assert not [path for path in files if b"forgeable" in path.read_bytes()]


def test_the_manuals_examples_run(shop):
    manual = (PROJECT / "docs/query.md").read_text(encoding="utf-8")
    examples = re.findall(r"```cypher\n(.*?)```", manual, re.DOTALL)
    assert examples
    for example in examples:
        shop.workspace.query(example)
