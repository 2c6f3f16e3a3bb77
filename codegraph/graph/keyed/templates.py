"""Links the templates of Django and Jinja to each other, and to the Python code that serves them.

This module only decides whether a question concerns templates. The answers come from
`graph/templates`, which is loaded late, since most changes come near no template.
"""

from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from codegraph.base.memo import memoized
from codegraph.graph.keyed.kind import GraphChange, LinkKind, StaleUse
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Link, split_id
from codegraph.languages import language_name
from codegraph.languages.core.facts import CONSUMES, PROVIDES, Key, key_mention
from codegraph.languages.templates import names

if TYPE_CHECKING:
    from codegraph.graph.templates.members import Members
    from codegraph.graph.templates.routes import NamedRoutes
    from codegraph.graph.templates.tags import Tags
    from codegraph.graph.templates.template_files import TemplateFiles
    from codegraph.graph.templates.variables import Variables

_OFFERS = (names.TAG, names.FILTER, names.TEST, names.VARIABLE)


class Kind(LinkKind):
    """The keys of one snapshot's templates, with a part for each group of them."""

    NAMESPACES = (
        *(names.TEMPLATE, names.MACRO, names.CONTEXT, names.MEMBER),
        *(names.URL, names.LAYOUT, names.LIBRARY, *_OFFERS),
    )

    @memoized
    def templates(self) -> "TemplateFiles":
        from codegraph.graph.templates.template_files import TemplateFiles

        return TemplateFiles(self)

    @memoized
    def routes(self) -> "NamedRoutes":
        from codegraph.graph.templates.routes import NamedRoutes

        return NamedRoutes(self)

    @memoized
    def tags(self) -> "Tags":
        from codegraph.graph.templates.tags import Tags

        return Tags(self)

    @memoized
    def variables(self) -> "Variables":
        from codegraph.graph.templates.variables import Variables

        return Variables(self)

    @memoized
    def members(self) -> "Members":
        from codegraph.graph.templates.members import Members

        return Members(self)

    def is_consumed(self, *key_names: str) -> bool:
        """Return whether any file consumes one of these keys. It opens no file."""
        return any(self.files.mentioning(key_mention(CONSUMES, name)) for name in key_names)

    def is_rendered(self, path: str) -> bool:
        """Return whether Python code is known to render a file, or a template that uses it."""
        return self._may_be_named(path) and self.templates.is_rendered(path)

    def _may_be_named(self, path: str) -> bool:
        return self.is_consumed(names.template_key(path), names.template_key(names.HOLE))

    def _provides(self, path: str, *namespaces: str) -> bool:
        return any(key.namespace in namespaces for key in self.provided(path))

    def links_from(self, path: str) -> Iterator[Link]:
        if self.consumed(path):
            for part in (self.templates, self.routes, self.tags, self.members):
                yield from part.links_from(path)

    def dependents(self, node: str, uses: Sequence[Link], budget: Budget | None) -> Iterator[Link]:
        path, symbol = split_id(node)
        if not symbol and not path.endswith(".py") and self._may_be_named(path):
            yield from self.templates.dependents(path, budget)
        if language_name(path) != "python":
            return
        homes = {path, *(use.path for use in uses if use.path and use.path in self._route_files)}
        if symbol and any(self._provides(home, names.LAYOUT) for home in homes):
            yield from self.routes.dependents(node, sorted(homes), budget)
        if "templatetags/" in path or self._provides(path, *_OFFERS):
            yield from self.tags.dependents(node, budget)
        if "." in symbol and self.is_consumed(*names.member_keys(symbol.rpartition(".")[2])):
            yield from self.members.dependents(node, budget)

    def reads_uses_in(self, path: str) -> bool:
        return path in self._route_files

    @memoized
    def _route_files(self) -> set[str]:
        marks = (key_mention(PROVIDES, each) for each in (names.ROUTES_KEY, names.ROUTER_KEY))
        return {path for mark in marks for path in self.files.mentioning(mark)}

    def held_by(self, node: str, budget: Budget | None) -> Iterable[Link]:
        declares = self._provides(split_id(node)[0], names.LAYOUT)
        return self.routes.users_of_names_in(node, budget) if declares else ()

    def stale_uses(self, change: GraphChange) -> Iterator[StaleUse]:
        before = change.old.keyed.of(Kind)
        removed = [path for path in change.paths if path not in self.files]
        if any(not path.endswith(".py") and self._may_be_named(path) for path in removed):
            yield from self.templates.stale_uses(before, change, removed)
        lost = {
            key.namespace for path in change.paths for key in before.keys_missing_from(self, path)
        }
        if names.MACRO in lost:
            yield from self.templates.stale_macros(before, change)
        if lost & {names.URL, names.LAYOUT} or self._gains_layout(before, change):
            yield from self.routes.stale_uses(before, change)
        if lost & {names.LIBRARY, *_OFFERS} or any("templatetags/" in each for each in removed):
            yield from self.tags.stale_uses(before, change)
        edits_form = any(node.endswith(names.FORM_FIELDS) for node in change.real_changes)
        if edits_form or any(self._has_lost_members(before, path) for path in change.paths):
            yield from self.members.stale_uses(before, change)
        if lost & {names.TEMPLATE, names.CONTEXT}:
            yield from self.variables.stale_uses(before, change)

    def keys_missing_from(self, other: "Kind", path: str) -> Iterator[Key]:
        """Yield the keys that a file has in this snapshot, and not in another, on whatever line."""
        theirs = {key._replace(line=0) for key in (*other.provided(path), *other.consumed(path))}
        for key in (*self.provided(path), *self.consumed(path)):
            is_read = key.role == CONSUMES and key.namespace not in (names.TEMPLATE, names.LIBRARY)
            if not is_read and key._replace(line=0) not in theirs:
                yield key

    def _gains_layout(self, before: "Kind", change: GraphChange) -> bool:
        gained = (key for path in change.paths for key in self.keys_missing_from(before, path))
        return any(key.namespace == names.LAYOUT for key in gained)

    def _has_lost_members(self, before: "Kind", path: str) -> bool:
        """Return whether a class of a file has lost a member, or has other bases."""
        if language_name(path) != "python":
            return False
        now = self.files.outline(path).definitions
        for name, old in before.files.outline(path).definitions.items():
            new = now.get(name)
            if new is None and old.owner and self.is_consumed(*names.member_keys(old.short_name)):
                return True
            if old.kind == "class" and (
                new is None or old.bases != new.bases or old.fields.keys() - new.fields.keys()
            ):
                return True
            if old.kind == "variable" and old.owner and old.fields != (new.fields if new else {}):
                return True  # A relation has another name on its far side.
        return False
