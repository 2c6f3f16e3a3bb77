"""What one review comment asks, and why."""

import re
from typing import Literal, NamedTuple

Kind = Literal["request", "question", "explanation", "done", "declined", "chatter"]


class Remark(NamedTuple):
    kind: Kind
    asked: str
    why: str | None
    suggestion: str | None


def read_remark(body: str) -> Remark:
    asked = " ".join(body.split())[:400]
    if re.match(r"(?i)done|fixed", asked):
        return Remark("done", asked, None, None)
    if not asked or "LGTM" in asked:
        return Remark("chatter", "", None, None)
    why = re.search(r"(?:because|otherwise) .*", asked)
    return Remark("request", asked, why[0] if why else None, None)
