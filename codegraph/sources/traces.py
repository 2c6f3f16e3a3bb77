"""The traces that one reader sees on one snapshot: mined and recorded alike."""

import math
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from codegraph.git.repository import Repository
from codegraph.index.history import CommitRow
from codegraph.index.ids import split_id
from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory
from codegraph.memory.judgements import Judgements, carries
from codegraph.model import Anchor, Constraint, Finding, GuardingTest, Source, Trace
from codegraph.sources.anchors import Locator
from codegraph.sources.history import History
from codegraph.sources.story import Story

_CONFIDENCE = 0.5
_WORTH_OF_REASON = {"message": 2.0, "changelog": 1.8, "comment": 1.8, "test": 1.4, None: 1.0}
_WORTH_OF_RECORDED = 6.0


class _Ranked(NamedTuple):
    """Ordered so that the greatest is the most telling."""

    explains_line: float
    worth: float
    created: str
    id: str


class Traces:
    def __init__(
        self, repository: Repository, history: History, locator: Locator, memory: Memory
    ) -> None:
        self.history, self.locator, self.memory = history, locator, memory
        self._repository = repository
        self._followed: dict[tuple[str, str], str | None] = {}
        self._mined: dict[str, Trace] = {}

    @cached_property
    def judgements(self) -> Judgements:
        return Judgements(self.memory)

    def sees(self, row: CommitRow) -> bool:
        story = self.history.story(row)
        return self.memory.sees_commit(story.author, story.co_authors)

    def is_forgotten(self, row: CommitRow) -> bool:
        history = self.history
        for entry in self.judgements.suppressions:
            judged = entry.payload["trace"]
            if judged == history.story(row).trace:
                return True
            if carries(entry, history.prints(row.hash)) and not any(
                history.reaches(other.hash) for other in history.tables.with_trace(judged)
            ):
                return True
        return False

    def is_dismissed(self, finding: Finding) -> bool:
        def follows(entry: Entry) -> bool:
            said = entry.payload
            if not finding.commit or (said["kind"], said["place"]) != (finding.kind, finding.path):
                return False
            is_alike = carries(entry, self.history.prints(finding.commit))
            return is_alike and not self.history.reaches(said["commit"])

        dismissals = self.judgements.dismissals
        return any(each.payload["finding"] == finding.id or follows(each) for each in dismissals)

    def _is_shown(self, row: CommitRow) -> bool:
        return row.hash in self.history.order and self.sees(row) and not self.is_forgotten(row)

    def _as_shown(self, row: CommitRow) -> CommitRow | None:
        """A revert's lines stand for what it took back, whose trace then carries its reason."""
        if row.hash not in self.history.order:
            return None
        reverted = None if row.is_fix and row.reverts is None else self.history.takes_back(row)
        if reverted and self.history.takes_back(reverted):
            # It brings a change back, whose own trace is on these lines again.
            if not self.history.story(row).justification:
                return None
        elif reverted and self.history.taken_back_by(reverted) == row:
            if self.is_forgotten(reverted):
                return None
            if self.sees(reverted):
                return reverted
        return row if row.trace and self._is_shown(row) else None

    def on(
        self, nodes: Collection[str], line: int | None = None, *, mined: bool = True
    ) -> list[Trace]:
        """The traces on these nodes, the most telling first, or the one that explains `line`."""
        wanted = set(nodes)
        paths = dict.fromkeys(split_id(node)[0] for node in nodes)
        found: dict[str, tuple[_Ranked, Trace]] = {}
        candidates = [*self._recorded_on(wanted, line)]
        candidates += [
            each for path in paths if mined for each in self._mined_on(path, wanted, line)
        ]
        for rank, trace, same_as in sorted(candidates, key=lambda each: each[0], reverse=True):
            found.setdefault(same_as, (rank, trace))
        return [trace for _, trace in found.values()]

    def _mined_on(
        self, path: str, wanted: set[str], line: int | None
    ) -> Iterator[tuple[_Ranked, Trace, str]]:
        for commit in self.locator.commits_in(path):
            row = self._as_shown(self.history.row(commit))
            spots = [
                spot
                for spot in (self.locator.spots(commit) if row else ())
                if spot.path == path and any(n in wanted for n, _ in self.locator.symbols(spot))
            ]
            if row is None or not spots:
                continue
            trace, story = self.of_commit(row), self.history.story(row)
            left = max(spot.share for spot in spots)
            worth = _WORTH_OF_REASON[story.reason_from] + bool(story.constraints)
            worth *= 3 if trace.status == "anti-pattern" else 2 if row.is_fix else 1
            # A small change is about this very code, and a large one only passes through it.
            focus = 1 / math.log2(4 + story.size)
            on_line = max(spot.lines[line or 0] * spot.share**2 for spot in spots)
            explains = on_line and (1 + math.log(1 + on_line)) * worth * focus
            newness = f"{trace.created} {10**9 - self.history.order[row.hash]}"
            # A change that was picked onto a merged branch stands twice in history.
            same_as = f"{row.patch} {story.intent}" if row.patch else trace.id
            yield (
                _Ranked(explains, round(worth * left * focus, 3), newness, trace.id),
                trace,
                same_as,
            )

    def _recorded_on(
        self, wanted: set[str], line: int | None
    ) -> Iterator[tuple[_Ranked, Trace, str]]:
        for entry in self._recorded:
            kept = entry.payload["anchors"]
            here = [(a, node) for a in kept if (node := self._follow(entry, a)) and node in wanted]
            if here:
                trace = self.of_entry(entry)
                explains = any(a["line"] and self.locator.line_of(a, n) == line for a, n in here)
                rank = _Ranked(
                    math.inf if explains else 0, _WORTH_OF_RECORDED, entry.created, entry.id
                )
                yield rank, trace, entry.id

    @cached_property
    def _recorded(self) -> list[Entry]:
        return self.memory.select(entries.TRACE)

    def _follow(self, entry: Entry, anchor: dict[str, object]) -> str | None:
        key = (entry.id, str(anchor["id"]))
        if key not in self._followed:
            self._followed[key] = self.locator.follow(anchor)
        return self._followed[key]

    def _mined_rows(self) -> list[CommitRow]:
        shown = filter(None, map(self._as_shown, self.history.tables.with_traces()))
        return list({self.history.story(row).trace: row for row in shown}.values())

    def count(self) -> int:
        return len(self._recorded) + len(self._mined_rows())

    def every(self) -> list[Trace]:
        """All recorded traces, and the mined ones whose code is still there."""
        mined = (self.of_commit(row) for row in self._mined_rows())
        return [*map(self.of_entry, self._recorded), *(trace for trace in mined if trace.anchors)]

    def find(self, trace_id: str) -> Entry | CommitRow | None:
        """By its id, or by the hash of its commit."""
        entry = self.memory.get(trace_id)
        if entry:
            return entry if entry.kind == entries.TRACE else None
        tables = self.history.tables
        is_hash = len(trace_id) >= 7 and trace_id.isalnum() and trace_id.isascii()
        rows = tables.commits_starting(trace_id) if is_hash else tables.with_trace(trace_id)
        shown = (row for row in rows if row.story and self._is_shown(row))
        return next((row for row in shown if row.trace or self.history.taken_back_by(row)), None)

    def of_commit(self, row: CommitRow) -> Trace:
        if row.hash in self._mined:
            return self._mined[row.hash]
        story = self.history.story(row)
        # Taking back a revert is no verdict on the revert.
        revert = self.history.taken_back_by(row) if row.reverts is None else None
        constraints = list(story.constraints)
        if revert:
            told = self.history.story(revert) if self.sees(revert) else None
            why = told and (told.justification or (told.intent if revert.reverts is None else None))
            constraints.insert(
                0, ("blocker", f"Reverted in {revert.hash[:7]}{f': {why}' if why else '.'}")
            )
        unexplained = row.reverts is not None and self.history.takes_back(row) is None
        trace = self._mined[row.hash] = Trace(
            id=story.trace,
            intent=story.intent,
            constraints=tuple(Constraint(type=kind, text=text) for kind, text in constraints),
            action=story.action,
            justification=story.justification,
            concepts=tuple(story.concepts),
            source=Source(kind="commit", ref=row.hash),
            agent=self.memory.policy.commit_owner(story.author, story.co_authors),
            status="anti-pattern" if revert or unexplained else "captured",
            confidence=_CONFIDENCE,
            anchors=self._anchors(revert or row),
            created=entries.timestamp(story.time),
            reason_from=story.reason_from,
            is_fix=bool(row.is_fix),
            edge_case=story.edge_case,
            tests=tuple(self.tests_of(story)),
        )
        return trace

    def _anchors(self, row: CommitRow) -> tuple[Anchor, ...]:
        places = (
            place for spot in self.locator.spots(row.hash) for place in self.locator.symbols(spot)
        )
        first_lines = dict(sorted(places, reverse=True))
        return _in_order(first_lines.items())

    def tests_of(self, story: Story) -> Iterator[GuardingTest]:
        """The tests that it added and that are still there."""
        for origin, name in story.tests:
            for path in self.locator.lineage(origin, forwards=True):
                text = self.locator.files.text(path) or ""
                found = (text.find(name + end) for end in "('\"`")
                if (start := next((at for at in found if at >= 0), None)) is not None:
                    yield GuardingTest(path=path, name=name, line=text.count("\n", 0, start) + 1)
                    break

    def of_entry(self, entry: Entry) -> Trace:
        said = entry.payload
        here = [(anchor, self._follow(entry, anchor)) for anchor in said["anchors"]]
        return Trace(
            id=entry.id,
            intent=said["intent"],
            constraints=tuple(
                Constraint(type=c["type"], text=c["text"]) for c in said["constraints"]
            ),
            action=said["action"],
            justification=said["justification"],
            concepts=tuple(said["concepts"]),
            source=Source(kind="recorded", ref=said["head"]),
            agent=entry.owner,
            status="captured",
            confidence=_CONFIDENCE,
            anchors=_in_order({n: self.locator.line_of(a, n) for a, n in here if n}.items()),
            created=entry.created,
            branch=said["branch"],
            unmerged=self._is_unmerged(entry),
            visible_to=entry.audience,
        )

    @cached_property
    def _branch(self) -> str | None:
        return self._repository.branch()

    def _is_unmerged(self, entry: Entry) -> bool:
        """Recorded on another branch, about code that HEAD has neither got nor grown out of."""
        branch, then, head = entry.payload["branch"], entry.payload["head"], self.history.head
        if not branch or not then or not head or branch == self._branch:
            return False
        anchors = entry.payload["anchors"]
        followed = [(anchor, self._follow(entry, anchor)) for anchor in anchors]
        likeness = [
            self.locator.likeness(anchor, node)
            if node and ("::" in node) == ("::" in anchor["id"])
            else 0
            for anchor, node in followed
        ]
        if anchors and min(likeness) == 1:
            return False
        tip = self._repository.find_commit(f"refs/heads/{branch}")
        if tip is None:  # Merged, squashed or abandoned: only the code can tell.
            return min(likeness, default=1) < 0.5 and not self.history.precedes(then, head)
        if all(anchor["committed"] for anchor in anchors):
            return not self.history.precedes(then, head) and not self.history.precedes(tip, head)
        return tip == then or not self.history.precedes(tip, head)


def _in_order(places: Iterable[tuple[str, int | None]]) -> tuple[Anchor, ...]:
    anchors = (Anchor(id=node, path=split_id(node)[0], line=line) for node, line in places)
    return tuple(sorted(anchors, key=lambda anchor: (anchor.path, anchor.line or 0, anchor.id)))
