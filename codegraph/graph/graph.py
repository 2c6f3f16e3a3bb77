"""The graph of one snapshot. Nothing is linked until a question needs it."""

from collections import defaultdict
from collections.abc import Callable, Container, Iterable, Iterator
from copy import copy
from functools import partial
from itertools import islice
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.memo import memo
from codegraph.graph.fans import MARK, Fan, links_in
from codegraph.graph.keyed import KeyedLinks
from codegraph.graph.linker import Budget, Linker, Site
from codegraph.graph.schema import (
    ENTITY_PREFIX,
    PACKAGE_PREFIX,
    CodeFile,
    DependsOn,
    Impacts,
    Link,
    edge_type_of,
    is_key_node,
    node_id,
    split_id,
)
from codegraph.index.files import IndexedFiles
from codegraph.languages import language_name, language_of
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Definition
from codegraph.languages.core.names import dotted_prefixes
from codegraph.languages.core.values import Value

if TYPE_CHECKING:
    from codegraph.graph.stored.dependents import StoredDependents

_MAX_SAME_NAME_MEMBERS = 5


class _NameUses(NamedTuple):
    """The uses of one name: links by their target, and the uses on an unknown receiver.

    `search` names the search that found them. A file that the index does not list for the name
    adds its `own` links, and shares all else with the others.
    """

    links: dict[str, list[Link]]
    untyped: list[Site]
    search: str = ""
    own: Container[str] = ()


class SharedUses(NamedTuple):
    """Uses that reach several members: those of a base's member, or of an unknown receiver.

    A walk follows all that have one `name` only once. Those of one `search` and `name` are equal.
    """

    name: str
    search: str
    find_links: Callable[[], Iterable[Link]]

    def links_to(self, member: str) -> list[Link]:
        return [link for link in self.find_links() if link.source != member]


