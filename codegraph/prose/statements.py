"""The rule that a correction or a review comment states."""

import re
from typing import NamedTuple

_BAN = re.compile(
    r"(?i)(?:don't|do not|never) use `?([\w.@/-]{0,80}\w)(?:.{0,40}\buse `?([\w.-]{0,80}\w))?"
)


class Statement(NamedTuple):
    text: str
    forbid: str | None
    prefer: str | None
    paths: tuple[str, ...]


def stated_rule(text: str) -> Statement | None:
    found = _BAN.search(text[:4000])
    return Statement(text.strip(), found[1], found[2], ()) if found else None
