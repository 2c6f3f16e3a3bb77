"""Finds where a distinctive name still stands after a change takes away its last definition.

This is the general net under the exact kinds of stale reference. It reads text, so it serves any
language. `edits` finds the words that a change loses, `kinds` says how each kind of name is
defined and used, `definitions` picks the retired names, and `search` looks for them.
`route_helpers` and `views` add the names that a framework derives, and that no line spells out.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING, NamedTuple

from codegraph.checks.retired.edits import find_edits
from codegraph.git.repository import Repository
from codegraph.graph.keyed.kind import StaleUse
from codegraph.impact.diff import Diff

if TYPE_CHECKING:
    from codegraph.checks.retired.definitions import RetiredName


class Leftovers(NamedTuple):
    """The places that still have a retired name, and a reason if the search was cut short."""

    uses: tuple[StaleUse, ...] = ()
    gaps: tuple[str, ...] = ()


def find_leftovers(diff: Diff, repository: Repository) -> Leftovers:
    """Search the newer side for the names that the change retires. Most changes retire none."""
    if not (names := list(_retired_names(diff))):
        return Leftovers()
    from codegraph.checks.retired.search import Search

    search = Search(diff, repository)
    return Leftovers(tuple(search.stale_uses(names)), tuple(search.gaps))


def _retired_names(diff: Diff) -> Iterator["RetiredName"]:
    # Each module is loaded late, since most changes need none.
    edits = find_edits(diff)
    if any(edit.lost for edit in edits) or any(e.counterpart for e in diff.changes.values()):
        from codegraph.checks.retired.definitions import find_retired_names

        yield from find_retired_names(diff, edits)
    if routes := [path for path in diff.paths if "config/routes" in path and path.endswith(".rb")]:
        from codegraph.checks.retired.route_helpers import find_retired_helpers

        yield from find_retired_helpers(diff, routes[0])
    for path in diff.paths:
        if "/views/" in path and path not in diff.new.files:
            from codegraph.checks.retired.views import find_retired_views

            yield from find_retired_views(diff, path)
