"""Finds the removed symbols that live on under another name, or in another file."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping
from functools import cached_property
from itertools import islice
from sys import intern

from codegraph.graph.schema import node_id
from codegraph.impact.file_version import FileVersion
from codegraph.index.files import IndexedFiles
from codegraph.languages.core.tokens import CLOSES, OPENS

_SAME_NAME_SIMILARITY = 0.5
_OTHER_NAME_SIMILARITY = 0.8
_MAX_CANDIDATES = 60
_MARKS = (OPENS, CLOSES)


class UnmatchedSymbols:
    """The symbols of one file that only one side of the change has."""

    def __init__(self, files: IndexedFiles, path: str, names: Iterable[str]) -> None:
        self.path, self.definitions = path, files.outline(path).definitions
        self.names = list(names)
        self._files = files

    @cached_property
    def words(self) -> dict[str, Counter[str]]:
        """The tokens of each symbol, counted all at once so that the large tree can be freed."""
        version = FileVersion(self._files, self.path)
        version.focus_on(self.names)

        def count(name: str) -> Counter[str]:
            own, found = self.definitions[name].short_name, version.all_tokens(name)
            return Counter(intern(t) for t in found if t != own and not t.startswith(_MARKS))

        return {name: count(name) for name in self.names}


class _Candidate:
    def __init__(self, unmatched: UnmatchedSymbols, name: str) -> None:
        self._unmatched, self.path = unmatched, unmatched.path
        self.definition = unmatched.definitions[name]
        self.id = node_id(self.path, name)
        self.owner = node_id(self.path, self.definition.owner)

    def similarity(self, other: "_Candidate") -> float:
        mine, theirs = (each._unmatched.words[each.definition.name] for each in (self, other))
        shared = sum(min(mine[word], theirs[word]) for word in mine.keys() & theirs.keys())
        every = mine.total() + theirs.total() - shared
        return shared / every if every else 1


def find_renames(
    removed: Iterable[UnmatchedSymbols],
    added: Iterable[UnmatchedSymbols],
    copies: Mapping[str, str],
) -> dict[str, str]:
    """Return the new id of each renamed or moved symbol, by its old one.

    `copies` are the files that moved with all their bytes, whose symbols need no comparing.
    """
    gone, new = ([_Candidate(s, n) for s in side for n in s.names] for side in (removed, added))
    free = {candidate.id: candidate for candidate in new}
    renames = {
        old.id: free.pop(to).id
        for old in gone
        if old.path in copies and (to := node_id(copies[old.path], old.definition.name)) in free
    }
    # By kind, and by name or by owner.
    by_name: dict[tuple[str, str], dict[str, _Candidate]] = defaultdict(dict)
    by_owner: dict[tuple[str, str], dict[str, _Candidate]] = defaultdict(dict)
    for each in free.values():
        by_name[each.definition.kind, each.definition.name][each.id] = each
        by_owner[each.definition.kind, each.owner][each.id] = each

    # Owners first, so that a member can follow its class.
    for old in sorted(gone, key=lambda candidate: candidate.definition.name.count(".")):
        if old.id in renames:
            continue
        kind, owner = old.definition.kind, renames.get(old.owner, old.owner)
        to = f"{owner}.{old.definition.short_name}"
        if found := (
            (free.get(to) if old.owner in renames else None)
            or _best_match(old, by_name[kind, old.definition.name], _SAME_NAME_SIMILARITY)
            or _best_match(old, by_owner[kind, owner], _OTHER_NAME_SIMILARITY)
        ):
            renames[old.id] = free.pop(found.id).id
            del by_name[found.definition.kind, found.definition.name][found.id]
            del by_owner[found.definition.kind, found.owner][found.id]
    return renames


def _best_match(
    old: _Candidate, choices: Mapping[str, _Candidate], minimum: float
) -> _Candidate | None:
    scored = [(old.similarity(each), each) for each in islice(choices.values(), _MAX_CANDIDATES)]
    top = max((score for score, _ in scored), default=0)
    winners = [choice for score, choice in scored if score == top >= minimum]
    return winners[0] if len(winners) == 1 else None
