"""Ranks the traces on some code, and does only as much work as the ones that are taken need.

Finding a commit's code is the costly part. So each commit first gets the highest rank that it could
have, from its stored words alone, and is looked for only when no other trace can come before it.
"""

import math
from bisect import insort
from collections.abc import Callable, Collection, Iterable, Iterator, Sequence
from functools import partial
from itertools import islice
from operator import attrgetter
from typing import TYPE_CHECKING, NamedTuple

from codegraph.graph.schema import split_id
from codegraph.model.traces import Anchor, Trace, Vote
from codegraph.settings import TEAM
from codegraph.traces.commit_places import WrittenPiece
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.matching import PieceMatch
from codegraph.traces.mining.commit_info import CommitInfo
from codegraph.traces.reason_at import info_at
from codegraph.traces.recorded import origin_of
from codegraph.traces.votes import confidence

if TYPE_CHECKING:
    from codegraph.traces.lookup import Traces

_REASON_WEIGHTS = {
    "message": 2,
    "issue": 2,
    "changelog": 1.8,
    "comment": 1.8,
    "test": 1.4,
    None: 1,
}
_RECORDED_WEIGHT, _REVIEW_WEIGHT = 6.0, 2.0
_ANTI_PATTERN_FACTOR = 3
_TEST_VOTE = Vote(kind="test", voter=None, success=True, evidence=None)
_MAX_COMMITS_TO_COUNT = 20


class Question(NamedTuple):
    """The code whose traces are wanted. Those that explain `line` lead.

    `mined` filters the commits before the search for their code, and None leaves all out. Of a
    node's recorded traces that nobody voted on, only the newest `limit` are read. With `within`, a
    trace counts only if it is on one of these lines.
    """

    nodes: Collection[str]
    line: int | None = None
    mined: Callable[[CommitRow], bool] | None = bool
    limit: int | None = None
    within: range | None = None


class _Rank(NamedTuple):
    """The sort key of a trace. The greatest is the most relevant.

    `explains_line` scores how well it explains the line asked about, and is 0 if it does not.
    """

    explains_line: float
    weight: float
    created: str = "~"  # Later than any time.
    id: str = ""


class _Ranked(NamedTuple):
    rank: _Rank
    trace: Trace
    duplicate_key: str
    source: CommitRow | None = None  # The commit on whose lines a mined trace is shown.


class _Pending(NamedTuple):
    """A commit whose rank is at most `rank`. `refine` does the next part of the work on it."""

    rank: _Rank
    refine: "Callable[[], _Pending | _Ranked | None]"


