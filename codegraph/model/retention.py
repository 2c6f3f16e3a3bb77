"""What expires, and what is kept from it."""

from codegraph.record import Record


class Perishable(Record):
    """`kind` is document or event."""

    id: str
    kind: str
    summary: str
    created: str


class BookmarksReport(Record):
    bookmarks: tuple[Perishable, ...]


class ExpiryReport(Record):
    """`days` is the retention period that applied."""

    expired: tuple[Perishable, ...]
    days: float
