"""Which removed symbols live on under another name, or in another file."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from functools import cached_property

from codegraph.impact.version import Version
from codegraph.index.ids import node_id
from codegraph.languages.tokens import CLOSES, OPENS

_SAME_NAME_LIKENESS = 0.5
_OTHER_NAME_LIKENESS = 0.8
_MOST_CANDIDATES = 60


class Candidate:
    """A symbol that only one side of the change has."""

    def __init__(self, version: Version, name: str) -> None:
        self.version = version
        self.definition = version.definitions[name]
        self.id = node_id(version.path, name)
        self.owner = node_id(version.path, self.definition.owner)

    @cached_property
    def words(self) -> Counter[str]:
        own = self.definition.short_name
        found = self.version.all_tokens(self.definition.name)
        return Counter(t for t in found if t != own and not t.startswith((OPENS, CLOSES)))

    def likeness(self, other: "Candidate") -> float:
        shared, every = (self.words & other.words).total(), (self.words | other.words).total()
        return shared / every if every else 1


def find_renames(removed: Iterable[Candidate], added: Iterable[Candidate]) -> dict[str, str]:
    """The new id of each renamed or moved symbol, by its old one."""
    free = {candidate.id: candidate for candidate in added}
    by_name, by_owner = defaultdict(list), defaultdict(list)
    for candidate in free.values():
        by_name[candidate.definition.name].append(candidate)
        by_owner[candidate.owner].append(candidate)

    renames: dict[str, str] = {}

    def best(old: Candidate, choices: list[Candidate], least: float) -> Candidate | None:
        alike = [c for c in choices if c.id in free and c.definition.kind == old.definition.kind]
        scored = [(old.likeness(choice), choice) for choice in alike[:_MOST_CANDIDATES]]
        top = max((score for score, _ in scored), default=0)
        winners = [choice for score, choice in scored if score == top >= least]
        return winners[0] if len(winners) == 1 else None

    # Owners first, so that a member can follow its class.
    for old in sorted(removed, key=lambda candidate: candidate.definition.name.count(".")):
        owner = renames.get(old.owner, old.owner)
        new = free.get(f"{owner}.{old.definition.short_name}") if old.owner in renames else None
        new = new or best(old, by_name[old.definition.name], _SAME_NAME_LIKENESS)
        new = new or best(old, by_owner[owner], _OTHER_NAME_LIKENESS)
        if new:
            renames[old.id] = free.pop(new.id).id
    return renames
