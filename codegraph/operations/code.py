"""Reads code for an agent: outlines, or a symbol's source with its reasons and its callers."""

from collections.abc import Sequence

from codegraph.base.errors import UserError
from codegraph.graph.graph import Graph
from codegraph.graph.linker import Budget
from codegraph.graph.schema import path_of, split_id
from codegraph.index.declarations import declarations_in
from codegraph.model.code import Caller, FileOutline, Outlines, SymbolSource
from codegraph.rules.listing import active_rules
from codegraph.rules.rulebook import applies_to
from codegraph.session import TreeSession, retry

_MAX_OUTLINES = 200
_MAX_FILES, _MAX_USES, _MAX_TRACES = 60, 1500, 30
_LINES_AROUND = 20  # Of a line that is in no symbol.


@retry.on_tree
def read_code(session: TreeSession, target: str) -> Outlines | SymbolSource:
    """Read a file, a folder, a symbol, or the code at `path:line`.

    Only source is ever quoted whole, since configuration may hold secrets.
    """
    session.warn_and_skip_broken_memory()
    nodes, position = session.targets.find(target), session.targets.parse_line_target(target)
    if not all(map(path_of, nodes)):
        raise UserError(
            f"{target!r} is not a file, a folder or a symbol.", hint="`impact` shows what uses it."
        )
    if len(nodes) == 1:
        path, name = split_id(nodes[0])
        if name or (position and session.graph.files.is_source(path)):
            return _read_symbol(session, nodes[0], position[1] if position else None)
    return _read_outlines(session.graph, nodes)


def _read_outlines(graph: Graph, paths: Sequence[str]) -> Outlines:
    files = graph.files

    def outline(path: str) -> FileOutline:
        note = files.why_skipped(path) or (None if files.is_source(path) else "not source code")
        return FileOutline(path=path, declarations=tuple(declarations_in(files, path)), note=note)

    nearest = sorted(paths, key=lambda p: (not files.is_source(p), graph.is_test(p), p.count("/")))
    return Outlines(files=tuple(map(outline, nearest[:_MAX_OUTLINES])), file_count=len(paths))


def _read_symbol(session: TreeSession, node: str, line: int | None) -> SymbolSource:
    graph, traces, (path, name) = session.graph, session.traces, split_id(node)
    text = graph.files.quotes(path)
    if definition := graph.definition(node):
        numbers = {n for *_, first, last in definition.spans for n in range(first, last + 1)}
    else:
        numbers = {(line or 1) + offset for offset in range(-_LINES_AROUND, _LINES_AROUND + 1)}
    held = graph.with_members(node) if name else [node]
    members = (d for d in declarations_in(graph.files, path) if d.name.startswith(f"{name}."))
    rules = (r for r in active_rules(session.rulebook) if r.paths and applies_to(r, [path]))
    budget = Budget(_MAX_FILES, _MAX_USES)
    callers = _callers(graph, node, budget) if name else []
    return SymbolSource(
        id=node,
        lines=tuple((n, text[n - 1]) for n in sorted(numbers) if 0 < n <= len(text)),
        line=line,
        members=tuple(members),
        traces=tuple(
            traces.find_on_nodes(
                held, line, mined=traces.shown.is_guarded, limit=_MAX_TRACES, max_mined=_MAX_TRACES
            )
        ),
        rules=tuple(rules),
        callers=tuple(callers),
        has_more_callers=budget.ran_out,
    )


def _callers(graph: Graph, node: str, budget: Budget) -> list[Caller]:
    """Return one use by each symbol that uses the node: those in nearby files first, tests last."""
    folders = split_id(node)[0].split("/")

    def distance(caller: Caller) -> tuple[bool, int, str, int]:
        parts = caller.path.split("/")
        shared = max(n for n in range(len(folders) + 1) if parts[:n] == folders[:n])
        return graph.is_test(caller.path), -shared, caller.path, caller.line

    callers = (
        Caller(
            id=link.source,
            path=link.path,
            line=link.line,
            text=graph.files.quote(link.path, link.line).strip(),
            certainty=link.certainty,
        )
        for link in graph.dependents(node, budget)
        if link.path and link.line and link.kind not in ("import", "member")
        if not f"{link.source}.".startswith(f"{node}.")
    )
    nearest: dict[str, Caller] = {}
    for caller in sorted(callers, key=distance):
        nearest.setdefault(caller.id, caller)
    return list(nearest.values())
