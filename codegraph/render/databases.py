"""Output for graph databases: a Cypher script, CSV and TSV tables, and a live export's report."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from codegraph.base.sqlite import escape_surrogates
from codegraph.base.text import format_count
from codegraph.cypher.projection import EDGE_COLUMNS
from codegraph.cypher.rows import Row, Values, edge_rows, node_rows
from codegraph.model.graph import GraphExport
from codegraph.model.live_export import DatabaseReport
from codegraph.render.terminal import Page

_BATCH_SIZE = 1000
_INVISIBLE = r"\x00-\x1f\x7f-\x9f\u2028\u2029\u202a-\u202e\u2066-\u2069"
_ESCAPES = {"\\": "\\\\", "'": "\\'", "\n": "\\n", "\r": "\\r", "\t": "\\t"}
# A spreadsheet may start a cell after any of these, since it need not split where the file does.
_FORMULA = re.compile(r"""(?<![^,;\t\r\n])(?='|(?:"|[^\S\t\r\n])*[=+@-])|^(?=[\t\r])""")


def write_report(page: Page, report: DatabaseReport) -> None:
    page.line(f"The export '{report.name}' is up to date.")
    for noun, counts in (("node", report.nodes), ("edge", report.edges)):
        done = f"{counts.added:,} added, {counts.changed:,} changed, {counts.removed:,} removed"
        page.line(f"{format_count(counts.total, noun)}: {done}")
    if report.placeholders:
        kept = format_count(report.placeholders, "removed node")
        page.line(f"Other data hangs on {kept}, which the database keeps, emptied.")


def cypher(graph: GraphExport) -> str:
    """Return a Cypher script that creates the graph, with one statement per line.

    The constraints come first, because their indexes are used to find the ends of the edges.
    """
    nodes = node_rows(graph)
    lines = _constraints(nodes)
    for (label,), keys, rows in _batches(nodes):
        lines.append(f"{rows} CREATE (:`{label}` {_property_map(('id', *keys), 0)});")
    for (kind, source, target), keys, rows in _batches(edge_rows(graph)):
        ends = f"MATCH (a:`{source}` {{id: row.c0}}) MATCH (b:`{target}` {{id: row.c1}})"
        lines.append(f"{rows} {ends} CREATE (a)-[:`{kind}` {_property_map(keys, 2)}]->(b);")
    return "".join(f"{line}\n" for line in lines)


def _constraints(nodes: Iterable[Row]) -> list[str]:
    return [
        f"CREATE CONSTRAINT IF NOT EXISTS FOR (n:`{label}`) REQUIRE n.id IS UNIQUE;"
        for label in sorted({node.names[0] for node in nodes})
    ]


def _batches(rows: Iterable[Row]) -> Iterator[tuple[tuple[str, ...], tuple[str, ...], str]]:
    """Group rows into UNWIND clauses, and yield the names, keys and clause of each.

    Only rows with the same names, keys and types share a clause, so that none holds a null.
    """
    groups: dict[tuple[Any, ...], list[str]] = {}
    for row in rows:
        cells = map(_literal, (*row.ids, *row.values.values()))
        fields = ", ".join(f"c{number}: {cell}" for number, cell in enumerate(cells))
        shape = row.names, tuple(row.values), tuple(map(type, row.values.values()))
        groups.setdefault(shape, []).append(f"{{{fields}}}")
    for (names, keys, _), group in groups.items():
        for start in range(0, len(group), _BATCH_SIZE):
            yield names, keys, f"UNWIND [{', '.join(group[start : start + _BATCH_SIZE])}] AS row"


def _property_map(keys: Sequence[str], first: int) -> str:
    pairs = (f"`{key}`: row.c{number}" for number, key in enumerate(keys, first))
    return f"{{{', '.join(pairs)}}}"


def _literal(value: object) -> str:
    if not isinstance(value, str):
        return repr(value)
    escaped = re.sub(rf"[\\'{_INVISIBLE}]", _escape, escape_surrogates(value))
    # Neo4j expands \uXXXX before it reads strings, so that form must not arise by chance.
    return "'" + re.sub(r"(?<=\\\\)(?=u)", "' + '", escaped) + "'"


def _escape(found: re.Match[str]) -> str:
    return _ESCAPES.get(found[0]) or f"\\u{ord(found[0]):04x}"


def tables(graph: GraphExport) -> dict[str, str]:
    """Return the import files for Neo4j and TigerGraph, by file name.

    TigerGraph's loader knows no escapes, so its files have no quoting.
    """
    nodes, edges = node_rows(graph), edge_rows(graph)
    properties = ((*node.ids, *each) for node in nodes for each in node.values.items())
    # TigerGraph may refuse a row whose number is empty.
    blank = {key: "" if kind == "STRING" else 0 for key, kind in EDGE_COLUMNS.items()}
    links = ((*edge.ids, edge.names[0], *(blank | edge.values).values()) for edge in edges)
    return {
        "nodes.csv": _neo4j_csv(("id:ID", ":LABEL"), nodes),
        "edges.csv": _neo4j_csv((":START_ID", ":END_ID", ":TYPE"), edges),
        "finish.cypher": _finishing_script(nodes, edges),
        "tigergraph/nodes.tsv": _tsv(("id", "label"), ((*n.ids, *n.names) for n in nodes)),
        "tigergraph/properties.tsv": _tsv(("id", "key", "value"), properties),
        "tigergraph/edges.tsv": _tsv(("source", "target", "type", *EDGE_COLUMNS), links),
    }


def _finishing_script(nodes: Sequence[Row], edges: Sequence[Row]) -> str:
    """Return the Cypher that indexes the imported tables and removes `_cell`'s apostrophes."""

    def restoring_row(row: Row, values: Values) -> Row:
        changed = {key: value for key, value in values.items() if _needs_apostrophe(value)}
        # The imported values go with the ids, because they identify the row.
        return Row(row.names, tuple(map(_cell, (*row.ids, *changed.values()))), changed)

    lines = _constraints(nodes)
    marked = (restoring_row(edge, edge.values) for edge in edges)
    for (kind, source, target), keys, rows in _batches(each for each in marked if each.values):
        ends = f"(:`{source}` {{id: row.c0}})", f"(:`{target}` {{id: row.c1}})"
        found = f"-[e:`{kind}` {_property_map(keys, 2)}]->".join(ends)
        lines.append(f"{rows} MATCH {found} SET {_assignments('e', keys, 2 + len(keys))};")
    marked = (restoring_row(node, {"id": node.ids[0], **node.values}) for node in nodes)
    for (label,), keys, rows in _batches(each for each in marked if each.values):
        found = f"(n:`{label}` {{id: row.c0}})"
        lines.append(f"{rows} MATCH {found} SET {_assignments('n', keys, 1 + len(keys))};")
    return "".join(f"{line}\n" for line in lines)


def _needs_apostrophe(value: object) -> bool:
    return isinstance(value, str) and _FORMULA.search(value) is not None


def _assignments(variable: str, keys: Sequence[str], first: int) -> str:
    return ", ".join(f"{variable}.`{key}` = row.c{n}" for n, key in enumerate(keys, first))


def _neo4j_csv(headers: Sequence[str], rows: Sequence[Row]) -> str:
    types: dict[str, set[type]] = {}
    for row in rows:
        for key, value in row.values.items():
            types.setdefault(key, set()).add(type(value))
    output = io.StringIO()
    writer = csv.writer(output)
    writer.writerow(
        [*headers, *(key + _column_type(value_types) for key, value_types in types.items())]
    )
    for row in rows:
        writer.writerow(map(_cell, (*row.ids, row.names[0], *map(row.values.get, types))))
    return output.getvalue()


def _column_type(value_types: set[type]) -> str:
    return ":long" if value_types == {int} else ":double" if value_types <= {int, float} else ""


def _cell(value: object) -> str:
    """Format a table cell, with an apostrophe before a spreadsheet formula or an apostrophe."""
    if not isinstance(value, str):
        return "" if value is None else str(value)
    return _FORMULA.sub("'", escape_surrogates(value))


def _tsv(headers: Sequence[str], rows: Iterable[Sequence[object]]) -> str:
    def cell(value: object) -> str:
        if isinstance(value, str):
            value = re.sub(rf"[\\{_INVISIBLE}]", _escape, value)
        escaped = _cell(value)
        # A spreadsheet would take the quotes off, and find a formula inside.
        return f"'{escaped}" if escaped.startswith('"') else escaped

    return "".join("\t".join(map(cell, row)) + "\n" for row in (headers, *rows))
