"""Files that history changes together."""

from collections import Counter
from collections.abc import Collection, Container, Iterable, Iterator

from codegraph.model.changes import Partner

RECENT_COMMITS = 2000

_BULK = 20  # More files than this are a reformatting, a move or a new licence.
_NEWEST = 40  # Of each file's commits. Habits change.
_LEAST_TOGETHER, _LEAST_SHARE, _MOST_PARTNERS = 4, 0.6, 3


def partners(
    commits: Iterable[list[str]],
    paths: Collection[str],
    present: Container[str],
    changed: Container[str] | None,
) -> Iterator[Partner]:
    """`commits` are newest first. `changed` is None where there is no change to be missing from."""
    by_path: dict[str, list[list[str]]] = {path: [] for path in paths}
    for files in commits:
        for path in files if len(files) <= _BULK else ():
            if path in by_path and len(by_path[path]) < _NEWEST:
                by_path[path].append(files)
    for path, own in by_path.items():
        counts = Counter(o for files in own for o in files if o != path and o in present)
        for other in sorted(counts, key=lambda each: (-counts[each], each))[:_MOST_PARTNERS]:
            if counts[other] >= max(_LEAST_TOGETHER, _LEAST_SHARE * len(own)):
                missing = changed is not None and other not in changed
                yield Partner(
                    path=other, of=path, together=counts[other], commits=len(own), missing=missing
                )
