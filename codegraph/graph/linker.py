"""Turns the uses in one snapshot into links, and finds where a name is used."""

from collections import deque
from collections.abc import Callable, Iterable, Iterator
from posixpath import basename, splitext
from typing import NamedTuple

from codegraph.base.memo import memo
from codegraph.graph.library_objects import is_on_library_object
from codegraph.graph.schema import CodeFile, DependsOn, Link, edge_type_of, node_id
from codegraph.index.files import IndexedFiles
from codegraph.languages import family_of, language_name, language_of
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.evaluator import Evaluator
from codegraph.languages.core.facts import Definition, Use
from codegraph.languages.formats import format_of
from codegraph.model.graph import Certainty


class Site(NamedTuple):
    """A use, and the file that has it."""

    path: str
    use: Use


def in_order(sites: Iterable[Site]) -> list[Site]:
    """Return the distinct sites, by their place."""
    distinct = dict.fromkeys(sites)
    return sorted(distinct, key=lambda site: (site.path, site.use.line, site.use.expression))


def passes_name_on(use: Use) -> bool:
    """Return whether a use gives what it means another name: an alias, or that of a subclass."""
    return bool(use.flags & facts.ALIAS) or use.kind == "inherit"


class Budget:
    """A limit on how many more files a search may open, and how many uses it may resolve."""

    def __init__(self, files: int, uses: int) -> None:
        self.files_left, self._uses = files, uses
        self.ran_out = False
        self._opened: set[str] = set()
        self._refused: set[str] = set()

    @property
    def unopened(self) -> int:
        """The number of files that a search wanted, and was refused."""
        return len(self._refused - self._opened)

    def allow(self, paths: Iterable[str]) -> list[str]:
        """Return the paths that may be opened, and count them against the budget."""
        # No one name gets more than half, or a common one would leave nothing for the rest.
        share, allowed = (self.files_left + 1) // 2, []
        for path in paths:
            if path not in self._opened:
                if not share:
                    self.ran_out = True
                    self._refused.add(path)
                    continue
                self._opened.add(path)
                share, self.files_left = share - 1, self.files_left - 1
            allowed.append(path)
        return allowed

    def limit_sites(self, sites: Iterable[Site]) -> Iterator[Site]:
        """Yield sites until they have taken half of the uses that are left."""
        share = (self._uses + 1) // 2
        for number, site in enumerate(sites):
            if number == share:
                self.ran_out = True
                return
            self._uses -= 1
            yield site


