"""A graph of odd names, and an embedded database to load an exported Cypher script into."""

import re

import ladybug

from codegraph import Edge, GraphExport, Node

ODD = [
    "it's",
    'say "hi", then',
    '"=1+1"',
    "`}]) DETACH DELETE n; //",
    "line\nbreak\r\n:exit",
    "tab\there\x1b[2J\u2028",
    "ends in \\",
    "\\u0027 + \\\\u0027 \\n",
    "=cmd|' /C calc'!A0",
    " @SUM(1)",
    "'quoted",
    "-1",
    "agreed;=2+3;",
    'a; "=1",+2\t@b\n- c\r=d;\'e',
    "日本語 🎉",
]


def odd_graph():
    nodes = [
        Node(id=name, label="Order", path=None, name=name, properties={"match": name, "n": 0.5})
        for name in ODD
    ]
    nodes.append(Node(id="x", label="A`) b;\\u0060", path=None, properties={"a:int,`": "1"}))
    said = {"type": "IS`]->(", "certainty": "inferred", "line": None}
    edges = [Edge(source=name, target="x", kind=name, path=name, **said) for name in ODD]
    return GraphExport(nodes=tuple(nodes), edges=tuple(edges))


def new_engine():
    database = ladybug.Database(":memory:", buffer_pool_size=1 << 30, max_db_size=1 << 33)
    return ladybug.Connection(database)


def loaded(script):
    """The embedded engine wants tables where Neo4j takes constraints. All else runs as it is."""
    statements = [line for line in script.split("\n")[:-1] if line.startswith("UNWIND")]
    assert len(statements) + script.count("CREATE CONSTRAINT IF") == script.count("\n")
    columns, ends = {}, {}
    for statement in statements:
        tail = statement.rpartition("] AS row ")[2]
        *pair, table = re.findall(r":(`\w+`) ", tail)
        columns.setdefault(table, set()).update(re.findall(r"(`\w+`): ", tail))
        ends.setdefault(table, set()).update(["FROM {} TO {}".format(*pair)] if pair else [])
    numbers = {"`line`": "INT64", "`confidence`": "DOUBLE", "`n`": "DOUBLE"}
    engine = new_engine()
    for table, names in columns.items():
        declared = ", ".join(f"{name} {numbers.get(name, 'STRING')}" for name in names)
        if ends[table]:
            engine.execute(f"CREATE REL TABLE {table}({', '.join(ends[table])}, {declared})")
        else:
            assert f"FOR (n:{table}) REQUIRE n.id IS UNIQUE;" in script.partition("UNWIND")[0]
            engine.execute(f"CREATE NODE TABLE {table}({declared}, PRIMARY KEY(id))")
    for statement in statements:
        engine.execute(statement)
    return lambda query: sorted(map(tuple, engine.execute(query).get_all()))
