"""Judges how exactly the edit of one symbol takes back a commit's part of that symbol."""

from collections import Counter
from collections.abc import Callable
from typing import NamedTuple

from codegraph.checks.edited_code import (
    MIN_SHARE_RESTORED,
    MIN_SHARE_UNDONE,
    CommitFingerprints,
    Difference,
    share_among,
)
from codegraph.traces.fingerprints import TextFingerprints

_MIN_PART_SIZE = 5  # Fingerprints that make one part of a commit count by itself.


class SymbolEdit(NamedTuple):
    """What the change does to one symbol. `elsewhere` gives what it adds to other files."""

    old: TextFingerprints
    new: TextFingerprints
    survives: bool
    in_file: Difference
    elsewhere: Callable[[], set[int]]

    def fit(self, own: CommitFingerprints, whole: CommitFingerprints, *, is_whole: bool) -> float:
        """Return how exactly this takes back a commit's `own` part of the symbol, or 0.

        `is_whole` says that the rest of the commit leaves the file too.
        """
        here = Difference.between(self.old, self.new)
        # Lines that the commit only reordered are in two pieces, and cancel out.
        brought, dropped = own.brought & whole.brought, own.dropped & whole.dropped
        present = brought & self.old.occurrences.keys()
        lost = len(self._not_moved(present & here.removed.keys()))
        share = lost / len(present) if present else share_among(brought, self.in_file.removed)
        # One part of a larger commit counts if it is a whole thought, in a symbol that stays.
        is_enough = is_whole or (self.survives and len(present) >= _MIN_PART_SIZE)
        if share < MIN_SHARE_UNDONE or not is_enough:
            return 0
        back = share_among(dropped, here.added + self.in_file.added)
        # A guard that is put another way leaves its place as it was, but its tokens stay.
        growth = min(lost - len(dropped), len(whole.brought) - len(whole.dropped))
        restores = (
            back >= MIN_SHARE_RESTORED
            and removed_tokens(self.old, self.new).total() >= MIN_SHARE_RESTORED * growth
        )
        # Where little of the commit was left, this is a redesign.
        was_intact = is_whole or 2 * len(present) > len(brought)
        return share + back if restores or (was_intact and self._deletes(lost, here)) else 0

    def _not_moved(self, gone: set[int]) -> set[int]:
        """Return the fingerprints that are really lost, and did not move into a helper."""
        if self.survives and not _calls_something_new(self.old, self.new):
            return gone
        return (gone & self.in_file.removed.keys()) - self.elsewhere()

    def _deletes(self, lost: int, here: Difference) -> bool:
        """Return whether nothing replaces what is lost, and little else leaves the file."""
        if self.in_file.removed.total() > 2 * lost + 16:
            return False
        return (self.survives and not here.added) or _only_deletes(self.old, self.new, lost)


def removed_tokens(old: TextFingerprints, new: TextFingerprints) -> Counter[str]:
    return Counter(old.tokens) - Counter(new.tokens)


def _is_name(token: str, text: TextFingerprints) -> bool:
    return token.isidentifier() and token not in text.keywords


def _calls_something_new(old: TextFingerprints, new: TextFingerprints) -> bool:
    """Return whether a new name appears once, as a helper's does and a variable's does not."""
    known = set(old.tokens)
    return any(
        n == 1 and t not in known and _is_name(t, new) for t, n in Counter(new.tokens).items()
    )


def _only_deletes(old: TextFingerprints, new: TextFingerprints, lost: int) -> bool:
    """Return whether the symbol shrinks a little, and gains only new names for its variables."""
    gained = Counter(new.tokens) - Counter(old.tokens)
    if _calls_something_new(old, new) or not all(_is_name(t, new) for t in gained):
        return False
    return max(1, (lost - 2) / 2) <= len(old.tokens) - len(new.tokens) <= 1.5 * lost + 4
