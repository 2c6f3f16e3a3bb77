"""How far a list on a forge has been read, by the time at which its items last changed.

Page numbers will not do: an item that changes moves, and pushes another across a page's edge.
"""

from collections.abc import Iterator, Mapping
from datetime import datetime, timedelta
from typing import Any

from codegraph.forges import client, fields
from codegraph.forges.client import Client, Listing
from codegraph.forges.fields import Item

# What changed more recently is read again by the next run. GitLab moves a request's time at most
# once a minute, however many notes it gets, and either forge may show a change late.
SETTLING = timedelta(minutes=2)
_MOST_REREADS = 3


class Progress:
    """A walk yields batches of new items, oldest first. `finish` each before taking more."""

    def __init__(self, saved: Mapping[str, Any]) -> None:
        self._since: str = saved.get("since", "")
        self._etag: str | None = saved.get("etag")
        # Every walk overlaps the last. These ids, with their times, need no second reading.
        self._finished: dict[str, str] = dict(saved.get("finished", {}))
        self._offered = set(self._finished.items())
        self._settled_before = ""

    def saved(self) -> dict[str, Any]:
        return {"since": self._since, "etag": self._etag, "finished": dict(self._finished)}

    def finish(self, *items: Item) -> None:
        self._finished.update(_version(item) for item in items if self._is_settled(item))

    def walk_forward(
        self, api: Client, path: str, query: Mapping[str, str], since_parameter: str
    ) -> Iterator[list[Item]]:
        """For a list that starts with the oldest, and can leave out what is older than a time."""
        since, room = self._since, client.PAGE_SIZE
        while True:
            bound = {since_parameter: _just_before(since)} if since else {}
            pages = self._pages_past(since, api, path, {**query, **bound})
            if not pages:
                return
            items = [item for page in pages for item in page.items]
            yield self._new(items)
            if not pages[-1].has_more:
                break
            self._advance(items)
            since = max(map(_updated, items))
            room = len(pages[0].items)
        # A full page keeps its ETag when an item is added behind it.
        if len(pages) == 1 and len(items) < room and all(map(self._is_settled, items)):
            # `_since` stays, so that the next run makes the request which the ETag belongs to.
            self._etag = pages[0].etag if since == self._since else None
        else:
            self._advance(items)

    def walk_back(self, api: Client, path: str, query: Mapping[str, str]) -> Iterator[list[Item]]:
        """For a list that starts with the newest. What moves meanwhile repeats, but hides none."""
        pages, items = [], []
        for page in api.pages(path, query, self._etag):
            self._note(page)
            pages.append(page)
            recent = [item for item in page.items if _updated(item) >= self._since]
            items += recent
            if len(recent) < len(page.items):
                break
        for item in self._new(items):
            yield [item]
            self._advance([item])
        if pages and all(map(self._is_settled, items)):
            self._etag = pages[0].etag

    def _pages_past(
        self, since: str, api: Client, path: str, query: Mapping[str, str]
    ) -> list[Listing]:
        """Pages up to the first with a later time: more than one only where many items tie."""
        before = None
        for _ in range(1 + _MOST_REREADS):
            pages = []
            for page in api.pages(path, query, self._etag):
                self._note(page)
                pages.append(page)
                if any(_updated(item) > since for item in page.items):
                    break
            # Here page numbers cannot be avoided, so two readings must agree.
            versions = [_version(item) for page in pages for item in page.items]
            if len(pages) <= 1 or versions == before:
                break
            before = versions
        return pages

    def _note(self, page: Listing) -> None:
        self._etag = None
        self._settled_before = self._settled_before or fields.timestamp(page.served_at - SETTLING)

    def _new(self, items: list[Item]) -> list[Item]:
        new = {_version(item): item for item in items if _version(item) not in self._offered}
        self._offered.update(new)
        return sorted(new.values(), key=_updated)

    def _is_settled(self, item: Item) -> bool:
        return _updated(item) < self._settled_before

    def _advance(self, items: list[Item]) -> None:
        if settled := [_updated(item) for item in items if self._is_settled(item)]:
            self._since = max(self._since, *settled)
            oldest = _just_before(self._since)
            self._finished = {key: time for key, time in self._finished.items() if time >= oldest}


def _updated(item: Item) -> str:
    return fields.moment(item, "updated_at")


def _version(item: Item) -> tuple[str, str]:
    return str(fields.identifier(item)), _updated(item)


def _just_before(time: str) -> str:
    """GitHub documents `since` as "after", which would leave out the rest of that second."""
    return fields.timestamp(datetime.fromisoformat(time) - timedelta(seconds=1))
