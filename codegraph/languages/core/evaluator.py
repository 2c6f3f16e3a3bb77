"""Evaluates expressions across files: the part of name resolution that languages share."""

from collections.abc import Callable
from functools import reduce
from typing import NamedTuple, TypeVar, cast

from codegraph.base.memo import memo
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Definition, Signature, Use
from codegraph.languages.core.protocol import Files, Resolver
from codegraph.languages.core.values import PLAIN, UNKNOWN, Value

T = TypeVar("T")
Key = tuple[str, str]
"""A path, and an expression or a class's name in it."""

_MAX_DEPTH = 120
_MAX_DEAD_ENDS = 50  # After this many cycles or depth limits, provisional results are reused.
_TYPE_KINDS = ("class", "interface")
_VARIABLE_KINDS = ("variable", "property", "type")


class Ancestry(NamedTuple):
    """A class and its bases, in lookup order.

    `external_bases` are its bases that are not in the repository, or not certain. If `complete`,
    none of them adds or calls a member.
    """

    classes: tuple[Value, ...]
    complete: bool
    external_bases: tuple[Value, ...] = (UNKNOWN,)


def _any_of(choices: list[Value]) -> Value:
    """Merge the values that an expression may have.

    A value that lacks the member is dropped, since the code must have tested which one it has.
    """
    candidates = [each for each in choices if each.kind != values.MISSING]
    if len({each.guessed() for each in candidates}) == 1:
        return candidates[0].guessed()
    # In a union of function types, the first still tells what a callback is given.
    if candidates and candidates[0].kind == values.SHAPE:
        return candidates[0]
    if any(each.kind not in (values.SYMBOL, values.INSTANCE) for each in candidates):
        return UNKNOWN
    distinct = dict.fromkeys(one.guessed() for each in candidates for one in each.alternatives)
    return values.merge_alternatives(list(distinct)) or UNKNOWN


