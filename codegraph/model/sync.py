"""The result of `sync`."""

from codegraph.record import Record


class Leaving(Record):
    """An entry that goes to the remote. `text` is the start of what it says."""

    id: str
    kind: str
    agent: str
    text: str


class SyncReport(Record):
    """The counts are of entries that the reader sees. Only a dry run lists what is `leaving`.

    `candidates` counts the rules that would be active if the remote were `trusted`.
    """

    remote: str
    pulled: int
    pushed: int
    trusted: bool
    candidates: int
    leaving: tuple[Leaving, ...] = ()
