"""Writes and reads the log of what agents and people did."""

import os
import posixpath
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from pathlib import Path

from codegraph.base.errors import UserError
from codegraph.base.text import one_line
from codegraph.graph.schema import node_id, path_of, split_id
from codegraph.knowledge import new_entries
from codegraph.memory import entries
from codegraph.memory.events import as_event, events
from codegraph.memory.payloads import RetrievalPayload
from codegraph.memory.secrets import redact
from codegraph.memory.sharing.gate import Memory
from codegraph.memory.sharing.policy import agent_name
from codegraph.model.memory import Event, LogReport
from codegraph.session import TreeSession, retry
from codegraph.session.context import RepoContext

_MAX_RETRIEVED = 100


def note(
    context: RepoContext,
    summary: str,
    *,
    action: str,
    query: str | None,
    targets: Sequence[str],
    retrieved: Sequence[str],
    entry_id: str | None = None,
) -> Event:
    payload = new_entries.interaction_payload(summary, query, action)
    if user := query and context.repository.try_git("config", "user.name"):
        payload["user"] = one_line(redact(user))[:100]

    # A hook names files, and a look at the whole tree would be a third of its run.
    root, targets = context.repository.root, list(new_entries.as_sequence(targets))
    are_files = context.folder == root and all(_is_file_in(root, each) for each in targets)
    nodes = targets if are_files else _find_nodes(context, targets)
    memory = context.memory()
    payload["targets"] = nodes[: new_entries.MAX_TARGETS]
    interaction = memory.new(entries.INTERACTION, payload)
    interaction = interaction._replace(id=entry_id or interaction.id)
    retrievals = retrieval_entries(memory, interaction.id, retrieved)
    (event,) = memory.write(payload["action"], interaction.id, interaction, *retrievals)
    return as_event(memory, event, retrievals)


def retrieval_entries(
    memory: Memory, interaction: str, retrieved: Sequence[str]
) -> list[entries.Entry[RetrievalPayload]]:
    """Make the entry that lists what an agent was shown, if it was shown anything."""
    if not retrieved:
        return []
    ids = [one_line(id)[:100] for id in dict.fromkeys(retrieved)][:_MAX_RETRIEVED]
    # For its owner alone: others may not be allowed to know that these exist.
    payload = RetrievalPayload(ids=ids)
    return [memory.new(entries.RETRIEVAL, payload, cites=[interaction], audience=())]


def _is_file_in(root: Path, path: str) -> bool:
    is_plain = (
        path == posixpath.normpath(path) and not path.startswith(("/", "..")) and "\\" not in path
    )
    return is_plain and os.path.isfile(root / path)


@retry.on_tree
def _find_nodes(session: TreeSession, targets: Sequence[str]) -> list[str]:
    nodes: list[str] = []
    for target in targets:
        # Work often removes the symbol that it was about, and then its file will do.
        for choice in (target, target.partition("::")[0]):
            with suppress(UserError):
                nodes += filter(path_of, session.targets.find(choice))
                break
    return list(dict.fromkeys(nodes))


def log(
    context: RepoContext,
    target: str | None,
    *,
    since: datetime | None,
    by: str | None,
    session: str | None,
) -> LogReport:
    found = events(context.memory())
    if target is None or any(event.target == target for event in found):
        subjects = {target or ""}
    else:
        subjects = _find_related_ids(context, target)
    earliest = entries.timestamp(since.timestamp())[:-1] if since and since.year > 1970 else ""

    def is_wanted(event: Event) -> bool:
        return (
            event.time >= earliest
            and (target is None or not subjects.isdisjoint((event.target, *event.targets)))
            and (by is None or event.agent == agent_name(by))
            and (session is None or event.session == session)
        )

    return LogReport(events=tuple(filter(is_wanted, found)))


@retry.on_tree
def _find_related_ids(session: TreeSession, target: str) -> set[str]:
    """Find the nodes of a target, and the ids of what was written about them."""
    if trace := session.traces.find(target):
        return {session.traces.build(trace).id}
    nodes = [
        inner for node in session.targets.find(target) for inner in session.graph.with_members(node)
    ]
    lineage = session.traces.locator.lineage
    paths = {
        p for path in set(filter(None, map(path_of, nodes))) for p in lineage(path, forwards=False)
    }
    dismissals, entity_graph = session.memory.select(entries.DISMISSAL), session.entity_graph
    return {
        *nodes,
        *paths,  # An edit is known by its file, under the name that the file had then.
        *(node_id(path, split_id(node)[1]) for path in paths - set(nodes) for node in nodes),
        *(trace.id for trace in session.traces.find_on_nodes(nodes)),
        *(entry.payload["finding"] for entry in dismissals if entry.payload["place"] in nodes),
        *(link.id for link in entity_graph.links_touching(nodes)),
        *(entry.id for node in nodes for entry in entity_graph.entries_of.get(node, ())),
    }
