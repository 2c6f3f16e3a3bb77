"""The HTTP endpoints of one snapshot: where each is served, and who calls it."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import suppress
from posixpath import dirname
from typing import NamedTuple, TypeVar

from codegraph.base.memo import memo, memoized
from codegraph.base.regex import lazy_regex
from codegraph.graph.file_kinds import example_folder_of
from codegraph.graph.linker import Budget, Linker
from codegraph.graph.schema import ENDPOINT_PREFIX, Impacts, Link, node_id, split_id
from codegraph.languages import language_name
from codegraph.languages.core import facts
from codegraph.languages.core.paths import folders_above, join_path
from codegraph.languages.core.routes import urls
from codegraph.languages.core.routes.declared import Group, Mount, Request, Route, Router
from codegraph.languages.core.routes.reader import ROOT_SETTING, RouteReader, RouteReaders
from codegraph.languages.core.source import as_source
from codegraph.languages.keys.http import (
    INCLUDES_KEY,
    NEXTJS_ENDINGS,
    REQUEST_KEY,
    SERVES_KEY,
    URL_KEY,
    serves_by_name,
    words_in,
)
from codegraph.model.graph import Certainty

T = TypeVar("T")

_MANIFESTS = ("package.json", "pyproject.toml", "setup.py", "go.mod", "pom.xml", "build.gradle")
_MAX_PREFIXES, _MAX_MOUNT_DEPTH = 8, 20
_MAX_URL_FUNCTION_BYTES = 600  # In bytes, with its docstring.
_RETURNS_STRING = lazy_regex(
    rb"""(?:\A|return)[\s(]*+(?:[\w.]++ ?\+ ?|fmt\.Sprintf\()?f?["'`](?!"{2}).*"""
)


class Endpoint(NamedTuple):
    """A route with all its prefixes. `path` declares it, within the symbol or file `holder`.

    If `is_handler`, the holder answers it. Otherwise what is named on `lines` does.
    """

    method: str
    route: str
    path: str
    line: int = 0
    lines: range = range(0)
    holder: str = ""
    is_handler: bool = False
    router: Router | None = None

    @property
    def id(self) -> str:
        return f"{ENDPOINT_PREFIX}{self.method} {self.route}"

    def link_from(self, node: str, certainty: Certainty = "inferred") -> Impacts:
        """Return the edge by which a change to `node` reaches this endpoint."""
        return Impacts(self.id, node, "http", certainty, self.path, self.line, home=self.path)

    def match_request(self, request: Request) -> Certainty | None:
        """Return how certain it is that a request reaches this endpoint, or None if it cannot."""
        allowed = urls.accepts_method(self.method, request.method)
        return urls.match_route(request.url, self.route) if allowed else None


class Endpoints:
    """Finds the endpoints of a snapshot, and their callers.

    `serves` says whether a file's routes count. Those in a test are made to be thrown away.
    """

    def __init__(
        self, linker: Linker, serves: Callable[[str], bool], is_test: Callable[[str], bool]
    ) -> None:
        self._linker, self._files = linker, linker.files
        self._serves, self._is_test = serves, is_test
        self._examples: dict[str, str] = memo()
        self.readers = RouteReaders(self._files, self.source, linker.evaluator)
        self._declared: dict[str, list[Endpoint]] = memo()
        self._mounted: dict[Router, list[Mount]] = memo()
        self._naming: dict[str, list[str]] = memo()
        self._texts: dict[str, list[tuple[str, bytes, bool]]] = memo()

    def _example_of(self, path: str) -> str:
        if path not in self._examples:
            self._examples[path] = example_folder_of(path, self._files)
        return self._examples[path]

    def source(self, path: str) -> bytes:
        """Return a file's source.

        It is empty for a skipped file, which may be too much for a parser.
        """
        content = None if self._files.why_skipped(path) else self._files.content(path)
        return as_source(content or b"")

    def _read(self, path: str, part: Callable[[RouteReader], list[T]]) -> list[T]:
        self._files.loader.pulse()
        # Error recovery can give a node any shape, and names can lead in a circle.
        with suppress(IndexError, RecursionError):
            if reader := self.readers.for_file(path):
                return part(reader)
        return []

    def mounts_in(self, path: str) -> list[Mount]:
        """Return the places where a file mounts one router on another."""
        return self._read(path, lambda reader: reader.mounts) if self._serves(path) else []

    def requests_in(self, path: str) -> list[Request]:
        """Return the requests in a file whose URL can be read."""
        if self._files.is_source(path):
            return self._read(path, lambda reader: reader.requests)
        keys = (key for key in self._files.keys(path) if key.name == REQUEST_KEY)
        return [Request(key.detail[0], urls.Url(*key.detail[1:]), key.line) for key in keys]

    def prefixed_routers_in(self, path: str) -> list[Group]:
        """Return the routers in a file that are made with a prefix."""
        return self._read(path, lambda r: list(r.prefixed_groups())) if self._serves(path) else []

    def declared_in(self, path: str) -> list[Endpoint]:
        """Return a file's endpoints, even a test's.

        Those of a test only keep its requests from matching another route.
        """
        if path not in self._declared:
            routes = self._read(path, lambda reader: reader.routes)
            self._declared[path] = [
                each for route in routes for each in self._endpoints_of(path, route)
            ]
        return self._declared[path]

    def served_in(self, path: str) -> list[Endpoint]:
        """Return the endpoints of a file that others may call."""
        return self.declared_in(path) if self._serves(path) else []

    @memoized
    def route_files(self) -> list[str]:
        """The files that may serve routes, in order."""
        by_name = filter(serves_by_name, self._files.ending_with(*NEXTJS_ENDINGS))
        return sorted(filter(self._serves, {*self._files.mentioning(SERVES_KEY), *by_name}))

    def all_endpoints(self) -> Iterator[Endpoint]:
        return (each for path in self.route_files for each in self.served_in(path))

    def _endpoints_of(self, path: str, route: Route) -> Iterator[Endpoint]:
        outline = self._files.outline(path)
        line = route.lines[-1] if route.is_definition else route.line
        name = outline.symbol_at(line)
        is_handler = bool(route.is_definition and name) and (
            outline.definitions[name].line in route.lines
        )
        holder = node_id(path, name)
        for prefix in self._prefixes(route.group, {}, 0):
            whole = urls.normalize_route(urls.join_url(prefix, route.pattern))
            yield Endpoint(
                route.method,
                whole,
                path,
                route.line,
                route.lines,
                holder,
                is_handler,
                route.group.router,
            )

    def _prefixes(
        self, group: Group, visited: dict[Group, list[str] | None], depth: int
    ) -> list[str]:
        """Return the full prefixes of a group of routes.

        `visited` has None for each router on the way here, to stop at a circle of mounts.
        """
        router, own = group
        if known := visited.get(group):
            return known
        if depth > _MAX_MOUNT_DEPTH:
            return [urls.HOLE]
        visited[group] = None
        inside = {each.router for each, known in visited.items() if known is None}
        found = [
            urls.join_url(outer, mount.prefix, "" if mount.replaces else own)
            for mount in self._mounts_of(router)
            if mount.parent.router not in inside
            for outer in self._prefixes(mount.parent, visited, depth + 1)
        ]
        prefixes = list(dict.fromkeys(found))[:_MAX_PREFIXES] or [
            self._unmounted_prefix(router) + own
        ]
        visited[group] = prefixes
        return prefixes

    def _unmounted_prefix(self, router: Router) -> str:
        """Return the prefix of a router that nothing mounts: none, unless settings name another
        root.
        """
        defining = self._files.mentioning(facts.DEFINES_KEY + ROOT_SETTING)
        paths = (
            path
            for path in defining
            if self._example_of(path) in ("", self._example_of(router.path))
        )
        settings = filter(None, map(self.readers.for_file, paths))
        found = self._read(router.path, lambda reader: [reader.is_unmounted(router, settings)])
        return urls.UNMOUNTED if any(found) else ""

    def may_have_unseen_prefix(self, endpoint: Endpoint) -> bool:
        """Return whether an endpoint's router is a parameter that no known call supplies."""
        router = endpoint.router
        if router is None or self._mounts_of(router):
            return False
        return any(self._read(router.path, lambda reader: [reader.is_parameter(router)]))

    def _mounts_of(self, router: Router) -> list[Mount]:
        if router not in self._mounted:
            others = (
                each for path in self.files_using_router(router) for each in self.mounts_in(path)
            )
            own = self._read(router.path, lambda reader: reader.mounts)
            self._mounted[router] = [m for m in dict.fromkeys((*own, *others)) if m.child == router]
        return self._mounted[router]

    def files_using_router(self, router: Router) -> list[str]:
        """Return the other files that may add to a router, or mount it."""
        home = router.path
        if self._is_test(home):
            return []
        parts = home.removesuffix(".py").removesuffix("/__init__").split("/")
        modules = (".".join(parts[start:]) for start in range(len(parts)))
        paths = {path for each in modules for path in self._files.mentioning(INCLUDES_KEY + each)}
        paths.update(site.path for site in self._linker.importers(home))
        if name := self._files.outline(home).symbol_at(router.line).rpartition(".")[2]:
            for each in (name, facts.DEFAULT):  # It may come through a file that passes it on.
                if each == name or each in (self._files.outline(home).exports or ()):
                    paths.update(site.path for site in self._linker.sites(each, home))
        # How an example mounts a router says nothing of where the product serves it.
        serving = filter(self._serves, paths - {home})
        return sorted(
            path for path in serving if self._example_of(path) in ("", self._example_of(home))
        )

    def mounted_under(self, routers: Iterable[Router]) -> tuple[list[Router], list[str]]:
        """Return these routers with all that are mounted on them, and the files that may add to
        one.
        """
        found, paths = list(dict.fromkeys(routers)), set()
        for router in found:
            for path in (router.path, *self.files_using_router(router)):
                paths.add(path)
                mounted = (m.child for m in self.mounts_in(path) if m.parent.router == router)
                found += [each for each in dict.fromkeys(mounted) if each not in found]
        return found, sorted(paths)

    def behind_middleware(
        self, node: str, path: str, uses: Sequence[Link], budget: Budget | None
    ) -> Iterator[Link]:
        """Yield the endpoints before which a file runs the node as middleware."""
        home, name = split_id(node)
        defined = self._files.outline(home).definitions.get(name)
        lines = {use.line for use in uses if use.certainty != "possible"}
        # A router is handed to `use` in the same way.
        if not (lines and defined) or (self._serves(home) and defined.kind != "function"):
            return
        for router, prefix, where in self._read(path, lambda reader: reader.middleware):
            if lines.isdisjoint(where):
                continue
            later = (m for m in self.mounts_in(path) if m.line >= where.start)
            inner, homes = self.mounted_under(m.child for m in later if m.parent.router == router)
            start = "/".join(urls.fixed_segments(urls.normalize_route(prefix)))
            for other in dict.fromkeys((path, *(budget.allow(homes) if budget else homes))):
                for each in self.served_in(other):
                    is_later = each.router == router and other == path and each.line > where.start
                    fixed = "/".join(urls.fixed_segments(each.route))
                    if (is_later or each.router in inner) and (
                        not start or f"/{start}/" in f"/{fixed}/"
                    ):
                        yield each.link_from(node)

    def handled_by(self, node: str, path: str, uses: Sequence[Link]) -> Iterator[Link]:
        """Yield the endpoints of a file that a node handles, or whose declaration uses it."""
        for each in self.served_in(path):
            if each.is_handler:
                if each.holder == node:
                    yield each.link_from(node)
                continue
            for use in uses:
                if use.path == path and use.line in each.lines:
                    certainty: Certainty = "possible" if use.certainty == "possible" else "inferred"
                    yield each.link_from(node, certainty)

    def with_id(self, node: str, path: str | None = None) -> list[Endpoint]:
        """Return the endpoints with this id.

        With a `path`, return the one that is there, or was.
        """
        if path is None:
            return [each for each in self.all_endpoints() if each.id == node]
        method, _, route = node.removeprefix(ENDPOINT_PREFIX).partition(" ")
        return [Endpoint(method, route, path)]

    def callers(self, endpoint: Endpoint, budget: Budget | None = None) -> Iterator[Link]:
        """Yield an edge to each symbol that may send a request to the endpoint."""
        return (self._call(endpoint, *each) for each in self.requests_to(endpoint, budget))

    def _call(self, endpoint: Endpoint, path: str, request: Request, certainty: Certainty) -> Link:
        source = node_id(path, self._files.outline(path).symbol_at(request.line))
        return Impacts(source, endpoint.id, "http", certainty, path, request.line)

    def requests_to(
        self, endpoint: Endpoint, budget: Budget | None = None
    ) -> Iterator[tuple[str, Request, Certainty]]:
        """Yield each request that may reach an endpoint, with its file and its certainty."""
        paths = self._possible_callers(endpoint)
        for path in budget.allow(paths) if budget else paths:
            yield from self._requests_in(path, endpoint)

    def _possible_callers(self, endpoint: Endpoint) -> list[str]:
        words = words_in("/".join(urls.fixed_segments(endpoint.route)))
        if not words and endpoint.route != "/":
            return []
        # A client's base may hold the first words, but the last stands at the call.
        candidates = self._files_naming(words[-1] if words else "")
        return [path for path in candidates if self.may_call(path, endpoint.path)]

    def _requests_in(
        self, path: str, endpoint: Endpoint
    ) -> Iterator[tuple[str, Request, Certainty]]:
        for request in self.requests_in(path):
            certainty = endpoint.match_request(request)
            if certainty and not self._is_for_another(path, request, endpoint):
                yield path, request, certainty

    def may_call(self, caller: str, server: str) -> bool:
        """Return whether the file `caller` can be calling a route that `server` declares."""
        if example := self._example_of(server):
            return caller.startswith(example)
        if not self._is_test(caller) or language_name(caller) != language_name(server):
            return True
        # Each service has its `/health`, and its tests mean that one.
        own, other = self._project_of(caller), self._project_of(server)
        return own == other or not own or not other or "e2e" in caller

    def _project_of(self, path: str) -> str:
        """Return the nearest folder above a file that has a manifest, or ""."""
        for folder in folders_above(path):
            if any(join_path(folder, name) in self._files for name in _MANIFESTS):
                return folder
        return ""

    def _files_naming(self, word: str) -> list[str]:
        """Return the files with a word in a URL, then those that use a constant or function with
        it.
        """
        if word not in self._naming:
            direct = self._files.mentioning(URL_KEY + word)
            paths = set(direct)
            for path in filter(self._files.is_source, direct) if word else ():
                for name in () if self._is_test(path) else self._constants(path, word):
                    paths.update(self._files_using(path, name))
            # The likeliest come first, since a budget may cut the list short.
            self._naming[word] = [*direct, *sorted(paths.difference(direct))]
        return self._naming[word]

    def _files_using(self, path: str, name: str) -> Iterable[str]:
        """Return the files that may use a name which a file defines."""
        # Nearly every script has the word `default`, but only the file's importers mean this one.
        if name == facts.DEFAULT:
            return (site.path for site in self._linker.sites(name, path))
        return self._files.mentioning(name)

    def _constants(self, path: str, word: str) -> Iterator[str]:
        """Yield the variables and functions of a file that hold a URL with the word."""
        marks = [f"/{word}".encode()]
        for name, text, is_variable in self._texts_in(path):
            if marks[0] in text or (not is_variable and any(mark in text for mark in marks)):
                if is_variable:
                    marks.append(name.encode())
                yield name

    def _texts_in(self, path: str) -> list[tuple[str, bytes, bool]]:
        """Return the source of each variable, then the strings that each short function returns."""
        if path not in self._texts:
            source, found = self.source(path), []
            for each in self._files.outline(path).definitions.values():
                if each.kind == "variable":
                    text = b" ".join(source[span[0] : span[2]] for span in each.spans)
                    found.append((each.short_name, text, True))
                elif each.kind in ("function", "method") and each.spans:
                    body = source[each.spans[0][1] : each.spans[0][2]]
                    returned = (
                        _RETURNS_STRING.findall(body)
                        if len(body) <= _MAX_URL_FUNCTION_BYTES
                        else []
                    )
                    found += [(each.short_name, text, False) for text in returned]
            self._texts[path] = sorted(found, key=lambda each: not each[2])
        return self._texts[path]

    def _is_for_another(self, path: str, request: Request, endpoint: Endpoint) -> bool:
        """Return whether another endpoint fits a request better.

        A test means its own route, and `/users/me` wins over `/users/{id}` beside it.
        """
        if self._is_test(path) and path in self._files.mentioning(SERVES_KEY):
            own = self.declared_in(path)
            if any(each.match_request(request) or each.route.startswith("/{") for each in own):
                return True
        if (example := self._example_of(path)) and not self._example_of(endpoint.path):
            near = (home for home in self.route_files if self._example_of(home) == example)
            if any(
                each.match_request(request) == "inferred"
                for h in near
                for each in self.served_in(h)
            ):
                return True

        def fit(each: Endpoint) -> tuple[bool, int]:
            return each.match_request(request) == "inferred", len(urls.fixed_segments(each.route))

        homes = [endpoint.path, *self._sibling_files(endpoint, request)]
        if urls.needs_unknown_prefix(request.url, endpoint.route):
            homes = [home for home in self.route_files if self.may_call(path, home)]
        rivals = (
            each for home in homes for each in self.served_in(home) if each.match_request(request)
        )
        return any(fit(each) > fit(endpoint) for each in rivals)

    def _sibling_files(self, endpoint: Endpoint, request: Request) -> Iterator[str]:
        """Yield the files in an endpoint's folder that spell out a word it takes as a parameter."""
        words = {*filter(str.isalpha, request.url.path.split("/"))} - {*endpoint.route.split("/")}
        folder = dirname(endpoint.path)
        for path in self.route_files if words else ():
            if dirname(path) == folder and any(w.encode() in self.source(path) for w in words):
                yield path