class Graph:
    """The nodes and edges of one snapshot, linked on demand and cached."""

    def __init__(self, files: IndexedFiles) -> None:
        self.files = files
        self.linker = Linker(files)
        self.keyed = KeyedLinks(self)
        self.stored: StoredDependents | None = None
        self.searcher = self.linker  # What finds the uses of a name. A stored graph has its own.
        self._name_uses: dict[tuple[str | None, str, bool, str], _NameUses] = memo()
        self._members: dict[tuple[str | None, str], list[str]] = memo()
        self._tests: dict[str, bool] = memo()
        self._importers: dict[str, list[Site]] = memo()
        self._outgoing: dict[str, dict[str, list[Link]]] = memo()
        self._module_uses: dict[str, list[Link]] = memo()
        self._later_bases: dict[tuple[str, bool], list[str]] = memo()
        self._inheriting_uses: dict[tuple[str | None, str, str], dict[str, list[Link]]] = memo()
        self._subclasses: dict[str, list[str]] = memo()
        self._recorded: dict[str, list[Link]] = {}

    def with_links(self, recorded: Iterable[Link]) -> "Graph":
        """Return a copy that also has the links that a reader recorded. The caches stay shared."""
        by_end: dict[str, list[Link]] = {}
        for link in recorded:
            for end in (link.source, link.target):
                by_end.setdefault(end, []).append(link)
        graph = copy(self)
        graph._recorded = by_end
        return graph

    def without_earlier_gaps(self) -> "Graph":
        """Return a graph that has not needed a broken manifest yet.

        A warm graph remembers those that earlier questions needed, which the next may not need.
        """
        if not self.files.broken_manifests:
            return self
        graph = Graph(IndexedFiles(self.files.snapshot, self.files.loader))
        graph._recorded = self._recorded
        return graph

    def nodes_with_recorded_dependents(self) -> list[str]:
        """Return the nodes to which a recorded link leads, or which such a node holds."""
        targets = {link.target for links in self._recorded.values() for link in links}
        return [node for target in targets for node in self.with_members(target)]

    def _recorded_dependents(self, node: str) -> Iterator[Link]:
        """Yield the recorded links to a node.

        One to a file or a class counts for all that it holds.
        """
        path, name = split_id(node)
        names = (*dotted_prefixes(name), "") if self._recorded and name else ()
        for holder in [node_id(path, each) for each in names] or [node]:
            found = (link for link in self._recorded.get(holder, ()) if link.target == holder)
            yield from (link._replace(target=node) for link in found if link.source != node)

    def definition(self, node: str) -> Definition | None:
        """Return a symbol's definition, or None for a file or a node that does not exist."""
        path, name = split_id(node)
        return self.files.outline(path).definitions.get(name) if name else None

    def __contains__(self, node: str) -> bool:
        is_entity = node.startswith(ENTITY_PREFIX) and node in self._recorded
        return is_entity or node in self.files or self.definition(node) is not None

    def with_members(self, node: str) -> list[str]:
        """Return the node and every symbol that it holds."""
        path, name = split_id(node)
        prefix = f"{name}." if name else ""
        members = (each for each in self.files.outline(path).definitions if each.startswith(prefix))
        return [node, *(node_id(path, each) for each in members)]

    def code_files(self) -> list[CodeFile]:
        """Return the files that have facts, in order: source, templates, settings and scripts."""
        return [CodeFile(path) for path in self.files.paths if self.files.has_facts(path)]

    def is_test(self, path: str) -> bool:
        if path not in self._tests:
            parsed = self.files.is_source(path)
            self._tests[path] = parsed and language_of(path).is_test(path, self.files)
        return self._tests[path]

    def _has_only_tests(self, path: str) -> bool:
        return self.is_test(path) and not self.linker.evaluator(path).resolver.tests_beside_code

    def code_links_from(self, file: CodeFile) -> Iterator[Link]:
        """Yield the edges from the code in a file to what it uses. `keyed` has the others.

        A member of an unknown receiver is left out where too many members have its name.
        """
        path = file.path
        if not self.files.is_source(path):
            return
        yield from self.linker.import_edges(file)
        for use in self.files.all_uses(path):
            links = self.linker.links(path, use)
            if links is not None:
                yield from links
            else:
                for member in self._few_members_named(use.name, path):
                    found = self._possible_links(member, [Site(path, use)])
                    yield from (link for link in found if link.source != member)

    def dependencies(self, node: str) -> list[Link]:
        """Return what a node's own source names, with its recorded links."""
        if is_key_node(node):
            return list(self.keyed.kind_of(node).declarations(node))
        path = split_id(node)[0]
        if path not in self._outgoing:
            by_source: dict[str, list[Link]] = defaultdict(list)
            for link in (*self.code_links_from(CodeFile(path)), *self.keyed.named_in(path)):
                if isinstance(link, DependsOn):
                    by_source[link.source].append(link)
            self._outgoing[path] = by_source
        recorded = (link for link in self._recorded.get(node, ()) if link.source == node)
        return [*self._outgoing[path][node], *recorded]

    def _few_members_named(self, name: str, sample_path: str) -> list[str]:
        """Return the members with a name in a file's language, or none if there are too many."""
        language, defines = language_name(sample_path), facts.DEFINES_KEY + name

        def members_in(paths: Iterable[str]) -> Iterator[str]:
            for path in (path for path in paths if language_name(path) == language):
                found = self.files.members_named(path, name)
                yield from (node_id(path, e.name) for e in found if self._has_code(path, e))

        if (language, name) not in self._members:
            # A few prove that there are too many, so one more `get` outdates no stored link.
            sample = members_in(self.files.some_mentioning(defines))
            are_many = any(islice(sample, _MAX_SAME_NAME_MEMBERS, None))
            members = [] if are_many else list(members_in(self.files.mentioning(defines)))
            self._members[language, name] = members
        return self._members[language, name]

    def count_same_name(self, node: str) -> int:
        """Count the files that define a symbol with the node's name."""
        name = split_id(node)[1].rpartition(".")[2]
        return len(self.files.mentioning(facts.DEFINES_KEY + name)) if name else 1

    def _has_code(self, path: str, member: Definition) -> bool:
        owner = self.files.outline(path).definitions.get(member.owner)
        return owner.kind != "interface" if owner else member.kind == "method"

    def _possible_links(self, member: str, sites: Iterable[Site]) -> Iterator[Link]:
        """Yield links to a member from uses whose receiver is unknown."""
        home = split_id(member)[0]
        private = self._has_only_tests(home)  # Other files do not call into a test.
        for path, use in sites:
            if path == home or not private:
                source, passive = node_id(path, use.scope), bool(use.flags & facts.SCRIPT)
                edge = edge_type_of(use.kind)
                rest = passive, False, False, None, "", bool(use.flags & facts.DEFERRED)
                yield edge(source, member, use.kind, "possible", path, use.line, *rest)

    def fans(self, visit: str, reported: set[str] | None) -> list[Fan]:
        """Return the links of `dependents` for a walk. `visit` is a node, with its home if any."""
        fans = self.stored.fans(visit, reported) if self.stored else None
        if fans is not None and not self._recorded:
            return fans
        node, _, home = visit.partition(MARK)
        if fans is None:
            return [Fan(self, self.dependents(node, None, reported, home))]
        recorded = list(self._recorded_dependents(node))
        return [*fans, Fan(self, recorded)] if recorded else fans

    def dependents(
        self,
        node: str,
        budget: Budget | None = None,
        reported: set[str] | None = None,
        home: str = "",
    ) -> list[Link]:
        """Return what a change to the node reaches in one step.

        With a budget the search is cut short, and leaves out what is only `possible`. Members of
        one name share most of their callers: a walk that passes `reported` gets those only once.
        `home` is that of the link which led to the node.
        """
        if node.startswith(ENTITY_PREFIX):
            return list(self._recorded_dependents(node))
        visit = f"{node}{MARK}{home}" if home else node
        if self.stored and not budget and (fans := self.stored.fans(visit, reported)) is not None:
            links = links_in(fans)
        elif is_key_node(node):
            links = list(self.keyed.kind_of(node).users(node, home, budget))
        elif node.startswith(PACKAGE_PREFIX):
            files = map(CodeFile, self.files.sources())
            links = [link for file in files for link in self._package_links(file, node)]
        else:
            links = self._code_dependents(node, budget, set() if reported is None else reported)
        links += self._recorded_dependents(node)
        return [link for link in links if not budget or link.certainty != "possible"]

    def _code_dependents(self, node: str, budget: Budget | None, reported: set[str]) -> list[Link]:
        links: list[Link] = []
        for each in self.uses_of(node, budget):
            if not isinstance(each, SharedUses):
                links.append(each)
            elif each.name not in reported:
                reported.add(each.name)
                links += each.links_to(node)
        return [*links, *self.keyed.dependents(node, links, budget), *self.implied_links(node)]

    def uses_of(self, node: str, budget: Budget | None) -> Iterator[Link | SharedUses]:
        """Yield the links to a file or a symbol from ordinary code."""
        path, definition = split_id(node)[0], self.definition(node)
        if definition is None:
            return self._file_dependents(CodeFile(path), budget)
        return self._symbol_dependents(path, definition, budget)

    def implied_links(self, node: str) -> list[Link]:
        """Return the links to a file or a symbol that rest on a language's conventions alone."""
        path = split_id(node)[0]
        if not language_name(path):
            return []
        resolver = self.linker.evaluator(path).resolver
        implied = resolver.implied_dependents(path, self.definition(node))
        return [Impacts(each.path, node, each.kind, each.certainty, None, None) for each in implied]

    def _package_links(self, file: CodeFile, package: str) -> Iterator[Link]:
        if any(module.path == package for module, _ in self.linker.imports(file.path)):
            yield from (link for link in self.code_links_from(file) if link.target == package)

    def importers(self, path: str, budget: Budget | None = None) -> list[Site]:
        """Return the imports that load a file."""
        if budget:
            return self.linker.importers(path, budget)
        if path not in self._importers:
            self._importers[path] = self.searcher.importers(path)
        return self._importers[path]

    def _file_dependents(self, file: CodeFile, budget: Budget | None) -> Iterator[Link]:
        for importer, use in self.importers(file.path, budget):
            source = node_id(importer, use.scope)
            yield DependsOn(source, file.path, "import", "resolved", importer, use.line)
        yield from self.uses_of_module(file.path, budget)

    def uses_of_module(self, path: str, budget: Budget | None) -> list[Link]:
        """Return the uses that pass the module itself on, and do not just take a name from it."""
        if not budget and path in self._module_uses:
            return self._module_uses[path]
        if not budget and (stored := self.searcher.stored_uses_of_module(path)) is not None:
            return stored
        evaluate = self.linker.evaluator
        names = dict.fromkeys(
            (importer, use.name)
            for importer, use in self.importers(path, budget)
            if (self.linker if budget else self.searcher).binds_module(importer, use)
        )
        for key in evaluate(path).resolver.import_keys(path) if language_name(path) else ():
            in_strings = self.files.mentioning(facts.IN_STRING_KEY + key)
            names |= {(p, key): None for p in (budget.allow(in_strings) if budget else in_strings)}
        sites = (Site(p, use) for p, name in names for use in self.searcher.uses(p, name))
        whole = (site for site in sites if not site.use.flags & facts.QUALIFIER)
        links = self._link_sites(whole if language_name(path) else sites).links.get(path, [])
        if not budget:
            self._module_uses[path] = links
        return links

    def _symbol_dependents(
        self, path: str, definition: Definition, budget: Budget | None
    ) -> Iterator[Link | SharedUses]:
        node = node_id(path, definition.name)
        found = self._search(definition.short_name, path, budget)
        named = found.links.get(node, [])
        yield from named
        for link in named:
            if link.on_load and link.path and link.source != link.path:
                yield link._replace(source=link.path, certainty="possible")
        if owner := self.linker.owner(path, definition):
            yield from self._member_dependents(path, definition, owner, found, budget)
            return
        # Whoever holds the whole module may use any of it, and most likely its default export.
        for link in found.links.get(path, ()):
            yield link._replace(target=node, certainty="inferred")
        if not budget:
            exports = self.files.outline(path).exports
            if exports is None or definition.name in exports:
                for link in self.uses_of_module(path, None):
                    yield link._replace(target=node, certainty="possible")
            if definition.decorators and not named and not self.is_test(path):
                # Nothing names it, so a decorator must have put it where it is called from.
                yield DependsOn(path, node, "reference", "possible", path, definition.line)

    def _member_dependents(
        self,
        path: str,
        member: Definition,
        holder: Value,
        found: _NameUses,
        budget: Budget | None,
    ) -> Iterator[Link | SharedUses]:
        node, cls = node_id(path, member.name), node_id(holder.path, holder.name)
        evaluator = self.linker.evaluator(path)
        owner = evaluator.definition(holder)
        is_named = node in found.links
        is_constructor = member.short_name in evaluator.resolver.constructors
        if is_constructor:
            yield from self._search(owner.short_name, path, budget, subclasses=True).links.get(
                node, ()
            )
        else:
            for base in self._overridden_members(cls, member.short_name, mixins=not budget):
                if inherited := found.links.get(base):
                    is_named = True
                    search = path if base in found.own else found.search
                    yield SharedUses(base, search, partial(_as_overridden, inherited, node))
            if found.untyped and not budget and self._has_code(path, member):
                # Other files do not call into a test.
                home = path if self._has_only_tests(path) else ""
                callers = f"{language_name(path)} {home} {member.short_name}"
                is_named |= not home or any(site.path == home for site in found.untyped)
                find_links = partial(self._possible_links, node, found.untyped)
                yield SharedUses(callers, found.search, find_links)
        is_part_of_type = owner.kind in ("interface", "enum") or (
            owner.flags & facts.RECORD and member.kind == "variable"
        )
        if is_part_of_type or (
            evaluator.resolver.is_called_implicitly(member) and not is_constructor
        ):
            yield Impacts(cls, node, "member", "inferred", path, member.line)
        elif (
            is_constructor
            or not is_named
            or member.kind in ("variable", "class")
            or not evaluator.ancestry(holder).complete
        ):
            # A framework, a metaclass or a computed name may reach it, for whoever has the class.
            yield Impacts(cls, node, "member", "possible", path, member.line)

    def _overridden_members(self, cls: str, name: str, *, mixins: bool) -> list[str]:
        """Return the members that this class's member overrides.

        A mixin overrides what comes after it in a subclass's bases, without inheriting it.
        """
        if (cls, mixins) not in self._later_bases:
            subclasses = self.subclasses(cls) if mixins else ()
            mixed = (
                subclass
                for subclass in subclasses
                if (found := self.definition(subclass)) and len(found.bases) > 1
            )
            orders = map(self.ancestors, (cls, *mixed))
            later = (
                base for order in orders if cls in order for base in order[order.index(cls) + 1 :]
            )
            self._later_bases[cls, mixins] = list(dict.fromkeys(later))
        return [
            f"{base}.{name}" for base in self._later_bases[cls, mixins] if f"{base}.{name}" in self
        ]

    def overridden_member(self, path: str, member: Definition) -> str | None:
        """Return the nearest member that this one overrides."""
        if member.short_name in self.linker.evaluator(path).resolver.constructors:
            return None
        bases = self._overridden_members(
            node_id(path, member.owner), member.short_name, mixins=False
        )
        return bases[0] if bases else None

    def ancestors(self, cls: str) -> list[str]:
        """Return the class and its bases, in lookup order."""
        path, name = split_id(cls)
        ancestry = self.linker.evaluator(path).ancestry(Value(values.SYMBOL, path, name))
        return [node_id(each.path, each.name) for each in ancestry.classes]

    def subclasses(self, cls: str, budget: Budget | None = None) -> list[str]:
        """Return the direct and indirect subclasses of a class."""
        if not budget and cls in self._subclasses:
            return self._subclasses[cls]
        found, seen = [cls], {cls}
        for base in found:
            path, name = split_id(base)
            for link in self._inheriting(name.rpartition(".")[2], path, budget).get(base, ()):
                subclass = self.definition(link.source) if link.kind == "inherit" else None
                if subclass and subclass.bases and link.source not in seen:
                    seen.add(link.source)
                    found.append(link.source)
        if not budget:
            self._subclasses[cls] = found[1:]
        return found[1:]

    def _inheriting(self, name: str, home: str, budget: Budget | None) -> dict[str, list[Link]]:
        """Link the uses of a name as a base class, and perhaps others."""
        if budget:
            return self._search(name, home, budget).links
        key = language_name(home), name, home if name == facts.DEFAULT else ""
        if key not in self._inheriting_uses:
            sites = self.searcher.sites(name, home, only_passing_on=True)
            found = self._link_sites(site for site in sites if site.use.kind == "inherit")
            self._inheriting_uses[key] = found.links
        return self._inheriting_uses[key]

    def overrides(self, node: str, budget: Budget | None = None) -> list[Link]:
        """Return the members that override this one, and so must follow its signature."""
        path, member = split_id(node)[0], self.definition(node)
        if member is None or not member.owner or member.kind not in ("method", "property"):
            return []
        if member.short_name in self.linker.evaluator(path).resolver.constructors:
            return []
        subclasses = self.subclasses(node_id(path, member.owner), budget)
        candidates = (f"{subclass}.{member.short_name}" for subclass in subclasses)
        return [
            Impacts(other, node, "override", "inferred", split_id(other)[0], definition.line)
            for other in candidates
            if (definition := self.definition(other))
        ]

    def _search(
        self, name: str, home: str, budget: Budget | None, *, subclasses: bool = False
    ) -> _NameUses:
        """Link the uses of a name that `home` defines. With `subclasses`, their uses count too."""

        def follow(site: Site) -> bool:
            return subclasses or site.use.kind != "inherit"

        if budget:
            return self._link_sites(
                budget.limit_sites(self.searcher.sites(name, home, follow, budget))
            )
        # The search gives the same from any file that mentions the name, so those share a result.
        mentioning = self.files.mentioning(name)
        shared = name != facts.DEFAULT and home in mentioning
        key = (language_name(home), name, subclasses, "" if shared else home)
        if key not in self._name_uses:
            first = next((p for p in mentioning if language_name(p) == key[0]), None)
            if shared or first is None or name == facts.DEFAULT:
                found = self._link_sites(self.searcher.sites(name, home, follow))
                self._name_uses[key] = found._replace(search=f"{key[0]} {name} {key[3]}")
            else:
                own = self._link_sites(Site(home, use) for use in self.searcher.uses(home, name))
                others = self._search(name, first, None, subclasses=subclasses)
                self._name_uses[key] = _merge_uses(own, others) if own.links else others
        return self._name_uses[key]

    def forget_searches(self) -> None:
        """Drop the links that were found by name, which take most of a graph's memory."""
        self._name_uses = memo()

    def _link_sites(self, sites: Iterable[Site]) -> _NameUses:
        found = _NameUses(defaultdict(list), [])
        for site in sites:
            links = self.searcher.links(*site)
            if links is None:
                found.untyped.append(site)
            for link in links or ():
                found.links[link.target].append(link)
        return found


def _as_overridden(links: Iterable[Link], override: str) -> Iterator[Link]:
    """Yield a link to an override for each use of its base's member that may mean it."""
    for link in links:
        if not link.exclusive:
            yield Impacts(link.source, override, "override", "inferred", *link[4:])


def _merge_uses(own: _NameUses, shared: _NameUses) -> _NameUses:
    """Merge a file's own uses of a name with those of all other files."""
    links = {**shared.links}
    for target, found in own.links.items():
        links[target] = list(dict.fromkeys((*found, *links.get(target, ()))))
    return shared._replace(links=links, own=own.links)
