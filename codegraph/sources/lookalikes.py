"""People who may be one. Nothing here merges them: a name proves nothing."""

import re
import unicodedata
from collections.abc import Iterator

from codegraph.model.people import Lookalike, Person
from codegraph.sources import handles
from codegraph.sources.people import People

_SHORTEST = 5  # Short names and nicknames are shared by many.
_COMMON = frozenset(("admin", "contact", "email", "github", "hello", "unknown", "ubuntu"))


def lookalikes(people: People) -> Iterator[Lookalike]:
    """Each is paired with the most active one who shares a name with it."""
    apart = {
        frozenset(map(people.with_handle, pair))
        for pair, is_same in people.verdicts.items()
        if not is_same
    }
    firsts: dict[str, tuple[Person, str]] = {}
    for person in people.everyone:
        paired = {person.id}
        for word, what in _goes_by(person):
            first, theirs = firsts.setdefault(word, (person, what))
            # Many people have `david@` before a domain of their own.
            is_telling = what != "address" or theirs != "address" or len(word) >= 2 * _SHORTEST
            if is_telling and first.id not in paired and frozenset((first, person)) not in apart:
                paired.add(first.id)
                reason = f"same {what}" if what == theirs else f"{what} like the other's {theirs}"
                reason = "alike addresses" if reason == "same address" else reason
                yield Lookalike(person=person.id, same_as=first.id, reason=reason)


def _goes_by(person: Person) -> Iterator[tuple[str, str]]:
    own = (email for email in person.emails if not handles.is_noreply(email))
    for what, written in (
        ("name", person.name),
        *(("login", login) for login in person.logins),
        *(("address", re.split("[@+]", email)[0]) for email in own),
    ):
        word = re.sub(r"[\W_]", "", unicodedata.normalize("NFKD", written).casefold())
        is_long = len(word) >= _SHORTEST or (what == "name" and " " in written)
        if is_long and word not in _COMMON:
            yield word, what
