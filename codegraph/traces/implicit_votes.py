"""Votes read from the repository: reverts, guarding tests and applied corrections."""

from collections.abc import Iterator, Sequence

from codegraph.graph.schema import split_id
from codegraph.languages.core.conventions import conventions_of
from codegraph.memory.entries import TraceEntry
from codegraph.memory.payloads import StoredAnchor
from codegraph.model.traces import GuardingTest, Vote
from codegraph.traces import pieces
from codegraph.traces.anchors import MAX_RECORDED_FINGERPRINTS, Locator, share_present
from codegraph.traces.commit_store import CommitRow
from codegraph.traces.guarding_tests import find_test
from codegraph.traces.history import History
from codegraph.traces.mining.commit_info import CommitInfo
from codegraph.traces.recorded import ResolvedAnchors

_MIN_SUGGESTION_SHARE = 0.8
_MIN_FINGERPRINTS = 3
_MIN_TEST_SHARE = 0.3


def build_implicit_votes(
    revert: CommitRow | None, tests: Sequence[GuardingTest], *, followed: bool | None = None
) -> list[Vote]:
    """Build a trace's implicit votes.

    Each kind counts once, however many reverts or tests exist.
    """
    found: list[tuple[str, bool, str | None]] = []
    if revert:
        found.append(("revert", False, revert.hash))
    elif tests:
        found.append(("test", True, tests[0].name))
    if followed:
        found.append(("followed", True, None))
    return [
        Vote(kind=kind, voter=None, success=success, evidence=evidence)
        for kind, success, evidence in found
    ]


class CommitEvidence:
    """Finds what the history and the current code show about how a decision turned out."""

    def __init__(self, history: History, locator: Locator) -> None:
        self._history, self._locator = history, locator
        self._commits_by_path: dict[str, list[tuple[str, set[int]]]] = {}

    def guarding_tests(self, info: CommitInfo) -> Iterator[GuardingTest]:
        """Yield the tests that the commit added and that still exist."""
        for origin, name, body in info.tests:
            for path in self._locator.lineage(origin, forwards=True):
                found = find_test(self._locator.lines(path), name, body, conventions_of(path))
                # In another file, the name alone may be a namesake's.
                if found and (path == origin or not body or found[0] >= _MIN_TEST_SHARE):
                    yield GuardingTest(path=path, name=name, line=found[1])
                    break

    def find_outcome(self, entry: TraceEntry) -> tuple[CommitRow | None, list[GuardingTest]]:
        """Return the revert of a recorded decision's commit, and that commit's new tests."""
        row = self._find_commit(entry)
        if row is None:
            return None, []
        # Tests that already existed when the trace was recorded are no evidence for it.
        is_later = row.hash != entry.payload["head"]
        tests = list(self.guarding_tests(self._history.info(row))) if is_later else []
        return self._history.find_revert_of(row), tests

    def _find_commit(self, entry: TraceEntry) -> CommitRow | None:
        """Find the commit of the recorded code: the one just made, or the next."""
        history, recorded_head = self._history, entry.payload["head"]
        for anchor in entry.payload["anchors"] if recorded_head else ():
            for commit, introduced in self._commits_in(split_id(anchor["id"])[0]):
                is_next = not anchor["committed"] and self._came_after(commit, entry)
                if (is_next or (commit == recorded_head and anchor["committed"])) and _overlaps(
                    anchor, introduced
                ):
                    return history.row(commit)
        return None

    def _came_after(self, commit: str, entry: TraceEntry) -> bool:
        history, recorded_head = self._history, entry.payload["head"]
        if recorded_head in history.order:
            return history.order[commit] < history.order[recorded_head]
        return history.commit_timestamp(commit) >= entry.created[:19]

    def _commits_in(self, path: str) -> list[tuple[str, set[int]]]:
        """Return the file's commits, oldest first, with the fingerprints that each introduced."""
        if path not in self._commits_by_path:
            order = self._history.order
            found = [
                (commit, {each for piece in pieces.unpack(data) for each in piece.inner})
                for commit, data in self._history.tables.edits_in(path)
                if commit in order
            ]
            self._commits_by_path[path] = sorted(found, key=lambda each: -order[each[0]])
        return self._commits_by_path[path]

    def was_followed(self, entry: TraceEntry, anchored: ResolvedAnchors) -> bool | None:
        """Return whether the code that a correction was about then changed, or None if unknown."""
        request = entry.payload.get("asked")
        paths = {split_id(node)[0] for _, node in anchored if node}
        if not request or not request["was"] or not paths:
            return None
        occurrences = [self._locator.file_fingerprints(path).occurrences for path in paths]
        wanted = (
            request["was"]
            + request["seams"]
            + request["around"]
            + request["suggested"]
            + request["beside"]
        )
        present = {each for each in wanted if any(each in lines for lines in occurrences)}
        if (
            request["suggested"]
            and share_present(request["suggested"], present) >= _MIN_SUGGESTION_SHARE
        ):
            return True
        has_insertion = (
            share_present(request["seams"], present)
            < share_present(request["around"], present)
            == 1
        )
        if share_present(request["was"], present) == 1 and not has_insertion:
            return None if request["answer"] == "done" else False  # It may be done elsewhere.
        if request["answer"] == "declined":
            return None
        # Missing lines prove nothing if their branch was never merged.
        was_merged = (
            request["commit"] == self._history.head
            or request["commit"] in self._history.order
            or (request["beside"] and share_present(request["beside"], present) >= 0.5)
        )
        return True if was_merged or request["answer"] == "done" else None


def _overlaps(anchor: StoredAnchor, introduced: set[int]) -> bool:
    """Return whether the recorded code has a good part of what a commit added to its file."""
    recorded = anchor["prints"]
    if len(recorded) == MAX_RECORDED_FINGERPRINTS:  # Only the smallest hashes were stored.
        introduced = {each for each in introduced if each <= recorded[-1]}
    return len(introduced.intersection(recorded)) >= max(_MIN_FINGERPRINTS, len(introduced) / 3)
