"""Recorded memory as JSON Lines: one entry a line."""

import json
from collections.abc import Collection, Iterable, Iterator, Mapping

from codegraph.config import TEAM
from codegraph.errors import UserError
from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory
from codegraph.memory.shapes import as_line, from_line


def export_lines(memory: Memory) -> str:
    lines = map(as_line, memory.select())
    return "".join(f"{json.dumps(line, ensure_ascii=False)}\n" for line in lines)


def import_lines(memory: Memory, text: str, source: str) -> tuple[int, int]:
    """Returns how many entries were new, and how many were not. A bad line changes nothing."""
    read = {entry.id: entry for entry in _read(text, source)}
    offered = list(read.values()) if memory.reader == TEAM else list(_adopted(memory, read))
    new = news({entry.id: entry for entry in memory.select()}, offered)
    if new:
        memory.write("import", None, *new)
    return len(new), len(read) - len(new)


def news(held: Mapping[str, Entry], offered: Iterable[Entry]) -> list[Entry]:
    """What must be written to take these in. What rests on the forgotten is forgotten too."""
    new = {e.id: e for e in offered if e.id not in held or e.supersedes(held[e.id])}
    forgotten = fallen({**held, **new}.values())
    return [held.get(e.id, e).as_tombstone() if e.id in forgotten else e for e in new.values()]


def fallen(among: Collection[Entry]) -> set[str]:
    """The ids of the tombstones, and of what falls with them."""
    found = {entry.id for entry in among if entry.kind == entries.TOMBSTONE}
    resting = [entry for entry in among if entry.kind in entries.DEPENDENT]
    while more := {e.id for e in resting if e.id not in found and not found.isdisjoint(e.cites)}:
        found |= more
    return found


def _adopted(memory: Memory, read: dict[str, Entry]) -> Iterator[Entry]:
    """What an agent imports becomes its own. It takes over nobody's events or judgements."""
    adopted: dict[str, str] = {}
    for entry in sorted(
        read.values(), key=lambda each: (each.kind == entries.LINK, bool(each.cites))
    ):
        own = memory.get(entry.id)
        is_settled = own and (own.owner == memory.reader or own.kind == entries.TOMBSTONE)
        is_grounded = all(each in adopted for each in entry.cites)
        if (
            entry.kind in (entries.TRACE, entries.ENTITY, entries.LINK, entries.DOCUMENT)
            and is_grounded
            and not is_settled
        ):
            # Derived, so that a second import adds nothing and no hidden id can be probed.
            adopted[entry.id] = entries.owned_id(entry.kind[0], memory.reader, entry.id)
            said = entry.payload
            if entry.kind == entries.LINK:
                said = said | {
                    end: adopted.get(said[end], said[end]) for end in ("source", "target")
                }
            cites = [adopted[each] for each in entry.cites]
            mine = memory.new(entry.kind, said, audience=entry.audience, cites=cites)
            yield mine._replace(
                id=adopted[entry.id], created=entry.created, private=mine.private or entry.private
            )


def _read(text: str, source: str) -> Iterator[Entry]:
    for number, line in enumerate(text.split("\n"), 1):
        if line.strip():
            try:
                yield from_line(json.loads(line))
            except (ValueError, RecursionError, UserError) as error:
                problem = "not valid JSON" if isinstance(error, json.JSONDecodeError) else error
                raise UserError(
                    f"{source}, line {number}: {problem}. Nothing was imported.",
                    hint="Each line must be an entry, as `codegraph memory export` prints them.",
                ) from None
