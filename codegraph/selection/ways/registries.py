"""A decorator or a base class hands its symbol to a registry, whose users may then call it."""

import re
from collections.abc import Iterator

from codegraph.base.memo import memo
from codegraph.graph.schema import Link, node_id, split_id
from codegraph.languages import language_name
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Definition
from codegraph.selection.suite import Suite
from codegraph.selection.ways.way import Way, is_registration

_STORES = r"(?:\[[^\n]{1,80}\] *=[^=]|(?:\[[^\n]{1,80}\])?\.(?:append|add|setdefault|insert)\()"


class Registries(Way):
    KIND = "registry"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._users: dict[str, list[str]] = memo()
        self._tables: dict[str, list[str]] = memo()
        self._subclass_users: dict[str, list[str]] = memo()

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        definition = self.graph.definition(node)
        if definition and definition.bases and language_name(split_id(node)[0]) == "python":
            finders = (
                user for base in self.graph.ancestors(node)[1:] for user in self._finders(base)
            )
            links = [*links, *(self.link(user, node) for user in finders)]
        if definition is None or not definition.decorators:
            return links
        path = split_id(node)[0]
        if self.suite.has_only_tests(path):
            return links
        for_each = [self._callers(path, decorator) for decorator in definition.decorators]
        users = [self.link(user, node) for each in for_each for user in each if user != node]
        if not users:
            return links
        # Without a registry that is known, the graph suspects all who import the function's file.
        return [*(link for link in links if not is_registration(link)), *users]

    def _finders(self, base: str) -> list[str]:
        """Return the code that gets at a class's subclasses without naming them."""
        if base not in self._subclass_users:
            (path, name), files = split_id(base), self.files
            hook = self.graph.definition(f"{base}.__init_subclass__")
            tables = [*self._tables_filled_by(path, hook)] if hook else []
            source = self.suite.source_of(path, hook) if hook else ""
            tables += (f"{base}.{each}" for each in re.findall(rf"\.(\w++){_STORES}", source))
            users = [user for each in tables if each in self.graph for user in self._users_of(each)]
            users += (
                node_id(each, use.scope)
                for each in files.mentioning("__subclasses__")
                if each == path or files.mentions(each, name.rpartition(".")[2])
                for use in files.uses(each, "__subclasses__")
            )
            self._subclass_users[base] = [u for u in users if u != f"{base}.__init_subclass__"]
        return self._subclass_users[base]

    def _callers(self, path: str, decorator: str) -> list[str]:
        """Return the code that may call what a decorator is put on."""
        evaluator = self.graph.linker.evaluator(path)
        called = decorator.removesuffix(ex.STEP + ex.CALL)
        receiver = evaluator.evaluate(path, called.rpartition(ex.STEP)[0])
        if receiver.kind == values.SYMBOL and not evaluator.definition(receiver).owner:
            return self._users_of(node_id(receiver.path, receiver.name))
        found = evaluator.evaluate(path, called)
        if found.kind != values.SYMBOL or evaluator.definition(found).kind != "function":
            return []
        itself = node_id(found.path, found.name)
        if itself not in self._tables:
            self._tables[itself] = [
                *self._tables_filled_by(found.path, evaluator.definition(found))
            ]
        users = (user for table in self._tables[itself] for user in self._users_of(table))
        return [user for user in users if user != itself]

    def _tables_filled_by(self, path: str, decorator: Definition) -> Iterator[str]:
        """Yield the variables in which a decorator or a hook stores something."""
        source, linker = self.suite.source_of(path, decorator), self.graph.linker
        for name in sorted(set(re.findall(rf"(?<![\w.])(\w++){_STORES}", source))):
            table = linker.evaluator(path).evaluate(path, name)
            if table.kind == values.SYMBOL:
                yield node_id(table.path, table.name)

    def _users_of(self, registry: str) -> list[str]:
        """Return the code that uses a registry, other than to add to it or to mount it."""
        if registry not in self._users:
            holders, users, reported = [registry], dict[str, None](), set[str]()
            seen = {registry}  # Two may hold each other.
            for holder in holders:
                for link in self.graph.dependents(holder, reported=reported):
                    is_user, further = self._follow(link)
                    if is_user:
                        users[link.source] = None
                    holders += (each for each in further if each not in seen)
                    seen.update(further)
            self._users[registry] = list(users)
        return self._users[registry]

    def _follow(self, link: Link) -> tuple[bool, list[str]]:
        """Return whether a link's source uses a registry, and what it hands the registry to."""
        path = split_id(link.source)[0]
        if link.kind == "import" or link.passive or link.path != path or not language_name(path):
            return False, []  # An endpoint, or a script that serves the app, runs in no test.
        if self.suite.has_only_tests(path):
            return True, []
        on_line = self.files.uses_on(path, link.line)
        if any(use.flags & facts.DEFERRED for use in on_line):
            return True, []
        if user := self.graph.definition(link.source):
            # The header of another handler only adds to it, or a variable holds it in turn.
            return False, [link.source] if user.kind == "variable" else []
        # A statement such as `app.include_router(router)` gives it to another registry.
        calls = (use for use in on_line if use.kind == "call")
        evaluate = self.graph.linker.evaluator(path).evaluate
        receivers = [evaluate(path, use.expression.rpartition(ex.STEP)[0]) for use in calls]
        holders = [node_id(e.path, e.name) for e in receivers if e.kind == values.SYMBOL]
        return not holders, holders
