"""Ballots that read a trace's votes when they are asked for, since the store may be far away."""

from collections.abc import Collection, Iterable
from functools import cached_property

from codegraph.memory import entries, filing
from codegraph.memory.ballots import Ballots, Standing, by_subject, rejected_by
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory

_MOST_TRIPS = 16  # Whoever asks this often is going through all traces.


class BallotBox(Ballots):
    """`on` reads every vote. The other methods read only what they need."""

    def __init__(self, memory: Memory) -> None:
        self._memory, self._reader = memory, memory.reader
        self._read: dict[str, list[Entry]] = {}
        self._trips = 0

    @cached_property
    def on(self) -> dict[str, list[Entry]]:  # type: ignore[override]
        return by_subject(self._memory.select(entries.VOTE, entries.SIGHTING))

    @cached_property
    def on_commits(self) -> dict[str, list[Entry]]:
        """All at once, since a rewritten commit's votes are found by comparing it with each."""
        return by_subject(self._memory.filed([filing.VOTED_COMMITS]))

    @cached_property
    def rejected(self) -> Collection[str]:  # type: ignore[override]
        return rejected_by(self._memory.select(entries.RULING))

    @cached_property
    def _evolved(self) -> str:  # type: ignore[override]
        return self._memory.last_evolved()

    def cast_on(self, subject: str) -> list[Entry]:
        if entries.is_mined(subject):
            return self.on_commits.get(subject, [])
        self.read_ahead([subject])
        return self._read[subject]

    def read_ahead(self, subjects: Iterable[str]) -> None:
        """The votes on these recorded traces, in one trip."""
        if wanted := [each for each in subjects if each not in self._read]:
            self._trips += 1
            if self._trips > _MOST_TRIPS:
                found = self.on
            else:
                found = by_subject(self._memory.filed(filing.VOTED + each for each in wanted))
            self._read |= {each: found.get(each, []) for each in wanted}

    def voted_at(self, places: Iterable[str]) -> list[Entry]:
        """The recorded traces on these places that somebody has voted on."""
        cast = self._memory.filed(filing.VOTED_AT + place for place in places)
        found = self._memory.get_all(by_subject(cast)).values()
        return [entry for entry in found if entry.kind == entries.TRACE]

    def standings(self) -> dict[str, Standing]:
        cast = self._memory.deciding_votes() if self._evolved else ()
        return Ballots(cast, self._evolved, self.rejected, self._reader).standings()
