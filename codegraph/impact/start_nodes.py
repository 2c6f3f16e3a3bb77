"""Finds the nodes from which the impact of a change spreads."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import chain

from codegraph.graph.linker import Budget, Site
from codegraph.graph.schema import Link, edge_type_of, node_id, split_id
from codegraph.graph.walk import Seed
from codegraph.impact.diff import Diff
from codegraph.languages.core import facts, values
from codegraph.languages.core.expressions import STEP
from codegraph.languages.core.manifests import ecosystem_of
from codegraph.languages.core.values import Value
from codegraph.model.changes import Changed
from codegraph.model.graph import Certainty

_CHANGE_WEIGHTS = {"removed": 1.0, "renamed": 1.0, "signature": 1.0, "body": 0.8, "added": 0.6}
_MAX_FOLLOWED = 500  # The most changed symbols that a search with a budget follows.


def seeds_for_change(
    diff: Diff, affected_uses: Sequence[Site], budget: Budget | None = None
) -> list[Seed]:
    """Return a seed for each real change, with the links that the newer graph does not show."""
    extra_links = _rebound_uses(diff, affected_uses)
    real = diff.real_changes.values()
    for path in filter(ecosystem_of, diff.paths):
        # Loaded late, with the parsers of all their formats.
        from codegraph.impact.manifests import find_upgrade_links

        if origin := next((entry.id for entry in real if entry.path == path), None):
            extra_links[origin] += find_upgrade_links(diff, path, budget)
    followed = {entry.id for entry in real}
    if budget and len(real) > _MAX_FOLLOWED:
        budget.ran_out = True
        most_serious = sorted(real, key=lambda entry: -_CHANGE_WEIGHTS[entry.change])[
            :_MAX_FOLLOWED
        ]
        followed = {entry.id for entry in most_serious}

    def seed(entry: Changed) -> Seed:
        node, weight = entry.id, _CHANGE_WEIGHTS[entry.change]
        if node not in followed:
            return Seed(node, weight, False, extra_links[node])
        links = [*extra_links[node], *diff.new.keyed.edited_in(diff, entry)]
        if node not in diff.new:
            return Seed(node, weight, False, [*links, *_former_users(diff, node, budget)])
        return Seed(node, weight, _spreads(diff, entry), links, holds_nodes=False)

    return list(map(seed, real))


def _spreads(diff: Diff, entry: Changed) -> bool:
    path, name = split_id(entry.id)
    # A new file can already have users by convention, as a `conftest.py` has.
    return bool(name) or path in diff.top_level_changed or path not in diff.old.files


def _former_users(diff: Diff, node: str, budget: Budget | None) -> Iterator[Link]:
    """Yield the links to a removed node from code that still exists."""
    for link in diff.old.dependents(node, budget):
        if link.source not in diff.new:
            continue
        if link.path not in diff.touched:
            # An import that fails takes its whole file down.
            yield link._replace(passive=link.passive and link.kind != "import")
        elif (before := diff.old.definition(link.source)) and (
            after := diff.new.definition(link.source)
        ):
            yield link._replace(line=link.line and link.line + after.line - before.line)


def _rebound_uses(diff: Diff, affected_uses: Sequence[Site]) -> dict[str, list[Link]]:
    """Find unedited code whose names an import or export now binds to something else.

    The links are listed under the file that rebinds the names.
    """
    links: dict[str, list[Link]] = defaultdict(list)
    rebinding = dict.fromkeys(path for path in diff.paths if _is_edited(diff, path))
    rebound = cache(lambda path: _new_bindings(diff, path))
    for path, use in affected_uses:
        source = node_id(path, use.scope)
        if use.kind == "export" or (use.scope and source in diff.real_changes):
            continue
        if path in rebinding and use.kind == "import":
            continue
        was, now = (
            _former_meaning(diff, path, use, rebound(path)),
            diff.new.linker.target(path, use),
        )
        if was is None or was[:3] == now[:3] or _is_gone(diff, was):
            continue
        binders = (p for p in chain([path], rebinding) if p in rebinding and _binds(diff, p, use))
        symbol = node_id(was.path, was.name)
        edited = [symbol] if symbol in diff.changes else []  # As when it loses its `export`.
        if origin := next(chain(binders, edited, rebinding), None):
            passive = use.kind == "import" and not use.scope and now.kind != values.MISSING
            certainty: Certainty = "resolved" if was.exact else "inferred"
            edge = edge_type_of(use.kind)
            links[origin].append(edge(source, origin, use.kind, certainty, path, use.line, passive))
    return links


def _is_edited(diff: Diff, path: str) -> bool:
    entry = diff.changes.get(path)
    return entry is not None and entry.change == "body"


def _new_bindings(diff: Diff, path: str) -> dict[str, str]:
    """Return the names that a file now binds to something else, each with its new expression."""
    if path not in diff.touched:
        return {}
    before, after = (graph.files.outline(path).bindings for graph in (diff.old, diff.new))
    return {name: bound[0] for name, bound in after.items() if before.get(name) != bound}


def _former_meaning(diff: Diff, path: str, use: facts.Use, rebound: dict[str, str]) -> Value | None:
    """Return what a use meant before.

    Its expression has its import built in, so the old binding is looked up by name.
    """
    expression = use.expression
    for name, bound in rebound.items():
        if (expression + STEP).startswith(bound + STEP):
            expression = name + expression.removeprefix(bound)
            break
    was = diff.old.linker.evaluator(path).evaluate(path, expression)
    return was if was.kind in (values.SYMBOL, values.MODULE, values.EXTERNAL) else None


def _is_gone(diff: Diff, was: Value) -> bool:
    """Return whether a symbol was removed. If so, it is a seed of its own."""
    return was.kind == values.SYMBOL and node_id(was.path, was.name) not in diff.new


def _binds(diff: Diff, path: str, use: facts.Use) -> bool:
    outlines = (graph.files.outline(path) for graph in (diff.old, diff.new))
    return any(use.name in each.bindings or use.name in (each.exports or ()) for each in outlines)
