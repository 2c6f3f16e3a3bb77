"""Joins URL names and Flask's endpoints to their views, through namespaces and blueprints.

A whole name is written with dots here, as in `shop.cart.detail`. One that starts with `HOLE` is in
a group whose place is not known, and so may have any namespaces before it.
"""

import re
from collections.abc import Iterable, Iterator, Sequence
from fnmatch import fnmatchcase
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.memo import memo, memoized
from codegraph.base.regex import lazy_regex
from codegraph.graph.keyed.kind import GraphChange, KeyAt, StaleUse
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Link, node_id, split_id
from codegraph.graph.templates.part import Part
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import values
from codegraph.languages.templates import names
from codegraph.languages.templates.details import NamedRoute, RouteGroup, RouteMount
from codegraph.languages.templates.names import HOLE, PATTERNS

if TYPE_CHECKING:
    from codegraph.graph.keyed.templates import Kind

_MAX_DEPTH = 8
_AUTH_URLS = ex.imported("django.contrib.auth.urls")
_AUTH_NAMES = lazy_regex(r"log(?:in|out)|password_(?:change|reset)\w*")


class Group(NamedTuple):
    """A list of URL patterns, a router, a blueprint or an application, by its variable."""

    path: str
    name: str


class Route(NamedTuple):
    """A name that is declared at a place. `view` is the id of its view, or "" if unknown."""

    name: str
    place: KeyAt
    group: Group
    view: str


