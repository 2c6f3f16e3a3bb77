"""What agents did before, as far as it bears on some files or answers a question."""

import re
from collections.abc import Collection, Iterator

from codegraph import words
from codegraph.memory import entries, filing
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory

_MOST_READ, _MOST_OWN = 30, 3
_OF_ONESELF = re.compile(r"\b(?:I|[Mm]y|[Ww]e)\b")
_OF_THE_PAST = re.compile(
    r"(?i)\b(?:did|done|happened|changed|last|recent\w*|earlier|previous\w*|yesterday|today|week)\b"
)


def recent(memory: Memory, paths: Collection[str], task: str) -> Iterator[tuple[Entry, bool]]:
    """The best first, each with whether the task asks for it, as in "what did qa do to auth?"."""
    said, asks = set(re.findall(r"[\w.-]*\w", task.casefold())), bool(_OF_THE_PAST.search(task))
    named = (said | {memory.reader} if _OF_ONESELF.search(task) else said) if asks else set()
    by_named = memory.filed((filing.DONE_BY + name for name in sorted(named)), _MOST_READ)
    found = memory.filed((filing.DONE_TO + path for path in sorted(paths)), _MOST_READ)
    topic = words.telling(_OF_THE_PAST.sub(" ", task))
    found += memory.matching(words.queries(topic), _MOST_READ, entries.INTERACTION)
    if by_named:
        owners = {entry.owner for entry in by_named}
        found = [entry for entry in (*found, *([] if paths else by_named)) if entry.owner in owners]
    elif asks and not found:
        found = memory.filed([filing.DONE], _MOST_READ)
    elif not paths and not task:
        found = memory.filed([filing.DONE_BY + memory.reader], _MOST_OWN)
    wanted = words.gist(" ".join(topic))

    def fit(entry: Entry) -> tuple[int, str]:
        return len(wanted & words.gist(" ".join(filing.wording_of(entry) or ()))), entry.created

    for entry in sorted({entry.id: entry for entry in found}.values(), key=fit, reverse=True):
        yield entry, asks