class Evaluator:
    """Evaluates and caches one language's expressions in one snapshot."""

    def __init__(self, files: Files, make_resolver: Callable[["Evaluator"], Resolver]) -> None:
        self.files = files
        self._values: dict[Key, Value] = memo()
        self._ancestries: dict[Key, Ancestry] = memo()
        self._active: set[object] = set()
        self._provisional: dict[object, object] = {}
        self._dead_ends = 0
        self.resolver = make_resolver(self)

    def definition(self, value: Value) -> Definition:
        return self.files.outline(value.path).definitions[value.name]

    def target(self, path: str, use: Use) -> Value:
        """Return what a use refers to."""
        value = self.evaluate(path, use.expression)
        if value.kind == values.MODULE and not use.flags & (facts.QUALIFIER | facts.STAR):
            return self.resolver.module_value(value)
        if use.kind == "call" and use.detail and value.kind == values.SYMBOL:
            return self.resolver.overload(value, use.detail)
        return value

    def evaluate(self, path: str, expression: str) -> Value:
        """Return the value of an expression in a file."""
        key = (path, expression)
        return self._values.get(key) or self._cached(self._values, key, self._evaluate, UNKNOWN)

    def _cached(
        self, cache: dict[Key, T], key: Key, compute: Callable[[str, str], T], fallback: T
    ) -> T:
        """Compute a result and cache it. Return the fallback on a cycle or at the depth limit.

        A result that met either depends on where the query began, so it is kept for that query
        only.
        """
        if not self._active:
            self._dead_ends = 0
            self._provisional.clear()
        job = (compute, key)
        if job in self._active or len(self._active) > _MAX_DEPTH:
            self._dead_ends += 1
            return fallback
        if self._dead_ends > _MAX_DEAD_ENDS and job in self._provisional:
            self._dead_ends += 1
            return cast("T", self._provisional[job])
        dead_ends = self._dead_ends
        self._active.add(job)
        try:
            found = compute(*key)
        except RecursionError:
            self._dead_ends += 1
            found = fallback
        finally:
            self._active.remove(job)
        if dead_ends == self._dead_ends:
            cache[key] = found
        else:
            self._provisional[job] = found
        return found

    def _evaluate(self, path: str, expression: str) -> Value:
        head, separator, last = expression.rpartition(ex.STEP)
        if not separator:
            return self._root(path, expression)
        base = self.evaluate(path, head)
        if last[:1] == ex.FRAMEWORK and " " in last:  # JavaScript's `#name` is a plain member.
            return self.resolver.framework_step(path, base, last[1:])
        value = self._step(base, last)
        if value.kind != values.SYMBOL and last.isidentifier():
            return self.resolver.extension(path, base, last, value)
        return value

    def _root(self, path: str, root: str) -> Value:
        prefix, rest = root[:1], root[1:]
        if prefix in ("", ex.UNKNOWN):
            return UNKNOWN
        if prefix == ex.PLAIN:
            return PLAIN
        if prefix == ex.ONE_OF:
            return _any_of([self.evaluate(path, each) for each in ex.choices(root)])
        if prefix == ex.IMPORT:
            return self.resolver.module(path, rest)
        if prefix == ex.DEFINITION:
            defined = rest in self.files.outline(path).definitions
            return Value(values.SYMBOL, path, rest) if defined else UNKNOWN
        if prefix == ex.SHAPE:
            return Value(values.SHAPE, path, rest, exact=False)
        return self.resolver.lookup(path, root)

    def follow(self, value: Value, *steps: str) -> Value:
        """Return what some steps of an expression give, from a value that is known already."""
        return reduce(self._step, steps, value)

    def _step(self, base: Value, step: str) -> Value:
        if base is UNKNOWN or base.kind == values.MISSING:
            return UNKNOWN
        if step in (ex.GUESS, ex.ASSUMED, ex.PARTLY):
            return base.guessed()
        if base.others and base.kind != values.COLLECTION and not base.exact:
            return _any_of([self._step(each, step) for each in base.alternatives])
        if step == ex.CALL:
            return self._call_result(self.held_value(base))
        if step == ex.INSTANCE:
            return self._instance(base)
        if step in (ex.SELF, ex.SUPER):
            kind = values.INSTANCE if step == ex.SELF else values.SUPER
            is_symbol = base.kind == values.SYMBOL
            return Value(kind, base.path, base.name, base.exact) if is_symbol else UNKNOWN
        if step in (ex.LIST_OF, ex.MAP_OF):
            return Value(values.COLLECTION, name=step, exact=False, others=(base,))
        if step in (ex.ITEM, ex.EACH, ex.ENTER):
            return self._element(self.held_value(base), step)
        if step.startswith(ex.PARAMETER):
            return self._parameter(self.held_value(base), int(step[1:]))
        return self.member(base, step)

    def held_value(self, value: Value) -> Value:
        """Return the value that a variable, field or property holds. Other values are unchanged."""
        for _ in range(8):
            if value.kind == values.FIELD:
                held = self.definition(value).fields[value.via]
            elif value.kind == values.SYMBOL and self.definition(value).kind in _VARIABLE_KINDS:
                variable = self.definition(value)
                if variable.fields and (replaced := self.resolver.framework_value(value)):
                    return replaced.guessed()
                held = variable.value
                if held == ex.DEFINITION + value.name:  # An object whose members are symbols.
                    return value
            else:
                return value
            value = self.evaluate(value.path, held).guessed()
        return UNKNOWN

    def _instance(self, base: Value) -> Value:
        base = self.held_value(base)
        if base.kind == values.SYMBOL and self.definition(base).kind in _TYPE_KINDS:
            return Value(values.INSTANCE, base.path, base.name, exact=False)
        if base.kind == values.EXTERNAL:
            return self.resolver.external_instance
        # A type alias already holds a value of its type.
        return base if base.kind in (values.INSTANCE, values.SHAPE, values.COLLECTION) else UNKNOWN

    def _call_result(self, callee: Value) -> Value:
        """Return the value that calling `callee` gives."""
        if callee.kind == values.COLLECTION and callee.name == ex.CALL:
            return callee.others[0].guessed()
        if callee.kind == values.MODULE:
            callee = self.held_value(self.resolver.module_value(callee))
        if callee.kind == values.SYMBOL:
            definition = self.definition(callee)
            has_prototype = definition.kind == "function" and definition.flags & facts.OPEN
            if definition.kind == "class" or (has_prototype and not definition.value):
                return Value(values.INSTANCE, callee.path, callee.name, callee.exact)
            if definition.kind in ("function", "method"):
                return self.evaluate(callee.path, definition.value).guessed()
        for path, (_, result) in self._signatures(callee):
            if (value := self.evaluate(path, result)) is not UNKNOWN:
                return value.guessed()
        return UNKNOWN

    def _element(self, container: Value, step: str) -> Value:
        """Return the value that indexing, iterating over or entering `container` gives."""
        if container.kind == values.INSTANCE:
            underlying = self.definition(container).value  # As in Go's `type Carts []Cart`.
            if underlying.endswith((ex.LIST_OF, ex.MAP_OF)):
                container = self.evaluate(container.path, underlying)
        if container.kind == values.COLLECTION:
            iterates_keys = container.name == ex.MAP_OF and step != ex.ITEM
            return UNKNOWN if iterates_keys else container.others[0].guessed()
        if container.kind == values.INSTANCE and step != ex.EACH:
            method = self.member(container, "__enter__" if step == ex.ENTER else "__getitem__")
            return self._step(method, ex.CALL)
        return UNKNOWN

    def _parameter(self, callee: Value, position: int) -> Value:
        """Return a value of a parameter's type, from the first overload whose type is known."""
        for path, (parameters, _) in self._signatures(callee):
            if position < len(parameters):
                parameter_type = parameters[position][3]
            elif parameters and parameters[-1][1] == facts.REST:
                parameter_type = parameters[-1][3]
            else:
                continue
            value = self.evaluate(path, parameter_type)
            if value.kind in (values.INSTANCE, values.SHAPE, values.COLLECTION):
                return value
        return UNKNOWN

    def _signatures(self, callee: Value) -> list[tuple[str, Signature]]:
        if callee.kind == values.SHAPE:
            shapes = self.files.outline(callee.path).shapes[int(callee.name) :]
            return [(callee.path, shape) for shape in shapes[:1]]
        if callee.kind not in (values.SYMBOL, values.INSTANCE):
            return []
        if callee.kind == values.SYMBOL and self.definition(callee).kind == "class":
            callee = self.constructor(callee) or callee
        return [(callee.path, signature) for signature in self.definition(callee).signatures]

    def member(self, base: Value, name: str) -> Value:
        """Return the member `name` of a module, type or value."""
        if base.kind == values.SYMBOL and self.definition(base).kind not in _TYPE_KINDS:
            nested = f"{base.name}.{name}"
            if nested in self.files.outline(base.path).definitions:
                return Value(values.SYMBOL, base.path, nested, base.exact)
            if self.definition(base).flags & facts.ALSO_FIELD:
                base = self._call_result(base)
        base = self.held_value(base)
        if base.kind == values.COLLECTION and name in self.resolver.element_methods:
            return base._replace(name=ex.CALL)
        if base.kind in (values.MODULE, values.FOLDER):
            found = self.resolver.member(base, name)
        elif base.kind in (values.SYMBOL, values.INSTANCE, values.SUPER):
            found = self._member_of_type(base, name)
        elif base.kind == values.EXTERNAL and (base.exact or not base.name):
            found = base._replace(name=f"{base.name}.{name}") if base.name else PLAIN
        else:
            found = PLAIN if base.kind == values.COLLECTION else UNKNOWN
        found = self.resolver.framework_member(base, name, found)
        return found if base.exact else found.guessed()

    def _member_of_type(self, base: Value, name: str) -> Value:
        """Look a member up in a type and its bases. It is MISSING only if none can have it."""
        ancestry = self.ancestry(base)
        classes = ancestry.classes[1:] if base.kind == values.SUPER else ancestry.classes
        via = "class" if base.kind == values.SYMBOL else base.kind
        assigners = [owner for owner in classes if name in self.definition(owner).fields]
        for owner in classes:
            nested = f"{owner.name}.{self.resolver.declared_name(owner, name)}"
            if nested in self.files.outline(owner.path).definitions:
                return Value(values.SYMBOL, owner.path, nested, not assigners, via)
            if elsewhere := self.resolver.member_in_other_file(owner, name):
                return elsewhere._replace(via=via)
        if assigners:
            return Value(values.FIELD, assigners[0].path, assigners[0].name, via=name)
        definition = self.definition(base)
        is_object = definition.value == ex.DEFINITION + base.name and not definition.owner
        closed = (is_object or definition.kind in (*_TYPE_KINDS, "enum")) and all(
            each.kind == values.EXTERNAL and not self.resolver.may_inherit(each, name)
            for each in ancestry.external_bases
        )
        closed &= name not in self.resolver.universal_members
        if closed and not any(self.may_have_hidden_member(owner, name) for owner in classes):
            return Value(values.MISSING, base.path, f"{base.name}.{name}", via="member")
        return UNKNOWN

    def may_have_hidden_member(self, owner: Value, name: str) -> bool:
        """Return whether a type may have this member although no definition shows it."""
        hidden = self.files.outline(owner.path).hidden_names
        is_open = bool(self.definition(owner).flags & facts.OPEN)
        return name in hidden or is_open or self.resolver.may_have_hidden_member(owner, name)

    def constructor(self, cls: Value) -> Value | None:
        """Return a class's own or nearest inherited constructor."""
        for owner in self.ancestry(cls).classes:
            for name in self.resolver.constructors:
                nested = f"{owner.name}.{name}"
                if nested in self.files.outline(owner.path).definitions:
                    return Value(values.SYMBOL, owner.path, nested, cls.exact, values.INSTANCE)
        return None

    def ancestry(self, cls: Value) -> Ancestry:
        """Return a class and its bases, in lookup order."""
        key = (cls.path, cls.name)
        found = self._ancestries.get(key)
        if found is not None:
            return found
        itself = Value(values.SYMBOL, *key)
        if cls.name not in self.files.outline(cls.path).definitions:
            defining_type = self.resolver.defining_type(itself)
            return self.ancestry(defining_type) if defining_type else Ancestry((), complete=False)
        without_bases = Ancestry((itself,), complete=False)
        return self._cached(self._ancestries, key, self._ancestry, without_bases)

    def _ancestry(self, path: str, name: str) -> Ancestry:
        itself = Value(values.SYMBOL, path, name)
        ancestries = [self._base_ancestry(path, base) for base in self.definition(itself).bases]
        # Keeping the last place of each class puts a shared base after all that inherit from it.
        inherited = [owner for parent in ancestries for owner in parent.classes if owner != itself]
        ordered = reversed(dict.fromkeys(reversed(inherited)))
        external_bases = tuple(
            dict.fromkeys(each for parent in ancestries for each in parent.external_bases)
        )
        return Ancestry(
            (itself, *ordered), all(parent.complete for parent in ancestries), external_bases
        )

    def _base_ancestry(self, path: str, expression: str) -> Ancestry:
        """Return the ancestry of the base class that an expression names."""
        base = self.evaluate(path, expression)
        if base.kind == values.MODULE:
            base = self.resolver.module_value(base)
        certain = base.exact
        base = self.held_value(base)
        if (
            base.kind in (values.SYMBOL, values.INSTANCE)
            and self.definition(base).kind in _TYPE_KINDS
        ):
            parent = self.ancestry(base)
            return parent if certain and base.exact else Ancestry(parent.classes, complete=False)
        harmless = base.kind == values.EXTERNAL and self.resolver.is_empty_base(base)
        return Ancestry((), harmless, (base,))
