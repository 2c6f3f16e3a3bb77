"""Works out what a template's variables hold, from the code and templates that render it."""

import re
from collections.abc import Iterable, Iterator
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.memo import memo
from codegraph.graph.keyed.kind import GraphChange, KeyAt, StaleUse
from codegraph.graph.schema import node_id, split_id
from codegraph.graph.templates.part import Part
from codegraph.languages import language_name
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import values
from codegraph.languages.core.names import word_set
from codegraph.languages.core.values import Value
from codegraph.languages.templates import names
from codegraph.languages.templates.details import Registered, Render

if TYPE_CHECKING:
    from codegraph.graph.keyed.templates import Kind

_MAX_RENDERS, _MAX_TYPES = 200, 12
# The frameworks give variables of these names, so they say nothing of a project's own classes.
_FRAMEWORK_NAMES = word_set(
    """block config context error errors field fields form forms formset g message messages object
    option options page paginator perms request session settings view widget"""
)
_ALWAYS_GIVEN = _FRAMEWORK_NAMES - {"error", "errors", "form", "message", "page"} | {
    "user",
    "current_user",
}
_ITEMS_OF_A_PAGE = ("object_list", "items", "all")
_GROUPS = Value("groups")


class Types(NamedTuple):
    """The values that an expression may have. If `is_hinted`, only a name suggests them."""

    values: tuple[Value, ...] = ()
    is_hinted: bool = False


class Given(NamedTuple):
    """A variable's expression, and the file in which it is to be read."""

    path: str
    expression: str