class Ranking:
    """The traces on some code, most relevant first. Each can be taken once.

    A mined trace has only the anchors that were found on the way, which are those on this code.
    A trace that `accepts` turns down is neither given nor counted.
    """

    def __init__(
        self,
        traces: "Traces",
        question: Question,
        accepts: Callable[[Trace], bool] = lambda _: True,
    ) -> None:
        self._accepts = accepts
        self._traces, self._question, self._nodes = traces, question, set(question.nodes)
        self._history, self._places = traces.history, traces.locator.commits
        self._seen: set[str] = set()
        self._sources: dict[str, CommitRow] = {}
        paths = dict.fromkeys(split_id(node)[0] for node in question.nodes if question.mined)
        self._candidates: list[CommitRow] = []
        commits = [each for path in paths for each in self._commits_on(path)]
        self._queue: list[_Pending | _Ranked] = [*self._recorded(), *commits]
        self._queue.sort(key=attrgetter("rank"))

    def __iter__(self) -> Iterator[Trace]:
        return self._while(lambda rank: True)

    def with_first_commits(self, count: int | None) -> Iterator[Trace]:
        """Yield all recorded traces, and no more than `count` mined ones."""
        mined = 0
        for trace in self:
            yield trace
            mined += trace.is_mined
            if mined == count:
                ranked = (each for each in self._queue if isinstance(each, _Ranked))
                self._queue = [each for each in ranked if not each.trace.is_mined]

    def on_line(self) -> Iterator[Trace]:
        """Yield the traces that are on the very line that was asked about."""
        return self._while(lambda rank: rank.explains_line > 0)

    def count_rest(self) -> int | None:
        """Count the traces that are left. Return None if there are some, but too slow to count."""
        # Whether there is a count must not tell of hidden commits.
        visible = filter(self._traces.shown.can_see, self._candidates)
        if not any(islice(visible, _MAX_COMMITS_TO_COUNT, None)):
            return sum(1 for _ in self)
        has_one = any(
            isinstance(each, _Ranked) and self._is_new(each) for each in self._queue
        ) or next(iter(self), None)
        return None if has_one else 0

    def with_all_anchors(self, trace: Trace) -> Trace:
        """Add the anchors that a trace of this ranking has elsewhere, after those on this code."""
        row = self._sources.get(trace.id)
        anchors = self._traces.builder.all_anchors(row) if row else trace.anchors
        return trace._replace(anchors=tuple(sorted(anchors, key=lambda a: a.id not in self._nodes)))

    def _while(self, is_wanted: Callable[[_Rank], bool]) -> Iterator[Trace]:
        while self._queue and is_wanted(self._queue[-1].rank):
            best = self._queue.pop()
            if isinstance(best, _Pending):
                if refined := best.refine():
                    insort(self._queue, refined, key=attrgetter("rank"))
            elif self._is_new(best):
                self._seen.add(best.duplicate_key)
                if best.source:
                    self._sources[best.trace.id] = best.source
                yield best.trace

    def _is_new(self, ranked: _Ranked) -> bool:
        return ranked.duplicate_key not in self._seen and self._accepts(ranked.trace)

    def _is_within(self, lines: Iterable[int | None]) -> bool:
        """Return whether any of the lines is among those asked about. None is a whole file."""
        within = self._question.within
        return within is None or any(line is None or line in within for line in lines)

    def _commits_on(self, path: str) -> Iterator[_Pending]:
        """Yield each commit that may be on the wanted code in a file, at its highest rank."""
        locator, (_, line, _, _, within) = self._traces.locator, self._question
        if not self._places.is_mined(path):
            return
        symbols = {name for each, name in map(split_id, self._nodes) if each == path}
        numbers = locator.lines_of(path, symbols)
        candidates = self._places.commits_on(path, numbers & {*within} if within else numbers)
        on_line = self._places.fingerprints_on(path, line) if line else set()
        reached = [commit for commit in candidates if commit in self._history.order]
        rows = self._history.tables.with_traces_among(reached)
        in_reverts = self._history.tables.near_reverts(reached)
        voted = self._traces.votes.on_commits
        self._candidates += rows
        for row in rows:
            pieces, info = candidates[row.hash], self._history.info(row)
            # A revert or a vote can move a trace anywhere, or show another commit's in its place.
            is_unbounded = row.hash in in_reverts or (
                voted and any(each in voted for each in self._traces.shown.vote_subjects(row))
            )
            weight = math.inf if is_unbounded else self._highest_weight(row, info) * _focus(info)
            may_explain = on_line and any(
                not on_line.isdisjoint((*piece.introduced, *piece.shapes)) for piece, _ in pieces
            )
            rank = _Rank(math.inf if may_explain else 0, round(weight, 3))
            yield _Pending(rank, partial(self._locate, row, path, pieces, weight))

    def _highest_weight(self, row: CommitRow, info: CommitInfo) -> float:
        """Return the most that a commit can weigh, if it has no part in a revert and no vote."""
        sources = [info.reason_from, *(source for _, source, _ in info.local_reasons)]
        if not self._traces.memory.is_blank:
            sources.append("issue")
        reason = max(map(_REASON_WEIGHTS.__getitem__, sources)) + bool(info.constraints)
        votes = [_TEST_VOTE] if info.tests else []
        return reason * ((1 + row.is_fix) * _confidence_factor(confidence(votes)))

    def _locate(
        self, commit: CommitRow, path: str, pieces: Sequence[WrittenPiece], highest: float
    ) -> _Pending | None:
        """Find a commit's code, and lower its rank by how much of that is gone."""
        row, accepts = self._traces.shown.shown_commit(commit), self._question.mined
        if not (row and accepts and accepts(row)):
            return None
        found = (self._places.match_on(*each, path, self._nodes) for each in pieces)
        if not (matches := [each for each in found if each and self._is_within(each.lines)]):
            return None
        is_on_line = any(self._question.line in match.lines for match in matches)
        # The margin covers the rounding of products that are taken in another order.
        weight = round(highest * max(match.share for match in matches) + 1e-9, 3)
        rank = _Rank(math.inf if is_on_line else 0, weight)
        return _Pending(rank, partial(self._rank_commit, row, matches))

    def _rank_commit(self, row: CommitRow, matches: Sequence[PieceMatch]) -> _Ranked:
        (trace, source), info = self._trace_at(row, matches), self._history.info(row)
        weight = _REASON_WEIGHTS[trace.reason_from] + bool(info.constraints)
        weight *= (
            _ANTI_PATTERN_FACTOR
            if trace.status == "anti-pattern"
            else (1 + row.is_fix) * _confidence_factor(trace.confidence)
        )
        surviving, focus = max(match.share for match in matches), _focus(info)
        on_line = max(match.lines[self._question.line or 0] * match.share**2 for match in matches)
        explains = on_line and (1 + math.log(1 + on_line)) * weight * focus
        recency = f"{trace.created} {10**9 - self._history.order[row.hash]}"
        rank = _Rank(explains, round(weight * focus * surviving, 3), recency, trace.id)
        # A change that was cherry-picked onto a merged branch is in the history twice.
        return _Ranked(rank, trace, f"{row.patch} {info.intent}" if row.patch else trace.id, source)

    def _trace_at(self, row: CommitRow, matches: Sequence[PieceMatch]) -> tuple[Trace, CommitRow]:
        """Build a commit's trace for the place that it matches, or for the line if it is there.

        Also return the commit whose lines show it.
        """
        history, builder, line = self._history, self._traces.builder, self._question.line
        shown, info, partial_revert = row, None, None
        # A partial revert's lines show the commit that it names as one to avoid. No others do.
        reverted = history.find_reverted_by(row) if row.reverts else None
        if (
            reverted
            and history.is_partial(reverted, row)
            and self._traces.shown.is_shown(reverted)
            and not history.find_revert_of(row)
        ):
            shown, partial_revert = reverted, row
        elif history.info(row).local_reasons:
            path, numbers = matches[0].path, {n for match in matches for n in match.lines}
            text = self._traces.locator.file_fingerprints(path)
            info = info_at(
                history, row, path, text.on_lines({line} if line in numbers else numbers)
            )

        sources = []

        def anchors_here(source: CommitRow) -> tuple[Anchor, ...]:
            sources.append(source)
            return builder.anchors_of(matches)

        trace = builder.from_commit(shown, anchors_here, info=info, partial_revert=partial_revert)
        return trace, sources[0]

    def _recorded(self) -> Iterator[_Ranked]:
        """Yield each recorded trace on the wanted nodes."""
        traces, (_, line, _, limit, _) = self._traces, self._question
        recorded, wanted = traces.recorded, self._nodes
        candidates = recorded.candidates_for(wanted, limit, traces.votes.voted_traces_on)
        traces.votes.prefetch(entry.id for entry in candidates)
        for entry in candidates:
            anchored = [(a, n) for a, n in recorded.resolve_anchors(entry) if n and n in wanted]
            if not anchored:
                continue
            trace = traces.from_entry(entry)
            if not self._is_within(each.line for each in trace.anchors if each.id in wanted):
                continue
            is_review = trace.source.kind == "review"
            weight = _RECORDED_WEIGHT
            if is_review:
                weight = _REVIEW_WEIGHT * (1 + bool(trace.justification))
            is_avoided = trace.status == "anti-pattern"
            weight *= 1.5 if is_avoided else _confidence_factor(trace.confidence)
            explains = any(a["line"] and traces.locator.line_of(a, n) == line for a, n in anchored)
            on_line = (weight if is_review else math.inf) if explains else 0
            # An agent and the team may both have imported one thread or record.
            rank = _Rank(on_line, weight + (entry.owner == TEAM) / 1000, entry.created, entry.id)
            yield _Ranked(rank, trace, origin_of(entry))


def _focus(info: CommitInfo) -> float:
    """Weigh a commit's size. A small change is about this code, and a large one passes through."""
    return 1 / math.log2(4 + info.size)


def _confidence_factor(value: float) -> float:
    return 0.5 + value
