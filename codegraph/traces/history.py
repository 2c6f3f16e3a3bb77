"""The mined history of one commit: the order of its commits, their reverts and their moves."""

from collections.abc import Callable, Collection, Iterable, Iterator
from functools import cached_property
from itertools import chain
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.text import digest
from codegraph.git.repository import Repository
from codegraph.index.indexer import Indexer
from codegraph.memory.entries import timestamp
from codegraph.traces.commit_store import CommitRow, HistoryTables

# Each is imported where a commit is unpacked, which a check of a file without fixes never does.
if TYPE_CHECKING:
    from codegraph.traces.mining.commit_info import ClosingMerge, CommitInfo
    from codegraph.traces.pieces import Piece

MAX_COMMITS = 50_000
MAX_LINEAGE = 60
_MAX_COMMITS_TO_EXTEND = 100
_MAX_INVERSES = 4
_MAX_ANCESTRY_QUERIES = 4
_MIN_CACHED_ORDER = 2000  # Git lists a shorter history about as fast as the cache reads it.


class MiningLimit(NamedTuple):
    """How much mining a caller waits for. By default it waits for all.

    More than `max_commits` new commits are left to a background process, which `is_background`.
    """

    seconds: float | None = None
    max_commits: int | None = None
    is_background: bool = False


