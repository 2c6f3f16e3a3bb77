"""The people that one reader sees: each one once, across commits, `.mailmap` and reviews."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator
from functools import cached_property
from typing import NamedTuple

from codegraph.config import TEAM
from codegraph.git.repository import Repository
from codegraph.memory import entries
from codegraph.memory.gate import Memory
from codegraph.memory.secrets import clean
from codegraph.model.people import Person
from codegraph.sources import handles
from codegraph.sources.history import History
from codegraph.text import one_line

PREFIX = "person:"


class Signer(NamedTuple):
    """A signature as `.mailmap` corrects it. Its first handle is the one that it gives."""

    name: str
    handles: tuple[str, ...]


class Signed(NamedTuple):
    time: int
    signers: tuple[Signer, ...]


class Groups:
    """Handles that belong together."""

    def __init__(self, together: Iterable[Iterable[str]]) -> None:
        self._groups: dict[str, frozenset[str]] = {}
        for each in together:
            joined = frozenset(member for handle in each for member in self.of(handle))
            self._groups.update(dict.fromkeys(joined, joined))

    def of(self, handle: str) -> frozenset[str]:
        return self._groups.get(handle) or frozenset([handle])


class People:
    """Bots and agents are left out. The history must have caught up."""

    def __init__(self, repository: Repository, history: History, memory: Memory) -> None:
        self._repository, self._history, self._memory = repository, history, memory

    def find(self, written: str) -> list[Person]:
        """Who has this id, address or login, or else this very name."""
        said = " ".join(written.casefold().split()).removeprefix(PREFIX)
        exact = self.with_handle(said)
        named = [exact] if exact else [p for p in self.everyone if p.name.casefold() == said]
        return named or list(filter(None, [self.with_handle(handles.of_login(said))]))

    def of_commit(self, commit: str) -> list[Person]:
        """Its author first. Nobody for a commit that is hidden."""
        signers = self.commits[commit].signers if commit in self.commits else ()
        return list(dict.fromkeys(self._by_handle[each.handles[0]] for each in signers))

    def with_handle(self, handle: str) -> Person | None:
        return self._by_handle.get(handle)

    @cached_property
    def everyone(self) -> list[Person]:
        """The most active first."""
        people = {person.id: person for person in self._by_handle.values()}.values()
        return sorted(people, key=lambda each: (-each.commits, -each.reviews, each.id))

    @cached_property
    def commits(self) -> dict[str, Signed]:
        reached = self._history.order
        rows = [row for row in self._history.tables.signed() if row[0] in reached]
        teams = {signed: signed.split("\n") for _, _, signed in rows}
        seen = {signed: lines for signed, lines in teams.items() if self._sees(lines)}
        known = self._signers({line for lines in seen.values() for line in lines})
        people = {s: tuple(known[n] for n in lines if n in known) for s, lines in seen.items()}
        return {c: Signed(time, people[signed]) for c, time, signed in rows if people.get(signed)}

    def _sees(self, signatures: list[str]) -> bool:
        author, *co_authors = (_parts(each)[1] for each in signatures)
        return self._memory.sees_commit(author, co_authors)

    def _signers(self, signatures: set[str]) -> dict[str, Signer]:
        asked = sorted(signatures)
        listed = "".join(f"{each}\n" for each in asked).encode("utf-8", "replace")
        status, output, _ = self._repository.start("check-mailmap", "--stdin").finish(listed)
        answers = output.split("\n")[:-1]
        corrected = answers if not status and len(answers) == len(asked) else asked
        found = {}
        for signature, proper in zip(asked, corrected, strict=True):
            given, (name, email) = _parts(signature), _parts(proper)
            if not self.is_machine(*given) and not self.is_machine(name, email):
                name = one_line(clean(name))
                own = handles.of_signature(name, one_line(clean(email)))
                # Several people may have signed with one address, which `.mailmap` tells apart.
                logins = handles.of_signature(*given) if handles.is_noreply(given[1]) else ()
                found[signature] = Signer(name, tuple(dict.fromkeys((*own, *logins))))
        return found

    def is_machine(self, name: str, email: str) -> bool:
        is_agent = self._memory.policy.commit_owner(email, ()) != TEAM
        return is_agent or handles.is_machine(name, email)

    @cached_property
    def verdicts(self) -> dict[frozenset[str], bool]:
        """Whether two handles are one person's. An agent's word holds for that agent alone."""
        said = self._memory.select(entries.ALIAS)
        return {
            frozenset((each.payload["person"], each.payload["same_as"])): each.payload["confirmed"]
            for owner in dict.fromkeys((TEAM, self._memory.reader))
            for each in said
            if each.owner == owner
        }

    @cached_property
    def proven(self) -> Groups:
        """By the repository alone, without the merges that were confirmed."""
        return Groups(self._proofs)

    @cached_property
    def _proofs(self) -> set[tuple[str, ...]]:
        return {signer.handles for each in self.commits.values() for signer in each.signers}

    def _reviews(self) -> Iterator[tuple[str, str]]:
        """The login and the time of each review comment."""
        threads = (each.payload.get("thread", ()) for each in self._memory.select(entries.TRACE))
        for comment in {each["key"]: each for thread in threads for each in thread}.values():
            if comment["author"] and not handles.is_machine(comment["author"]):
                yield comment["author"], comment["created"]

    @cached_property
    def _groups(self) -> Groups:
        return Groups((*self._proofs, *(pair for pair, same in self.verdicts.items() if same)))

    @cached_property
    def committers(self) -> dict[str, Person]:
        """By each of their handles, and without their reviews, which are slow to read."""
        return self._tallied(())

    @cached_property
    def _by_handle(self) -> dict[str, Person]:
        return self._tallied(self._reviews())

    def _tallied(self, reviews: Iterable[tuple[str, str]]) -> dict[str, Person]:
        tallies: dict[frozenset[str], _Tally] = defaultdict(_Tally)
        for time, signers in self.commits.values():
            for group, signer in {self._groups.of(s.handles[0]): s for s in signers}.items():
                tallies[group].add_commit(signer, time)
        for login, written in reviews:
            tallies[self._groups.of(handles.of_login(login))].add_review(login, written)
        people = ((group, tally.person(group)) for group, tally in tallies.items())
        return {handle: person for group, person in people for handle in group}


class _Tally:
    def __init__(self) -> None:
        self._signers: Counter[Signer] = Counter()
        self._logins: Counter[str] = Counter()
        self._committed, self._reviewed = 0, ""

    def add_commit(self, signer: Signer, time: int) -> None:
        self._signers[signer] += 1
        self._committed = max(self._committed, time)

    def add_review(self, login: str, written: str) -> None:
        self._logins[login] += 1
        self._reviewed = max(self._reviewed, written)

    def person(self, group: frozenset[str]) -> Person:
        usual = sorted(self._signers, key=lambda each: (-self._signers[each], each))
        # A full name says more than a nickname, however often that was used.
        names = sorted((s.name for s in usual if s.name), key=lambda name: " " not in name)
        logins = sorted(filter(handles.is_login, group))
        own = (s.handles[0] for s in usual if not handles.is_noreply(s.handles[0]))
        handle = next(own, None) or logins[0]
        committed = entries.timestamp(self._committed) if self._signers else ""
        return Person(
            id=PREFIX + handle,
            name=next(iter((*names, *sorted(self._logins))), handle),
            emails=tuple(sorted(filter(handles.is_address, group))),
            logins=tuple(login[1:] for login in logins),
            commits=self._signers.total(),
            reviews=self._logins.total(),
            last=max(committed, self._reviewed)[:10],
        )


def handle_of(person: Person) -> str:
    return person.id.removeprefix(PREFIX)


def _parts(signature: str) -> tuple[str, str]:
    name, _, email = signature.rpartition("<")
    return name.strip(), email.removesuffix(">").casefold()
