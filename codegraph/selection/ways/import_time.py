"""Code that runs at import. If it fails, so does every test that loads its file."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from codegraph.base.memo import memo
from codegraph.graph.schema import Link, node_id, split_id
from codegraph.languages import language_name
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Definition, Use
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


class ImportTime(Way):
    KIND = "load"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._eager: dict[str, dict[str, list[Use]]] = memo()
        self._variables: dict[str, bool] = memo()

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        path, name = split_id(node)
        if name or language_name(path) not in _LOADED_ON_USE:
            return links
        symbols = self.files.outline(path).definitions
        return [*links, *(self.link(node_id(path, each), node) for each in symbols)]

    def guess(self, node: str, links: Sequence[Link]) -> Iterable[Link]:
        path, definition = split_id(node)[0], self.graph.definition(node)
        if node == path:
            return
        if definition is None:  # It was removed, so even naming it fails.
            loading = {link.path for link in links if link.path and self._uses_at_load(link)}
        elif self._is_class_hook(node, definition):
            links = self.graph.dependents(node_id(path, definition.owner))
            loading = {link.path for link in links if link.path and self._uses_at_load(link)}
        else:
            # Most links come from a function's body. Only in a variable's value may that run.
            eager = (k for k in links if k.path and (not k.deferred or self._is_variable(k.source)))
            loading = {link.path for link in eager if link.path and self._runs(link, definition)}
        for each in sorted(loading):
            yield self.link(each, node, f"{each} runs the changed code when it is loaded")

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
        path, name = split_id(node)
        if path not in self._eager:
            by_scope = defaultdict(list)
            for use in filter(is_eager, self.files.all_uses(path)):
                by_scope[use.scope].append(use)
            self._eager[path] = by_scope
        return self._eager[path].get(name, [])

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
        path, definition = split_id(variable)[0], self.graph.definition(variable)
        callees = list(self._callees(variable))
        if callees:
            return any(each.kind != values.EXTERNAL or not each.path for each in callees)
        # Calls of built-in functions, such as `sorted(items, key=rank)`, leave no use.
        source = self.suite.source_of(path, definition) if definition else ""
        return any(f"{name}(" in source for name in ("map", "sorted", "filter", "min", "max"))

    def _callees(self, node: str) -> Iterator[values.Value]:
        path = split_id(node)[0]
        calls = (use for use in self._eager_uses(node) if use.kind == "call")
        return (self.graph.linker.target(path, use) for use in calls)