class History:
    """The commits that `head` reaches, and what was mined from them.

    `head` is None before the first commit. `gaps` are notes for the user on what could not be read.
    """

    def __init__(self, repository: Repository, indexer: Indexer, head: str | None) -> None:
        self.head = head
        self.gaps: list[str] = []
        self.tables = HistoryTables(indexer.store)
        self.repository, self._indexer = repository, indexer
        self.boundary = repository.shallow_boundary()
        self._ancestry: dict[tuple[str, str], bool] = {}
        self._infos: dict[str, CommitInfo] = {}
        self._edits: dict[str, dict[str, list[Piece]]] = {}
        self._moves: dict[tuple[str, bool], list[tuple[str, bytes]]] = {}
        self._moved_code: dict[bytes, frozenset[int]] = {}

    def catch_up(self, limit: MiningLimit) -> None:
        """Mine the new commits, newest first. Finished batches are kept even if time runs out."""
        self.gaps = []
        if self.boundary:
            self.gaps.append(
                "this clone is shallow, so older fixes are unknown (git fetch --unshallow)"
            )
        boundary = digest(*sorted(self.boundary)) if self.boundary else ""
        tips = self.tables.tips(boundary)
        if self.head is None or self.head in tips:
            return
        from codegraph.traces.backlog import Backlog

        if gap := Backlog(self, self._indexer, limit).mine(self.head, boundary, tips):
            self.gaps.append(gap)

    def may_be_undone_in(self, path: str) -> bool:
        """Return whether a fix or a possible revert edited a file, or one that it came from."""
        return self.tables.has_guarded_edit(list(self.lineage(path, forwards=False)))

    def rev_list(self, *options: str, beyond: Iterable[str] = ()) -> list[str]:
        """List the commits that the head reaches and that those in `beyond` do not."""
        wanted = "".join((f"{self.head}\n", *(f"^{tip}\n" for tip in beyond)))
        arguments = ("rev-list", *options, "--ignore-missing", "--stdin")
        return self.repository.git(*arguments, stdin=wanted.encode()).splitlines()

    @cached_property
    def order(self) -> dict[str, int]:
        """Map each reachable commit, merges aside, to its position, with 0 for the newest."""
        if self.head is None:
            return {}
        listed = self._stored_order(self.head)
        if listed is None:
            listed = self._extend_stored_order() or [
                each
                for each in self.rev_list("--no-merges", f"--max-count={MAX_COMMITS}")
                if each not in self.boundary
            ]
            if len(listed) >= _MIN_CACHED_ORDER:
                self.tables.add_order(self._order_key(self.head), listed)
        return dict(zip(listed, range(len(listed)), strict=True))

    def _order_key(self, tip: str) -> str:
        return digest(tip, *sorted(self.boundary))

    def _stored_order(self, tip: str) -> list[str] | None:
        return self.tables.order(self._order_key(tip))

    def _extend_stored_order(self) -> list[str] | None:
        """List the commits from the order of an ancestor, if only plain commits came since."""
        if not self.tables.has_orders():
            return None
        newer = []
        for line in self.rev_list("--parents", f"--max-count={_MAX_COMMITS_TO_EXTEND}"):
            commit, *parents = line.split()
            if len(parents) != 1:
                break
            newer.append(commit)
            if older := self._stored_order(parents[0]):
                return [*newer, *older][:MAX_COMMITS]
        return None

    def reaches(self, commit: str) -> bool:
        # A hook asks about a commit or two, and listing a long history would be most of its run.
        if self.head and "order" not in vars(self) and len(self._ancestry) < _MAX_ANCESTRY_QUERIES:
            return commit not in self.boundary and self.is_ancestor(commit, self.head)
        return commit in self.order

    def closing_merges_of(self, commit: str) -> "Iterator[ClosingMerge]":
        """Yield the reachable merges that brought the commit in and close an issue."""
        for merge, packed in self.tables.closing_merges_of(commit):
            may_ask_git = len(self._ancestry) < _MAX_ANCESTRY_QUERIES
            if self.is_ancestor(merge, self.head or "") if may_ask_git else merge in self._merges:
                from codegraph.traces.mining.commit_info import ClosingMerge

                yield ClosingMerge.unpack(packed)

    @cached_property
    def _merges(self) -> set[str]:
        return set(self.rev_list("--merges", f"--max-count={2 * MAX_COMMITS}"))

    def is_ancestor(self, older: str, newer: str) -> bool:
        """Return whether `older` is `newer` or one of its ancestors."""
        if (older, newer) not in self._ancestry:
            self._ancestry[older, newer] = self.repository.is_ancestor(older, newer)
        return self._ancestry[older, newer]

    def row(self, commit: str) -> CommitRow:
        return self.tables.commits_with_prefix(commit)[0]

    def commit_timestamp(self, commit: str) -> str:
        """Return the commit's time as a timestamp."""
        return timestamp(self.row(commit).time)

    def info(self, row: CommitRow) -> "CommitInfo":
        if row.hash not in self._infos:
            from codegraph.traces.mining.commit_info import CommitInfo

            self._infos[row.hash] = CommitInfo.unpack(row.packed_info or b"")
        return self._infos[row.hash]

    def edits(self, commit: str) -> "dict[str, list[Piece]]":
        """Return the commit's pieces, by path."""
        if commit not in self._edits:
            from codegraph.traces import pieces

            found = self.tables.edits_of(commit)
            self._edits[commit] = {path: pieces.unpack(data) for path, data in found}
        return self._edits[commit]

    def fingerprints(self, commit: str) -> set[int]:
        """Return the fingerprints of the commit's lines, without context that a rebase changes."""
        every = [piece for each in self.edits(commit).values() for piece in each]
        own = {each for piece in every for each in piece.inner}
        return own or {each for piece in every for each in piece.removed}

    def find_revert_of(self, row: CommitRow) -> CommitRow | None:
        """Return the commit that reverts all of this one, unless that was reverted in turn."""
        named = self.tables.reverts_naming(row.hash)
        for later in (*named, *self._inverses(row)):
            is_revert = (
                later.packed_info
                and self.reaches(later.hash)
                and self._is_revert(row, later, named)
            )
            if is_revert and not self.is_partial(row, later) and not self.find_revert_of(later):
                return later
        return None

    def is_partial(self, earlier: CommitRow, revert: CommitRow) -> bool:
        """Return whether a revert leaves some of the commit that it names."""
        if revert.patch is not None and revert.patch == earlier.inverse:
            return False
        from codegraph.traces.partial_reverts import leaves_a_part

        before, after = (chain(*self.edits(row.hash).values()) for row in (earlier, revert))
        return leaves_a_part(before, after, says_so=self.info(revert).says_partial)

    def find_reverted_by(self, row: CommitRow) -> CommitRow | None:
        """Return the commit that this one reverts, by its message or by its content."""
        named = self.tables.commits_with_prefix(row.reverts) if row.reverts else []
        for earlier in (*named, *self._inverses(row)):
            if (
                earlier.packed_info
                and self.reaches(earlier.hash)
                and self._is_revert(earlier, row, named)
            ):
                return earlier
        return None

    def _inverses(self, row: CommitRow) -> list[CommitRow]:
        """Return the commits whose patch is the exact opposite of this one's.

        Code that is toggled again and again, such as a flag, does not count as reverted.
        """
        found = self.tables.with_patch(row.inverse)
        if len(found) > _MAX_INVERSES:
            found = [each for each in found if self.reaches(each.hash)]
        return found if len(found) <= _MAX_INVERSES else []

    def _is_revert(
        self, earlier: CommitRow, later: CommitRow, named: Collection[CommitRow]
    ) -> bool:
        """Return whether `later` counts as a revert of `earlier`."""
        if earlier in named or later in named:
            return earlier != later
        # A fix that was removed with no explanation was more likely lost than rejected.
        if earlier.is_fix and not (
            later.is_fix or later.reverts is not None or self.info(later).justification
        ):
            return False
        same_file = self.edits(earlier.hash).keys() & self.edits(later.hash).keys()
        return bool(same_file) and earlier != later and self.is_ancestor(earlier.hash, later.hash)

    def lineage(
        self,
        node: str,
        *,
        forwards: bool,
        also: Callable[[str], Iterable[str]] = lambda _: (),
        is_wanted: Callable[[frozenset[int]], bool] | None = None,
    ) -> Iterator[str]:
        """Yield a file or symbol, then where its code moved to or came from, nearest first.

        A rename is always followed. A move of a part of a file is followed if `is_wanted` accepts
        the fingerprints of that part.
        """
        found = {node}
        waiting = [node]
        for each in waiting:
            yield each
            moved = (
                other
                for other, code in self._packed_moves(each, forwards=forwards)
                if other not in found
                and (not code or is_wanted is None or is_wanted(self._unpack_moved(code)))
            )
            for other in chain(moved, also(each)):
                if other not in found and len(found) < MAX_LINEAGE:
                    found.add(other)
                    waiting.append(other)

    def moves_into(self, path: str) -> Iterator[tuple[str, frozenset[int]]]:
        """Yield each file that a part of this one came from, with that part's fingerprints."""
        for source, code in self._packed_moves(path, forwards=False):
            if code:
                yield source, self._unpack_moved(code)

    def _packed_moves(self, node: str, *, forwards: bool) -> list[tuple[str, bytes]]:
        if (node, forwards) not in self._moves:
            self._moves[node, forwards] = self.tables.moved_code(node, forwards=forwards)
        return self._moves[node, forwards]

    def _unpack_moved(self, code: bytes) -> frozenset[int]:
        if code not in self._moved_code:
            self._moved_code[code] = frozenset(memoryview(code).cast("I"))
        return self._moved_code[code]
