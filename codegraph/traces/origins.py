"""Finds the origin of a line: the commit that wrote it, whether or not that gives a trace."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager

from codegraph.base.errors import CodegraphError
from codegraph.base.text import shorten
from codegraph.git.blame import commit_of_line
from codegraph.git.history import read_commits
from codegraph.memory.secrets import redact
from codegraph.model.traces import Origin
from codegraph.traces.lookup import Traces
from codegraph.traces.mining.messages import parse_co_authors

_MAX_SUBJECT_LENGTH = 200


@contextmanager
def finding_origin(traces: Traces, path: str, line: int) -> Iterator[Callable[[], Origin | None]]:
    """Start to find the origin of a line of the working tree, and yield what waits for it.

    On a long history `git blame` takes as long as finding the traces, so both run at once.
    """
    repository, ignored = traces.history.repository, traces.locator.commits.ignored
    with ThreadPoolExecutor(1) as thread:
        blame = thread.submit(commit_of_line, repository, path, line, ignored)
        yield lambda: origin_in(traces, found) if (found := blame.result()) else None


def origin_in(traces: Traces, found: str) -> Origin | None:
    """Return a commit as an origin. It has no subject if it is hidden, or was forgotten."""
    history = traces.history
    # The oldest commit of a shallow clone seems to have written every line.
    if found in history.boundary:
        return None
    try:
        (commit,) = read_commits(history.repository, [found])
    except CodegraphError:  # A partial clone may lack the commit's other files.
        return Origin(commit=found, subject=None)
    co_authors = [email.casefold() for _, email in parse_co_authors(commit.message)]
    rows = [*history.tables.with_traces_among([found])]
    # A revert's subject repeats that of the commit which it takes back.
    reverted = (history.find_reverted_by(row) for row in rows if row.reverts is not None)
    is_visible = traces.memory.sees_commit(commit.email.casefold(), co_authors)
    if not (is_visible and all(map(traces.can_see, rows))) or any(
        map(traces.is_forgotten, (*rows, *filter(None, reverted)))
    ):
        return Origin(commit=found, subject=None)
    subject = redact(commit.message).strip().partition("\n")[0]
    return Origin(commit=found, subject=shorten(subject, _MAX_SUBJECT_LENGTH))
