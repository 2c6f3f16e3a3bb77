"""Code that runs at import. If it fails, so does every test that loads its file."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence

from codegraph.base.memo import memo
from codegraph.graph.schema import Link, node_id, split_id
from codegraph.index.files import IndexedFiles
from codegraph.languages import language_name
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Definition, Use
from codegraph.languages.core.source import as_source
from codegraph.selection.suite import Suite
from codegraph.selection.ways.way import Way

RUN_AT_LOAD = ("python", "typescript", "ruby", "php", "go", "kotlin", "cpp")
"""The languages in which defining a name may run code. The others do so when a class is used."""

# In these, naming a symbol is enough to load its file.
_LOADED_ON_USE = ("ruby", "php", "kotlin", "cpp")
# The language calls these when a class is defined that inherits or holds their owner.
_CLASS_HOOKS = frozenset(
    ("__init_subclass__", "__set_name__", "__class_getitem__", "__mro_entries__", "__prepare__")
) | {"inherited", "included", "extended", "prepended"}
_CALLS_BACK = r"(?:map|sorted|filter|min|max)\("
_HOOK = "/hook"  # A sign that is no file's path.


def runs_at_load(path: str, definition: Definition) -> bool:
    """Return whether a symbol's value, bases or decorators are evaluated when its file loads."""
    language = language_name(path)
    if language in ("python", "ruby"):
        return True
    if language == "typescript":
        return definition.kind not in ("interface", "type")
    return language in RUN_AT_LOAD and definition.kind == "variable" and not definition.owner


def is_eager(use: Use) -> bool:
    """Return whether a use is evaluated when its file is imported."""
    is_later = use.flags & (facts.DEFERRED | facts.SCRIPT)
    return not is_later and use.kind in ("call", "reference", "inherit", "import")


def find_variables(files: IndexedFiles, path: str, pattern: str) -> list[str]:
    """Return the names of a file's variables whose source matches a regular expression."""
    source, search = as_source(files.content(path) or b""), re.compile(pattern.encode()).search
    return [
        name
        for name, each in files.outline(path).definitions.items()
        if each.kind == "variable" and any(search(source, span[0], span[2]) for span in each.spans)
    ]


class ImportTime(Way):
    KIND = "load"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._calling_back: dict[str, bool] = memo()
        self._variables: dict[str, bool] = memo()

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        path, name = split_id(node)
        if name or language_name(path) not in _LOADED_ON_USE:
            return links
        symbols = self.files.outline(path).definitions
        return [*links, *(self.link(node_id(path, each), node) for each in symbols)]

    def find_signs(self, node: str, links: Sequence[Link]) -> Iterable[str]:
        """Return the files whose loading runs a node, and whether it is a hook."""
        path, definition = split_id(node)[0], self.graph.definition(node)
        if node == path:
            return ()
        if definition is None:  # It was removed, so even naming it fails.
            return self._files_naming(links)
        # Most links come from a function's body. Only in a variable's value may that run.
        eager = (k for k in links if k.path and (not k.deferred or self._is_variable(k.source)))
        loading = {link.path for link in eager if link.path and self._runs(link, definition)}
        return loading | {_HOOK} if self._is_class_hook(node, definition) else loading

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        if _HOOK in signs:
            signs = self._files_naming(self.graph.dependents(node.rpartition(".")[0]))
        for each in sorted(path for path in signs if path not in self.finished):
            yield self.link(each, node, f"{each} runs the changed code when it is loaded")

    def _files_naming(self, links: Iterable[Link]) -> set[str]:
        return {link.path for link in links if link.path and self._uses_at_load(link)}

    def _is_variable(self, node: str) -> bool:
        if node not in self._variables:
            definition = self.graph.definition(node)
            self._variables[node] = definition is not None and definition.kind == "variable"
        return self._variables[node]

    def _is_class_hook(self, node: str, member: Definition) -> bool:
        if member.short_name in ("__new__", "__init__") and member.owner:
            owner = self.graph.definition(node.rpartition(".")[0])
            return bool(owner and any(b.endswith(("type", "Meta")) for b in owner.bases))
        return bool(member.owner) and member.short_name in _CLASS_HOOKS

    def _eager_uses(self, node: str) -> list[Use]:
        return list(filter(is_eager, self.files.uses_in(*split_id(node))))

    def _uses_at_load(self, link: Link) -> list[Use]:
        """Return the uses on a link's line that are evaluated when its file is loaded."""
        user = None if link.passive else self.graph.definition(link.source)
        if user is None or not runs_at_load(split_id(link.source)[0], user):
            return []
        return [use for use in self._eager_uses(link.source) if use.line == link.line]

    def _runs(self, link: Link, target: Definition) -> bool:
        """Return whether loading a link's source runs its target, or computes with it."""
        if link.kind not in ("call", "reference", "override"):
            return False
        path, user = split_id(link.source)[0], self.graph.definition(link.source)
        if user is None or link.passive or not runs_at_load(path, user):
            return False
        if user.kind == "variable" and target.kind != "class" and self._may_call_back(link.source):
            return True
        names = (target.short_name, facts.DEFAULT)
        for use in self._uses_at_load(link):
            is_read = target.kind in ("variable", "property") and not self._is_type(path, user)
            if use.name in names and (use.kind == "call" or is_read):
                return True
        return False

    def _is_type(self, path: str, user: Definition) -> bool:
        """Return whether a symbol's header can only name a variable as a type, which is erased."""
        return language_name(path) == "typescript" and user.kind in ("function", "method")

    def _may_call_back(self, variable: str) -> bool:
        """Return whether a variable's value is made by a call that may run a function given to it.

        A library is taken to keep the function for later, as a route or a field's default does.
        """
        if variable not in self._calling_back:
            path, name = split_id(variable)
            if callees := list(self._callees(variable)):
                found = any(each.kind != values.EXTERNAL or not each.path for each in callees)
            else:
                # Calls of built-in functions, such as `sorted(items, key=rank)`, leave no use.
                found = name in self.files.derive(find_variables, path, _CALLS_BACK)
            self._calling_back[variable] = found
        return self._calling_back[variable]

    def _callees(self, node: str) -> Iterator[values.Value]:
        path = split_id(node)[0]
        calls = (use for use in self._eager_uses(node) if use.kind == "call")
        return (self.graph.linker.target(path, use) for use in calls)
