"""The one kind of thing that recorded memory holds: an immutable entry."""

import os
import time
from typing import Any, NamedTuple

TRACE = "trace"
EVENT = "event"  # One for each write. It holds no text of what it cites.
SHARE = "share"  # Its owner lets others see what it cites, which was recorded in isolation.
DISMISSAL = "dismissal"  # Of one finding.
UNDO = "undo"  # Takes back the dismissal that it cites.
SUPPRESSION = "suppression"  # Of a mined trace, which cannot be erased.
TOMBSTONE = "tombstone"  # Stands where a forgotten entry stood, under the same id.


class Entry(NamedTuple):
    """`audience` is None, or the only other agents that may see it.

    `private` says that its owner was isolated at the time. It is seen only with all it `cites`.
    """

    id: str
    kind: str
    owner: str
    audience: tuple[str, ...] | None
    private: bool
    created: str
    payload: dict[str, Any]
    cites: tuple[str, ...] = ()

    def as_tombstone(self) -> "Entry":
        return self._replace(kind=TOMBSTONE, payload={})


def new_id(prefix: str) -> str:
    """Random, since a counter would tell of the entries that a reader does not see."""
    return f"{prefix}-{os.urandom(6).hex()}"


def timestamp(seconds: float) -> str:
    return time.strftime("%Y-%m-%dT%H:%M:%SZ", time.gmtime(seconds))


def now() -> str:
    """To the microsecond, so that entries sort in the order of their writing."""
    seconds, microseconds = divmod(time.time_ns() // 1000, 1_000_000)
    return f"{timestamp(seconds)[:-1]}.{microseconds:06}Z"
