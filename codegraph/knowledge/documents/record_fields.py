"""Reads the fields of a decision record, such as its status, from labelled lines and tables."""

import re
from collections.abc import Iterator, Sequence

from codegraph.knowledge.documents.blocks import Field, line_at

Passage = tuple[str, int]
"""A passage's text and first line. A table's row is one passage, with ` | ` between its cells."""

_NAMES = r"status|deciders?|decision[ -]makers?|decided by|authors?|supersedes|superseded[ -]by"
_FIELD = re.compile(rf"(?im)^\W{{0,3}}({_NAMES})[ \t]*[:|][ \t]*(\S.*)")
_LABELLED = re.compile(r"\W{0,3}[\w-]+(?: [\w-]+){0,2}[ \t]*[:|]")
_BREAKS_OFF = re.compile(r"(?: (?:an?|and|are|be|been|is|not|or|since|the|was|were)|^The \S+)$")
_DATE = re.compile(r"\d{4}-\d\d-\d\d")
# The first match counts. With none, the record is accepted.
_STATUSES = {
    "partly superseded": r"(?:part(?:ial)?ly|in part) super[sc]eded",
    "superseded": r"super[sc]eded|replaced",
    "deprecated": r"deprecated|obsolete|retired",
    "rejected": r"rejected|declined|withdrawn|abandoned|not (?:accepted|approved)",
    "accepted": r"accepted|approved",
    "proposed": r"proposed|pending|(?:in|under) review",
    "provisional": r"provisional",
    "draft": r"draft",
}
_STATUS = "|".join(_STATUSES.values())
# "Rejected on 1 May" updates the status, and "Rejected options are below" does not.
_UPDATE = re.compile(
    rf"(?i)[\W\d]*+(?:\w+:? )?(?:{_STATUS})"
    r"(?! (?!(?:by|on|in|as|at|since|for|with|after|because|due)\b)[a-z])"
)


def is_wrapped(text: str, offset: int) -> bool:
    """Return whether the line that starts at `offset` goes on with the sentence above it."""
    above = text[text.rfind("\n", 0, max(0, offset - 1)) + 1 : offset].strip()
    if _BREAKS_OFF.search(above[-40:]):
        return True
    if not text[offset : offset + 1].islower():
        return False
    is_short_field = _LABELLED.match(above) and len(above.split()) <= 6
    return len(above.split()) > 2 and not is_short_field and above[-1] not in ".!?"


def labelled_fields(passages: Sequence[Passage]) -> Iterator[tuple[str, Field]]:
    """Yield the name and value of each line such as `Status: accepted`, or row of that form."""
    for text, line in passages:
        if _has_status_column(text):
            continue
        for found in _FIELD.finditer(text):
            if not is_wrapped(text, found.start()):
                yield _name(found[1]), Field(found[2], line_at(text, line, found.start(1)))


def column_fields(passages: Sequence[Passage]) -> Iterator[tuple[str, Field]]:
    """Yield the fields of the first table that has a column for the status.

    Of several rows with dates the latest counts. Several without dates are about other things.
    """
    start = next((n for n, (text, _) in enumerate(passages) if _has_status_column(text)), None)
    if start is None:
        return
    header, first_line = passages[start]
    rows: list[Passage] = []
    for text, line in passages[start + 1 :]:
        if "|" not in text or line > first_line + len(rows) + 2:
            break
        rows.append((text, line))
    names = list(map(_name, header.split("|")))
    if len(rows) == 1 or (rows and any("date" in name for name in names)):
        text, line = max(rows, key=lambda row: (_DATE.findall(row[0])[:1], row[1]))
        for name, cell in zip(names, text.split("|"), strict=False):
            if re.fullmatch(_NAMES, name) and cell.strip():
                yield name, Field(cell.strip(), line)


def _has_status_column(row: str) -> bool:
    """Return whether a row is a header. In `Status | Accepted`, the status is the row's label."""
    cells = list(map(_name, row.split("|")))
    is_header = len(cells) > 1 and "status" in cells and "\n" not in row
    return is_header and not re.search(rf"\b(?:{_STATUS})(?! by\b *(?:\||$))", "|".join(cells))


def _name(label: str) -> str:
    return label.strip(" :").casefold().replace("-", " ")


def status_of(passages: Sequence[Passage], *, has_successor: bool) -> str:
    """Return the status that a record's status field gives, with the updates listed under it."""
    lines = [
        found[0]
        for number, (text, _) in enumerate(passages)
        if not (number and "|" in text)
        for found in re.finditer(r"(?m)^.+", text)
        if not is_wrapped(text, found.start()) and not found[0].startswith("[ ]")
    ]
    # After its first words, a line may have another record's title.
    stated = [" ".join(line.removeprefix("[x]").split()[:2]) for line in lines[:1]]
    stated += [found[0] for line in lines if (found := _UPDATE.match(line))]
    if has_successor:
        stated.append("superseded")
    text = " ".join(stated)
    named = (name for name, words in _STATUSES.items() if re.search(rf"(?i)\b(?:{words})", text))
    return next(named, "accepted")
