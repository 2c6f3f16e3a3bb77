"""Shows, records and votes on decision traces."""

from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager, nullcontext
from itertools import islice

from codegraph.base.errors import UserError
from codegraph.base.text import indent_of
from codegraph.graph.schema import path_of
from codegraph.knowledge import new_entries
from codegraph.knowledge.new_entries import as_sequence, checked_text, unknown_id
from codegraph.languages.core.conventions import conventions_of
from codegraph.memory import entries
from codegraph.memory.entries import TraceEntry
from codegraph.memory.payloads import TraceContent, TracePayload
from codegraph.model.knowledge import Document, Entity, Relationship
from codegraph.model.rules import Rule
from codegraph.model.traces import Constraint, Origin, Trace, WhyReport
from codegraph.operations.graph import require_limit
from codegraph.operations.rule_listing import every_rule, with_matches
from codegraph.rules.listing import active_rules
from codegraph.rules.rulebook import applies_to
from codegraph.session import PendingWrite, TreeSession, retry
from codegraph.session.context import RepoContext
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.ranking import Question, Ranking
from codegraph.traces.scopes import Scopes

_MAX_ANCHORS = 200


@retry.on_tree
def why(session: TreeSession, target: str, *, guarding: bool, limit: int = 0) -> WhyReport:
    """Explain a target. Unless `limit` is 0, only so many traces are found, and the origin's."""
    require_limit(limit, 0)
    found, position = session.targets.find(target), session.targets.parse_line_target(target)
    nodes = (
        found
        if position
        else [inner for node in found for inner in session.graph.with_members(node)]
    )
    paths = list(filter(None, map(path_of, found)))
    rules = active_rules(session.rulebook)
    session.warn_of_history_gaps()
    entity_graph = session.entity_graph
    links = entity_graph.links_touching(nodes)
    mined = session.traces.shown.is_guarded if guarding else bool
    line = position[1] if position else None
    within = _unnamed_block(session, *position) if position else None
    with _finding_origin(session, position) as wait_for_origin:
        ranking = Ranking(session.traces, Question(nodes, line, mined, within=within))
        traces = [ranking.with_all_anchors(trace) for trace in islice(ranking, limit or None)]
        more, origin = ranking.count_rest(), wait_for_origin()
    if origin and more != 0 and all(trace.source.ref != origin.commit for trace in traces):
        # Without its trace, the origin would seem to state no reason.
        own = Question(nodes, line, lambda row: row.hash == origin.commit and mined(row))
        if found_late := [trace for trace in Ranking(session.traces, own) if trace.is_mined][:1]:
            traces, more = traces + found_late, more and more - 1
    if not paths:
        traces += (fix for node in found for fix in entity_graph.fixes_of.get(node, ()))
    return WhyReport(
        traces=tuple(traces),
        more_traces=more,
        rules=tuple(rule for rule in rules if applies_to(rule, paths)),
        links=tuple(links),
        entities=tuple(entity_graph.ends_of(links)),
        origin=origin,
    )


@retry.on_tree
def find_guards(session: TreeSession, path: str, lines: range | None, limit: int) -> WhyReport:
    """Find a file's rules, and the first traces on these lines that are none of those rules."""
    nodes = [inner for n in session.targets.find(path) for inner in session.graph.with_members(n)]
    rules = tuple(rule for rule in active_rules(session.rulebook) if applies_to(rule, [path]))
    shown = {id for rule in rules for id in (rule.id, *rule.traces)}
    session.warn_of_history_gaps()
    question = Question(nodes, mined=session.traces.shown.is_guarded, within=lines)
    ranking = Ranking(session.traces, question, lambda t: shown.isdisjoint((t.id, t.rule)))
    traces = tuple(islice(ranking, limit))
    return WhyReport(traces=traces, rules=rules, more_traces=ranking.count_rest())


def _unnamed_block(session: TreeSession, path: str, line: int) -> range | None:
    """Return the lines of the block around a line that is in no symbol, such as a callback."""
    locator = session.traces.locator
    if not locator.files.is_source(path) or locator.symbol_at(path, line):
        return None
    lines = locator.lines(path)
    block = Scopes(lines, conventions_of(path)).top_level_block(line)
    is_inside = line in block and any(
        indent_of(lines[n - 1]) for n in block if lines[n - 1].strip()
    )
    return block if is_inside else None


def _finding_origin(
    session: TreeSession, position: tuple[str, int] | None
) -> AbstractContextManager[Callable[[], Origin | None]]:
    if position is None:
        return nullcontext(lambda: None)
    # Loaded late, since only a line has an origin.
    from codegraph.traces.origins import finding_origin

    return finding_origin(session.traces, *position)