class Variables(Part):
    """The variables of one snapshot's templates."""

    def __init__(self, kind: "Kind") -> None:
        super().__init__(kind)
        self._types: dict[Given, Types] = memo()
        self._contexts: dict[KeyAt, dict[str, list[Given]]] = memo()
        self._classes: dict[str, tuple[Value, ...]] = memo()
        self._active: set[Given] = set()

    def context_at(self, render: KeyAt) -> dict[str, list[Given]]:
        """Return the variables that one place gives a template, with those of its sources."""
        if render not in self._contexts:
            found: dict[str, list[Given]] = {}
            places = [render]
            for path, key in places:
                given = Render(*key.detail)
                for name, expression in given.values:
                    found.setdefault(name, []).append(Given(path, expression))
                for source in given.sources:
                    places += [each for each in self._suppliers(path, source) if each not in places]
            self._contexts[render] = found
        return self._contexts[render]

    def _suppliers(self, path: str, source: str) -> Iterator[KeyAt]:
        """Yield what a function supplies, or a class with its bases and their methods."""
        value = self.evaluator.evaluate(path, source)
        if value.kind != values.SYMBOL:
            return
        for owner in self.evaluator.ancestry(value).classes:
            for place in self.provided(owner.path, names.CONTEXT):
                if f"{place.key.word}.".startswith(f"{owner.name}."):
                    yield place

    def givers(self, template: str, variable: str) -> list[Given]:
        """Return what a variable is given, wherever a template is rendered or used."""
        found: list[Given] = []
        templates = [template]
        for each in templates:
            for render in self.kind.templates.renders_of(each)[:_MAX_RENDERS]:
                given = self.context_at(render).get(variable, ())
                found += given
                inherits = not given and Render(*render.key.detail).inherits
                if inherits and render.path not in templates:
                    templates.append(render.path)
        for path, key in self.kind.tags.offers_for(
            template, names.key_name(names.VARIABLE, variable)
        ):
            found.append(Given(path, Registered(*key.detail).value))
        return found

    def types_of(self, path: str, expression: str) -> Types:
        """Return what an expression of a template, or of Python code, may be."""
        given = Given(path, expression)
        if given in self._types or given in self._active:  # A template may include itself.
            return self._types.get(given, Types())
        self._active.add(given)
        found = self._evaluate(path, expression)
        self._active.remove(given)
        self._types[given] = found
        return found

    def _evaluate(self, path: str, expression: str) -> Types:
        if language_name(path):
            if expression == names.DICTIONARY:
                return Types((values.PLAIN,))
            return _known([self._read(self.evaluator.evaluate(path, expression))])
        head, separator, last = expression.rpartition(ex.STEP)
        if not separator and not last.isidentifier():
            return Types()
        if not separator:
            found = _merged(self.types_of(*each) for each in self.givers(path, last))
        elif last.startswith(names.ALIAS):
            found, last = self.types_of(path, head), last[1:]
        else:
            owner = self.types_of(path, head)
            found = _known((self._step(each, last) for each in owner.values), owner.is_hinted)
        return found if found.values or not last.isidentifier() else self._hinted(last)

    def _step(self, value: Value, step: str) -> Value:
        if step == names.GROUPS:
            return _GROUPS._replace(others=(value,))
        if value.kind == _GROUPS.kind:  # Each group has the items as its `list`.
            return (
                value if step == ex.EACH else value.others[0] if step == "list" else values.UNKNOWN
            )
        if step in _ITEMS_OF_A_PAGE and (value.kind, value.name) == (values.COLLECTION, ex.LIST_OF):
            return value
        return self._read(self.evaluator.follow(value, step))

    def _read(self, value: Value) -> Value:
        """Return what a template gets from a value. It calls a function without being told to."""
        held = self.evaluator.held_value(value)
        is_callable = held.kind == values.SYMBOL or (held.kind, held.name) == (
            values.COLLECTION,
            ex.CALL,
        )
        return self.evaluator.follow(held, ex.CALL) if is_callable else held

    def _hinted(self, name: str) -> Types:
        """Return what a name suggests: an `Order` for `order`, and a list of them for `orders`."""
        if name in _FRAMEWORK_NAMES:
            return Types()
        if classes := self._classes_called(name.removeprefix("current_")):
            return Types(classes, is_hinted=True)
        for ending, singular in (("_list", ""), ("_set", ""), ("ies", "y"), ("s", ""), ("es", "")):
            if name.endswith(ending) and (
                classes := self._classes_called(name[: -len(ending)] + singular)
            ):
                return Types(
                    tuple(self.evaluator.follow(each, ex.LIST_OF) for each in classes), True
                )
        return Types()

    def _classes_called(self, name: str) -> tuple[Value, ...]:
        if name not in self._classes:
            cls = "".join(word.capitalize() for word in name.split("_"))
            classes = tuple(
                Value(values.INSTANCE, path, cls, exact=False)
                for path in self.defining(cls)
                if (found := self.graph.definition(node_id(path, cls))) and found.kind == "class"
                if not any(base.endswith(("View", "Form")) for base in found.bases)
            )
            self._classes[name] = tuple(filter(self.is_model, classes)) or classes
        return self._classes[name]

    def stale_uses(self, before: "Kind", change: GraphChange) -> Iterator[StaleUse]:
        """Yield the reads of the variables that a change takes out of their only context."""
        for path in filter(self.is_application_code, change.paths):
            lost = [
                key
                for key in before.keys_missing_from(self.kind, path)
                if key.namespace in (names.TEMPLATE, names.CONTEXT)
            ]
            for key in lost:
                view = split_id(before.node_at(path, key))[1] or path
                for name in dict(Render(*key.detail).values).keys() - _ALWAYS_GIVEN:
                    for use in self._orphans(before, change, name, path):
                        message = f"the variable `{name}` is no longer given by `{view}`"
                        cause = before.cause_of(change, KeyAt(path, key))
                        yield StaleUse(use.path, use.key.line, name, message, cause)

    def _orphans(
        self, before: "Kind", change: GraphChange, name: str, path: str
    ) -> Iterator[KeyAt]:
        """Yield the reads of a variable that had it from a file, and are still rendered."""
        if self._count(self.kind, path, name) >= self._count(before, path, name):
            return
        for use in self.kind.consumers(names.key_name(names.VARIABLE, name)):
            had = any(each.path == path for each in before.variables.givers(use.path, name))
            if (
                had
                and self._is_still_rendered(before, use.path, name)
                and not self.may_be_supplied(before, change, use)
            ):
                yield use

    def _is_still_rendered(self, before: "Kind", template: str, name: str) -> bool:
        """Return whether a variable's view still renders a template, with no new source.

        A template that has lost its view, or a part that other views share, is not broken by that.
        """
        now = {
            self.kind.node_at(*render): Render(*render.key.detail).sources
            for render in self.views_of(template)
        }
        return any(
            {*now[node]} <= {*Render(*render.key.detail).sources}
            for render in before.variables.views_of(template)
            if name in before.variables.context_at(render)
            and (node := before.node_at(*render)) in now
        )

    def views_of(self, template: str) -> Iterator[KeyAt]:
        for each in self._family(template):
            yield from (r for r in self.kind.templates.renders_of(each) if language_name(r.path))

    def _family(self, template: str) -> list[str]:
        """Return a template, and those whose variables it sees."""
        found = [template]
        for each in found:
            for path, key in self.kind.templates.renders_of(each):
                if Render(*key.detail).inherits and path not in found:
                    found.append(path)
        return found

    def may_be_supplied(self, before: "Kind", change: GraphChange, use: KeyAt) -> bool:
        """Return whether a variable is still given, or the change writes its name somewhere new."""
        name, setters = use.key.word, self.kind.providers(names.key_name(names.MACRO, use.key.word))
        if self.givers(use.path, name) or {each.path for each in setters} & {
            *self._family(use.path)
        }:
            return True
        sources = filter(self.is_application_code, change.paths)
        return any(self._count(self.kind, p, name) > self._count(before, p, name) for p in sources)

    @staticmethod
    def _count(side: "Kind", path: str, name: str) -> int:
        """Count where a file has a name as a string or a keyword."""
        return len(re.findall(rf"""["']{name}["']|\b{name}=(?!=)""", side.files.text(path) or ""))


def _known(found: Iterable[Value], is_hinted: bool = False) -> Types:
    """Return those of the values that say something of their members."""
    options = (
        one
        for each in found
        for one in (each.alternatives if each.kind == values.INSTANCE else (each,))
    )
    known = (
        each.guessed()
        for each in options
        if each.kind in (values.INSTANCE, _GROUPS.kind)
        or (each.kind == values.COLLECTION and each.others[0] is not values.UNKNOWN)
    )
    return Types(tuple(dict.fromkeys(known))[:_MAX_TYPES], is_hinted)


def _merged(found: Iterable[Types]) -> Types:
    """Merge the types of several places. A hint counts only where none is known."""
    listed = [each for each in found if each.values]
    kept = [each for each in listed if not each.is_hinted] or listed
    merged = dict.fromkeys(value for each in kept for value in each.values)
    return Types(tuple(merged)[:_MAX_TYPES], any(each.is_hinted for each in kept))
