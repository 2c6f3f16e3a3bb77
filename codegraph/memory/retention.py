"""What has outlived the retention period."""

import time
from collections.abc import Sequence

from codegraph.memory import entries
from codegraph.memory.entries import Entry


def due(held: Sequence[Entry], days: float) -> list[Entry]:
    """`held` is all that a store has, whoever may see it."""
    cutoff = entries.timestamp(max(0, time.time() + 1 - days * 86400))
    return [entry for entry in held if entry.kind == entries.EVENT and entry.created < cutoff]