@retry.on_tree
def show(session: TreeSession, id: str) -> Trace | Rule | Entity | Relationship | Document:
    if found := session.traces.find(id):
        return session.traces.build(found)
    candidates: list[Rule | Entity | Relationship] = [*session.entity_graph.links]
    if id.startswith("r-"):
        candidates += with_matches(session, [rule for rule in every_rule(session) if rule.id == id])
    if id.startswith("entity:"):
        candidates += session.entity_graph.entities.values()
    for candidate in candidates:
        if candidate.id == id:
            return candidate
    if document := session.library.find_document(id):
        return document
    raise unknown_id(id)


def record(
    context: RepoContext,
    intent: str,
    action: str,
    justification: str,
    constraints: Sequence[Constraint],
    targets: Sequence[str],
    concepts: Sequence[str],
    visible_to: Sequence[str] | None,
) -> Trace:
    payload = new_entries.decision_payload(
        intent, action, justification or "", constraints, concepts
    )
    trace, write = _prepare_record(context, payload, targets, visible_to)
    write.commit()
    return trace


def capture(
    context: RepoContext,
    intent: str,
    action: str,
    justification: str | None,
    constraints: Sequence[Constraint],
    targets: Sequence[str],
    concepts: Sequence[str],
    visible_to: Sequence[str] | None,
    *,
    from_conversation: bool,
    entry_id: str | None = None,
) -> Trace | None:
    payload = new_entries.decision_payload(
        intent, action, justification or None, constraints, concepts
    )
    if from_conversation:
        payload["source"] = {"kind": "conversation", "ref": None}
    if not (prepared := _prepare_capture(context, payload, targets, visible_to, entry_id)):
        return None
    trace, write = prepared
    write.commit()
    return trace


@retry.on_tree
def _prepare_record(
    session: TreeSession,
    payload: TraceContent,
    targets: Sequence[str],
    visible_to: Sequence[str] | None,
) -> tuple[Trace, PendingWrite]:
    entry = _new_trace_entry(session, payload, targets, visible_to)
    return session.traces.from_entry(entry), PendingWrite(session, "record", entry.id, [entry])


@retry.on_tree
def _prepare_capture(
    session: TreeSession,
    payload: TraceContent,
    targets: Sequence[str],
    visible_to: Sequence[str] | None,
    entry_id: str | None,
) -> tuple[Trace, PendingWrite] | None:
    from codegraph.traces.capture import is_worth_keeping

    entry = _new_trace_entry(session, payload, targets, visible_to)
    entry = entry._replace(id=entry_id or entry.id)
    if not is_worth_keeping(session.traces, entry):
        return None
    return session.traces.from_entry(entry), PendingWrite(session, "capture", entry.id, [entry])


def _new_trace_entry(
    session: TreeSession,
    payload: TraceContent,
    targets: Sequence[str],
    visible_to: Sequence[str] | None,
) -> TraceEntry:
    lines = resolve_targets(session, targets)
    audience = new_entries.checked_audience(session.memory, visible_to)
    located: TracePayload = {**payload, **session.describe_location(lines)}
    return session.memory.new(entries.TRACE, located, audience=audience)


def validate(context: RepoContext, id: str, *, success: bool, evidence: str | None) -> Trace:
    evidence = checked_text(evidence, "evidence") if evidence else None
    found, write = _prepare_vote(context, id, bool(success), evidence)
    write.commit()
    return _load_trace(write, found)


@retry.on_tree
def _prepare_vote(
    session: TreeSession, id: str, success: bool, evidence: str | None
) -> tuple[TraceEntry | CommitRow, PendingWrite]:
    from codegraph.rules.lifecycle import new_vote

    found = find_trace(session, id)
    vote = new_vote(session.traces, found, success=success, evidence=evidence)
    return found, PendingWrite(session, "validate", session.traces.build(found).id, [vote])


@retry.after_write
def _load_trace(session: TreeSession, found: TraceEntry | CommitRow) -> Trace:
    return session.traces.build(found)


def find_trace(session: TreeSession, id: str) -> TraceEntry | CommitRow:
    """Find a recorded or mined trace by its id, or raise an error that says where to look."""
    if found := session.traces.find(id):
        return found
    if id in session.rulebook.decided or session.rulebook.candidates([id]):
        raise UserError(
            f"{id} is a rule, not a trace.", hint=f"`codegraph show {id}` lists its traces."
        )
    raise unknown_id(id)


def resolve_targets(session: TreeSession, targets: Sequence[str]) -> dict[str, int | None]:
    """Return the nodes that the targets name, each with its line if one was given."""
    lines: dict[str, int | None] = {}
    for target in as_sequence(targets):
        position = session.targets.parse_line_target(target)
        lines |= dict.fromkeys(session.targets.find(target), position[1] if position else None)
    if len(lines) > _MAX_ANCHORS:
        raise UserError(f"The targets are {len(lines)} places, and the most is {_MAX_ANCHORS}.")
    return lines