class NamedRoutes(Part):
    """The named routes of one snapshot."""

    def __init__(self, kind: "Kind") -> None:
        super().__init__(kind)
        self._in_file: dict[str, list[Route]] = memo()
        self._by_key: dict[str, list[Route]] = memo()
        self._prefixes: dict[Route, set[str]] = memo()
        self._targets: dict[KeyAt, list[Route]] = memo()

    def _group(self, path: str, expression: str) -> Group:
        """Return the group that an expression means. A local variable counts by its name."""
        if not expression or expression.startswith(ex.UNKNOWN):
            return Group(path, expression)
        value = self.evaluator.evaluate(path, expression)
        if value.kind == values.MODULE:
            return Group(value.path, PATTERNS)
        return (
            Group(value.path, value.name)
            if value.kind == values.SYMBOL
            else Group(path, expression)
        )

    def _symbol(self, path: str, expression: str) -> str:
        value = self.evaluator.evaluate(path, expression)
        return node_id(value.path, value.name) if value.kind == values.SYMBOL else ""

    def declared_in(self, path: str) -> list[Route]:
        """Return the names that a file declares, with those that its routers generate."""
        if path not in self._in_file:
            found = self._in_file[path] = []  # A router may lead back to this file.
            for place in self.provided(path, names.URL, names.LAYOUT):
                if place.key.namespace == names.URL:
                    name, group, view = NamedRoute(*place.key.detail)
                    symbol = self._symbol(path, view) if view else self._decorated(place)
                    found.append(Route(name, place, self._group(path, group), symbol))
                elif place.key.name == names.ROUTER_KEY:
                    found += self._generated(place)
            self._in_file[path] = found
        return self._in_file[path]

    def _decorated(self, place: KeyAt) -> str:
        definition = self.graph.definition(node := self.kind.node_at(*place))
        return node if definition and definition.kind in ("function", "method") else ""

    def _generated(self, place: KeyAt) -> Iterator[Route]:
        """Yield the names that a REST framework router makes for a view set."""
        base, router, expression = NamedRoute(*place.key.detail)
        cls, group = (
            self.evaluator.evaluate(place.path, expression),
            self._group(place.path, router),
        )
        if cls.kind != values.SYMBOL:
            return
        classes = self.evaluator.ancestry(cls).classes
        base = base or self._model_name(cls)
        for action in ("list", "detail") if base else ():
            yield Route(f"{base}-{action}", place, group, node_id(cls.path, cls.name))
        for owner in classes if base else ():
            for action_at in self.provided(owner.path, names.LAYOUT):
                method = self.kind.node_at(*action_at)
                is_own = split_id(method)[1].rpartition(".")[0] == owner.name
                if action_at.key.name == names.ACTION_KEY and is_own:
                    yield Route(f"{base}-{action_at.key.detail}", place, group, method)

    def _model_name(self, view_set: values.Value) -> str:
        query = self.evaluator.member(view_set, "queryset")
        if query.kind != values.SYMBOL:
            return ""
        found = re.search(rf"(\w+){ex.STEP}objects\b", self.evaluator.definition(query).value)
        return found[1].lower() if found else ""

    @memoized
    def _generated_by_key(self) -> dict[str, list[Route]]:
        found: dict[str, list[Route]] = {}
        for path in dict.fromkeys(each.path for each in self.kind.providers(names.ROUTER_KEY)):
            for route in self.declared_in(path):
                if route.place.key.name == names.ROUTER_KEY:
                    found.setdefault(names.url_key(route.name), []).append(route)
        return found

    def _with_key(self, key_name: str) -> list[Route]:
        if key_name not in self._by_key:
            paths = dict.fromkeys(each.path for each in self.kind.providers(key_name))
            written = [
                r for p in paths for r in self.declared_in(p) if r.place.key.name == key_name
            ]
            generated = self._generated_by_key.get(key_name, []) if "-" in key_name else []
            self._by_key[key_name] = written + generated
        return self._by_key[key_name]

    @memoized
    def _mounts(self) -> dict[Group, list[KeyAt]]:
        found: dict[Group, list[KeyAt]] = {}
        for place in self.kind.providers(names.MOUNT_KEY):
            child = self._group(place.path, RouteMount(*place.key.detail).child)
            found.setdefault(child, []).append(place)
        return found

    def _own(self, group: Group) -> RouteGroup:
        declared = (key for _, key in self.provided(group.path, names.LAYOUT))
        groups = (RouteGroup(*key.detail) for key in declared if key.name == names.GROUP_KEY)
        return next(
            (each for each in groups if each.group == group.name), RouteGroup(group.name, "")
        )

    def _prefixes_of(self, group: Group, line: int, depth: int = 0) -> set[str]:
        """Return what may come before the name of a route that a group gets on a line."""
        own = self._own(group)
        mounts = self._mounts.get(group, []) if depth < _MAX_DEPTH else []
        # `urlpatterns = [path("", include((urlpatterns, "shop")))]` wraps only earlier lines.
        wrapping = [m for m in mounts if self._parent(m) == group]
        later = [m for m in wrapping if m.key.line > line][:1]
        found = set()
        for place in later or [m for m in mounts if m not in wrapping]:
            mount = RouteMount(*place.key.detail)
            application = mount.application or ("" if later else own.namespace)
            spaces = {application, mount.instance} - {""} or {""}
            outer = self._prefixes_of(self._parent(place), place.key.line, depth + 1)
            found |= {f"{start}{space}." if space else start for start in outer for space in spaces}
        if not later and (own.is_root or self._is_root_module(group)):
            found.add("")
        if found:
            return found
        if group.name != PATTERNS and PATTERNS in self.files.outline(group.path).definitions:
            # Such a list is most likely added to the file's own.
            return self._prefixes_of(Group(group.path, PATTERNS), line, depth + 1)
        return {f"{HOLE}{own.namespace}." if own.namespace else HOLE}

    def _parent(self, mount: KeyAt) -> Group:
        return self._group(mount.path, RouteMount(*mount.key.detail).parent)

    def _is_root_module(self, group: Group) -> bool:
        module = "." + group.path.removesuffix(".py").removesuffix("/__init__").replace("/", ".")
        return group.name == PATTERNS and module.endswith(self._root_modules)

    @memoized
    def _root_modules(self) -> tuple[str, ...]:
        named = re.findall(r"""ROOT_URLCONF *= *["']([\w.]+)""", self.setting_text("ROOT_URLCONF"))
        return tuple(f".{each}" for each in named)

    def _answers(self, route: Route, use: KeyAt) -> bool:
        wanted: str = use.key.detail.replace(":", ".")
        if wanted.startswith("."):  # Flask looks for it in the current blueprint.
            own = {each.group for each in self.declared_in(use.path)}
            return route.name == wanted[1:] and (not own or route.group in own)
        if route not in self._prefixes:
            self._prefixes[route] = self._prefixes_of(route.group, route.place.key.line)
        name = route.name.replace(":", ".")
        return any(
            fnmatchcase(
                f".{wanted}",
                f"{HOLE}.{start[1:]}{name}" if start[:1] == HOLE else f".{start}{name}",
            )
            for start in self._prefixes[route]
        )

    def targets(self, use: KeyAt) -> list[Route]:
        """Return the routes that a use of a name may mean."""
        if use not in self._targets:
            self._targets[use] = self._find_targets(use)
        return self._targets[use]

    def _find_targets(self, use: KeyAt) -> list[Route]:
        return [route for route in self._with_key(use.key.name) if self._is_target(route, use)]

    def _is_target(self, route: Route, use: KeyAt) -> bool:
        # A test's own routes are not those of the application.
        is_in_reach = not self.graph.is_test(route.place.path) or self._is_beside(route, use)
        return is_in_reach and self._answers(route, use)

    @staticmethod
    def _is_beside(route: Route, use: KeyAt) -> bool:
        return use.path.startswith(route.place.path.rpartition("/")[0])

    def _link(self, use: KeyAt, target: str) -> Link:
        """Link a use of a name to a node.

        A page that links to a view does not run it, so the change goes no further. A test does.
        """
        return self.kind.link(use, target)._replace(passive=not self.graph.is_test(use.path))

    def _links_to(self, route: Route, target: str, budget: Budget | None) -> Iterator[Link]:
        for use in self.kind.consumers(names.url_key(route.name), budget):
            if self._is_target(route, use) and (link := self._link(use, target)).source != target:
                yield link

    def links_from(self, path: str) -> Iterator[Link]:
        for use in self.consumed(path, names.URL):
            links = (self._link(use, route.view) for route in self.targets(use) if route.view)
            yield from (link for link in links if link.source != link.target)

    def dependents(self, node: str, homes: Sequence[str], budget: Budget | None) -> Iterator[Link]:
        """Yield the uses of the names of a view. `homes` are the files that may declare them."""
        routes = [route for home in homes for route in self.declared_in(home)]
        if any(key.name == names.ACTION_KEY for key in self.kind.provided_by(node)):
            routes += [each for listed in self._generated_by_key.values() for each in listed]
        for route in dict.fromkeys(routes):
            yield from self._links_to(route, node, budget) if route.view == node else ()

    def users_of_names_in(self, node: str, budget: Budget | None) -> Iterator[Link]:
        """Yield the uses of the names that a node such as `urlpatterns` declares."""
        for route in self.declared_in(split_id(node)[0]):
            if route.view != node and self.kind.node_at(*route.place) == node:
                yield from self._links_to(route, node, budget)

    def stale_uses(self, before: "Kind", change: GraphChange) -> Iterator[StaleUse]:
        """Yield the uses of the names that a change removes, or puts in another namespace."""
        old = before.routes
        if self._includes_another_package(old, change):
            return
        for key_name in sorted({names.url_key(r.name) for r in old._in_doubt(self, change)}):
            for use in self.kind.consumers(key_name):
                if self.targets(use) or not (lost := old.targets(use)):
                    continue
                if self._is_packaged(use.key.detail) or self.is_new_in_test(before, change, use):
                    continue
                place = lost[0].place
                message = f"the URL name `{use.key.detail}` is no longer declared in {place.path}"
                if any(route.place.path == place.path for route in self._with_key(key_name)):
                    message = f"the URL name `{use.key.detail}` now has another namespace"
                yield StaleUse(
                    use.path, use.key.line, use.key.word, message, before.cause_of(change, place)
                )

    def _in_doubt(self, new: "NamedRoutes", change: GraphChange) -> Iterable[Route]:
        """Return the routes that a change may take a name from. This is its older side."""
        differing = [
            (path, key)
            for path in change.paths
            for one, other in ((self.kind, new.kind), (new.kind, self.kind))
            for key in one.keys_missing_from(other, path)
        ]
        paths = {path for path, _ in differing}
        if any(
            key.name in (names.GROUP_KEY, names.MOUNT_KEY, names.ACTION_KEY) for _, key in differing
        ):
            for mark in (names.ROUTES_KEY, names.ROUTER_KEY):
                paths.update(each.path for each in self.kind.providers(mark))
        return (route for path in paths for route in self.declared_in(path))

    def _includes_another_package(self, old: "NamedRoutes", change: GraphChange) -> bool:
        """Return whether a change includes a package's routes, which may have any name."""
        gained = (
            KeyAt(p, k) for p in change.paths for k in self.kind.keys_missing_from(old.kind, p)
        )
        for path, key in gained:
            child = RouteMount(*key.detail).child if key.name == names.MOUNT_KEY else ""
            if (
                child.startswith(ex.IMPORT)
                and self.evaluator.evaluate(path, child).kind == values.EXTERNAL
            ):
                return child != _AUTH_URLS
        return False

    def _is_packaged(self, name: str) -> bool:
        mounts = self.kind.providers(names.MOUNT_KEY) if _AUTH_NAMES.fullmatch(name) else ()
        return any(RouteMount(*each.key.detail).child == _AUTH_URLS for each in mounts)