class Linker:
    """Resolves the uses in one snapshot's files to what they mean."""

    def __init__(self, files: IndexedFiles) -> None:
        self.files = files
        self._evaluators: dict[str | None, Evaluator] = memo()
        self._by_key: dict[tuple[str | None, str], dict[str, list[Site]]] = memo()
        self._imports: dict[str, list[tuple[values.Value, Use]]] = memo()

    def evaluator(self, path: str) -> Evaluator:
        """Return the evaluator for a file's language."""
        language = language_name(path)
        if language not in self._evaluators:
            self._evaluators[language] = Evaluator(self.files, language_of(path).make_resolver)
        return self._evaluators[language]

    def target(self, path: str, use: Use) -> values.Value:
        """Return what a use means."""
        return self.evaluator(path).target(path, use)

    def owner(self, path: str, member: Definition) -> values.Value | None:
        """Return the type that holds a member, which may be in another file."""
        owner = values.Value(values.SYMBOL, path, member.owner)
        if member.owner in self.files.outline(path).definitions:
            return owner
        return self.evaluator(path).resolver.defining_type(owner) if member.owner else None

    def uses(self, path: str, name: str, *, only_passing_on: bool = False) -> list[Use]:
        """Return a file's uses of a name: all, or only those of `passes_name_on`."""
        uses = self.files.uses(path, name)
        return list(filter(passes_name_on, uses)) if only_passing_on else uses

    def files_using(self, name: str, *, only_passing_on: bool = False) -> list[str]:
        """Return the files in which a search looks for `uses` of a name, in order."""
        return self.files.mentioning(facts.PASSES_ON_KEY + name if only_passing_on else name)

    def links(self, path: str, use: Use) -> list[Link] | None:
        """Return the edges that a use makes.

        Returns None where only the name of a member is known, so that any member of that name may
        be meant.
        """
        if use.kind == "export":
            return []
        evaluator = self.evaluator(path)
        value = evaluator.target(path, use)
        if value is values.UNKNOWN or value.kind == values.MISSING:
            is_member = use.kind != "import" and use.expression.endswith(ex.STEP + use.name)
            is_open = is_member and value.via in ("", "member")
            is_foreign = is_open and is_on_library_object(evaluator, path, use.expression)
            return None if is_open and not is_foreign else []
        source, edge = node_id(path, use.scope), edge_type_of(use.kind)
        found: list[Link] = []
        passive = bool(use.flags & facts.SCRIPT) or (use.kind == "import" and not use.scope)
        on_load = use.kind == "call" and not use.flags & (facts.DEFERRED | facts.SCRIPT)
        rest = on_load, None, "", bool(use.flags & facts.DEFERRED)
        for meaning in (value, *value.others) if value.kind != values.COLLECTION else ():
            targets = []
            if meaning.kind == values.SYMBOL:
                targets.append(node_id(meaning.path, meaning.name))
                if use.kind == "call" and (constructor := self._constructor(evaluator, meaning)):
                    targets.append(node_id(constructor.path, constructor.name))
            elif meaning.kind == values.EXTERNAL and meaning.path:
                targets.append(meaning.path)
            elif meaning.kind == values.MODULE and use.kind != "import":
                is_data = language_name(meaning.path) is None
                if is_data or not use.flags & facts.QUALIFIER:
                    targets.append(meaning.path)
            certainty: Certainty = "resolved" if value.exact else "inferred"
            exclusive = meaning.via == values.SUPER
            found += [
                edge(source, target, use.kind, certainty, path, use.line, passive, exclusive, *rest)
                for target in targets
                if target != source
            ]
        return found

    @staticmethod
    def _constructor(evaluator: Evaluator, called: values.Value) -> values.Value | None:
        is_class = evaluator.definition(called).kind == "class"
        return evaluator.constructor(called) if is_class else None

    def imports(self, path: str) -> list[tuple[values.Value, Use]]:
        """Return each import of a file, with the module that it loads."""
        if path not in self._imports:
            rules, uses = self.evaluator(path).resolver, self.files.outline(path).imports
            loaded = [rules.imported_module(path, *ex.split_import(use.expression)) for use in uses]
            self._imports[path] = [
                (each, use)
                for module, use in zip(loaded, uses, strict=True)
                # An import that binds no name may load a whole package.
                for each in (module.alternatives if module.exact and not use.detail else (module,))
            ]
        return self._imports[path]

    def binds_module(self, path: str, use: Use) -> bool:
        """Return whether an import gives a file a module, and not a name from one."""
        return self.evaluator(path).evaluate(path, use.expression).kind == values.MODULE

    def stored_uses_of_module(self, path: str) -> list[Link] | None:
        """Return what `Graph.uses_of_module` gives, if that is stored."""
        return None

    def import_edges(self, file: CodeFile) -> Iterator[DependsOn]:
        """Yield an edge from a file to each other file that it imports."""
        for module, use in self.imports(file.path):
            if module.kind == values.MODULE and module.path != file.path:
                yield DependsOn(file.path, module.path, "import", "resolved", file.path, use.line)

    def importers(self, path: str, budget: Budget | None = None) -> list[Site]:
        """Return the imports that load a file."""
        found = [
            site
            for sample_path in self.importing_languages(path, budget)
            for key in self.evaluator(sample_path).resolver.import_keys(path)
            for site in self._imports_under(key, sample_path, budget).get(path, ())
        ]
        return in_order(found)

    def _imports_under(
        self, key: str, sample_path: str, budget: Budget | None
    ) -> dict[str, list[Site]]:
        """Return the imports of the files that mention a key, by the file that they load."""
        language = family_of(sample_path)
        if not budget and (language, key) in self._by_key:
            return self._by_key[language, key]
        mentioning = self.files.mentioning(facts.IMPORTS_KEY + key)
        importers = [path for path in mentioning if family_of(path) == language]
        by_file: dict[str, list[Site]] = {}
        for importer in budget.allow(importers) if budget else importers:
            for module, use in self.imports(importer):
                if module.kind == values.MODULE and module.path != importer:
                    by_file.setdefault(module.path, []).append(Site(importer, use))
        if not budget:
            self._by_key[language, key] = by_file
        return by_file

    def importing_languages(self, path: str, budget: Budget | None) -> Iterable[str]:
        """Return a sample path for each language that can import a file. Any may import data."""
        if language_name(path):
            return [path]
        # An import may leave out the extension, and an alias or a package's entry may lead to a
        # file under any name. For a template both are too rare for a quick search.
        may_be_renamed = not budget or format_of(path) != "template"
        name = basename(path)
        names = (name, splitext(name)[0]) if may_be_renamed else (name,)
        keys = (facts.IMPORTS_KEY + each for each in names)
        found = [importer for key in keys for importer in self.files.mentioning(key)]
        if may_be_renamed and self.files.named("package.json", "tsconfig.json", "jsconfig.json"):
            found.append("a.ts")
        return {language_name(each): each for each in found}.values()

    def sites(
        self,
        name: str,
        home: str,
        follow: Callable[[Site], bool] = lambda site: site.use.kind != "inherit",
        budget: Budget | None = None,
        *,
        only_passing_on: bool = False,
    ) -> Iterator[Site]:
        """Yield every use that may mean the `name` that the file `home` defines.

        Where `follow` agrees, the search goes on under the name that an alias or a subclass gives.
        """
        language = family_of(home)
        waiting = deque([(name, home)])
        searched: set[tuple[str, str]] = set()
        looked_up: set[str] = set()
        while waiting:
            name, home = waiting.popleft()
            if (
                name in (facts.DEFAULT, facts.WHOLE_MODULE)
                and self.files.outline(home).exports is not None
            ):
                importers = dict.fromkeys(site.path for site in self.importers(home, budget))
                places = [
                    (key, p) for p in importers for key in (facts.DEFAULT, facts.WHOLE_MODULE)
                ]
                places.append((name, home))
            else:
                is_new = name not in looked_up
                others = self.files_using(name, only_passing_on=only_passing_on) if is_new else []
                looked_up.add(name)
                paths = [home, *(path for path in others if family_of(path) == language)]
                places = [(name, path) for path in (budget.allow(paths) if budget else paths)]
                in_other_languages = (
                    self.evaluator(home).resolver.names_in_other_languages(name) if language else ()
                )
                places += [
                    each for each in in_other_languages if not budget or budget.allow(each[1:])
                ]
            for place in places:
                if place in searched:
                    continue
                searched.add(place)
                key, path = place
                for use in self.uses(path, key, only_passing_on=only_passing_on):
                    site = Site(path, use)
                    yield site
                    if passes_name_on(use) and follow(site):
                        subclass = use.scope.rpartition(".")[2]
                        waiting.append((subclass if use.kind == "inherit" else use.detail, path))
