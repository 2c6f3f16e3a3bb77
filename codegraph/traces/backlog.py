"""Mines the commits that the index lacks, as far as the caller has time for."""

import time
from collections.abc import Iterable, Iterator
from contextlib import closing, contextmanager, nullcontext
from pathlib import Path

from codegraph.base.sqlite import try_lock
from codegraph.base.text import digest, format_count
from codegraph.index.indexer import Indexer
from codegraph.model import MINING_STAGE
from codegraph.traces.history import MAX_COMMITS, History, MiningLimit

_BATCH, _WORKER_BATCH = 50, 150
_SECONDS_BETWEEN_UPDATES = 0.3
_PARTIAL_CLONE_GAP = (
    "some commits were not read, since this clone lacks their files (clone without --filter)"
)
# It has no count, since an agent is told each wording anew.
_BACKGROUND_GAP = "older commits are not read yet: history is catching up in the background"


def mining_lock(index_file: Path) -> Path:
    """Return the lock that is held while someone waits for a long history to be mined."""
    return index_file.with_name(f"{index_file.name}.mining")


class Backlog:
    """The commits that a history reaches beyond the tips whose whole history is mined."""

    def __init__(self, history: History, indexer: Indexer, limit: MiningLimit) -> None:
        self._history, self._indexer, self._limit = history, indexer, limit
        self._repository, self._tables = history.repository, history.tables
        self._deadline = time.monotonic() + limit.seconds if limit.seconds else None

    def mine(self, head: str, boundary: str, tips: list[str]) -> str | None:
        """Mine the commits, newest first, and return a note for the user if some are left."""
        tables, is_timed = self._tables, self._deadline is not None
        # Retry what a partial clone lacked once it has fetched more, but never in a hook.
        packs, partial_key = self._repository.promisor_packs(), f"{boundary} lacking"
        packs_key = f"{partial_key} {digest(*packs)}"
        tried = tables.tips(partial_key if is_timed else packs_key) if packs else []
        left = 0 if head in tried else self._mine_beyond(head, [*tips, *tried])
        if left is None:
            return _BACKGROUND_GAP
        if left and self._is_late():
            return f"{format_count(left, 'commit')} not read yet: `codegraph index` catches up"
        if not (left or tried):
            tables.add_tip(head, boundary, replacing=partial_key)
            return None
        if packs and head not in tried:
            tables.add_tip(head, partial_key)
            if not is_timed:
                tables.add_tip(head, packs_key)
        return _PARTIAL_CLONE_GAP

    def _is_late(self) -> bool:
        return self._deadline is not None and time.monotonic() > self._deadline

    def _list(self, tips: Iterable[str], count: int) -> tuple[list[str], list[str]]:
        """Return the plain commits and the merges among the newest `count` beyond the tips."""
        history = self._history
        lines = history.rev_list("--parents", f"--max-count={count}", beyond=tips)
        listed = [each for each in map(str.split, lines) if each[0] not in history.boundary]
        plain = [commit for commit, *parents in listed if len(parents) < 2][:MAX_COMMITS]
        return plain, [commit for commit, *parents in listed if len(parents) >= 2]

    def _mine_beyond(self, head: str, tips: list[str]) -> int | None:
        """Mine the commits beyond the tips, and return how many are left unread.

        Return None if they were left to a background process.
        """
        most = self._limit.max_commits
        count = most + 1 if most else 2 * MAX_COMMITS
        new, merges = self._list(tips, count)
        if most and len(new) + len(merges) > most:
            if self._hand_over(head):
                # The newest may have been made since that process started.
                self._mine(self._tables.unmined(new[:_BATCH]), in_workers=False)
                return None
            new, merges = self._list(tips, 2 * MAX_COMMITS)
        # With a deadline there is no time to wait for another miner, or to start workers.
        is_large = len(new) > _BATCH and self._deadline is None
        takes_turns = is_large and not self._limit.is_background
        with self._turn_to_mine(new) if takes_turns else nullcontext():
            left = self._mine(self._tables.unmined(new), in_workers=is_large)
            left += self._read_merges(merges)
        if is_large:
            _ = self._history.order  # This stores it, so that the first question need not.
        return left

    def _hand_over(self, head: str) -> bool:
        from codegraph.traces.background_mining import ensure_running

        file = self._indexer.store.file
        return file is not None and ensure_running(self._repository, file, head)

    @contextmanager
    def _turn_to_mine(self, hashes: list[str]) -> Iterator[None]:
        """Hold the mining lock. While another process has it, show that one's progress."""
        store, has_waited = self._indexer.store, False
        while True:
            with try_lock(store.file and mining_lock(store.file), _SECONDS_BETWEEN_UPDATES) as held:
                with store.reading():  # Only a new transaction sees what the other has stored.
                    done = len(hashes) - len(self._tables.unmined(hashes))
                if held:
                    if has_waited:
                        self._indexer.progress(MINING_STAGE, len(hashes), len(hashes))
                    yield
                    return
            has_waited = True
            self._indexer.progress(MINING_STAGE, done, len(hashes))

    def _read_merges(self, merges: list[str]) -> int:
        """Store the issues that these merges close, and return how many merges are left."""
        if not merges:
            return 0
        from codegraph.traces.mining.merges import find_closing_merges

        known, rows, left = self._tables.closing_merges(), [], 0
        unread = [each for each in merges if each not in known]
        for found in find_closing_merges(self._repository, unread):
            rows += found
            if self._is_late():
                left = len(unread)
                break
        self._tables.add_closing_merges(rows)
        return left

    def _mine(self, hashes: list[str], *, in_workers: bool) -> int:
        """Mine and store these commits in batches, and return how many are left unread."""
        if not hashes:
            return 0
        from codegraph.traces.mining.commits import mine

        if in_workers:
            from codegraph.index.workers import in_parallel

            batches = in_parallel(mine, hashes, _WORKER_BATCH, self._repository)
        else:
            starts = range(0, len(hashes), _BATCH)
            batches = (mine(self._repository, hashes[at : at + _BATCH]) for at in starts)
        done = 0
        with closing(batches):
            for batch in batches:
                self._tables.add(batch)
                done += len(batch)
                self._indexer.progress(MINING_STAGE, done, len(hashes))
                if self._is_late():
                    break
        self._indexer.progress(MINING_STAGE, len(hashes), len(hashes))
        return len(hashes) - done
