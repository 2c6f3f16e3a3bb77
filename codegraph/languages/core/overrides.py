"""Finds the methods that a type lacks, and the overrides that do not fit, from their contracts."""

from collections.abc import Iterator
from typing import NamedTuple

from codegraph.base.regex import lazy_regex
from codegraph.languages import language_name
from codegraph.languages.core import calls, contracts, facts, values
from codegraph.languages.core.contracts import Contract, Method
from codegraph.languages.core.evaluator import Evaluator
from codegraph.languages.core.facts import Definition, Parameter
from codegraph.languages.core.values import UNKNOWN, Value

LACKS, MISFITS, OVERRIDES_NOTHING = "lacks", "misfits", "overrides nothing"

_BY_SIGNATURE = contracts.TAKES_SAME_CALLS | contracts.NEEDS_NO_MORE
_ACCESSOR = lazy_regex(r"(?:get|set|is)[A-Z]")


class Type(NamedTuple):
    """A contract, and where it is."""

    path: str
    name: str
    contract: Contract

    @property
    def symbol(self) -> Value:
        return Value(values.SYMBOL, self.path, self.name)

    @property
    def is_unnamed(self) -> bool:
        return " " in self.name


class Problem(NamedTuple):
    """What is wrong with a method of `owner`. `base` declares the method that it should match."""

    kind: str
    owner: Type
    method: str
    line: int
    base: Type | None
    detail: str = ""


class _Family(NamedTuple):
    """The bases of a type, nearest first, and those that are not known.

    `superclasses` and `unseen_superclasses` are the ones that it reaches through no interface.
    """

    bases: list[Type]
    superclasses: list[Type]
    unseen: list[Value]
    unseen_superclasses: list[Value]


def type_at(evaluator: Evaluator, path: str, name: str) -> Type | None:
    """Return the contract that a file has under a name."""
    found = evaluator.files.outline(path).contracts.get(name)
    return Type(path, name, tuple.__new__(Contract, found)) if found else None


def find_problems(evaluator: Evaluator, owner: Type) -> list[Problem]:
    """Return what is wrong between a type and the bases that it declares."""
    if _is_declared_twice(evaluator, owner) or not evaluator.resolver.is_built(owner.path):
        return []
    family = _family_of(evaluator, owner)
    found = list(_wrong_overrides(evaluator, owner, family))
    reported = {each.method for each in found if each.kind == MISFITS}
    if not owner.contract.flags & contracts.ABSTRACT:
        found += (
            each for each in _lacking(evaluator, owner, family) if each.method not in reported
        )
    return found


def find_conversion_problems(evaluator: Evaluator, value: Value, interface: Type) -> list[Problem]:
    """Return why a value cannot be used as an interface that its type never names, as in Go."""
    owner = type_at(evaluator, value.path, value.name)
    found = []
    for base in (interface, *_family_of(evaluator, interface).bases) if owner else ():
        for name in base.contract.methods:
            member = evaluator.member(value._replace(exact=True), name)
            if owner and member.kind == values.MISSING:
                found.append(Problem(LACKS, owner, name, owner.contract.line, base))
            # Which of several embedded types gives a method is not worked out.
            elif member.name == f"{value.name}.{name}" and not member.others:
                holder = type_at(evaluator, member.path, value.name)
                own, wanted = (
                    holder.contract.named(name) if holder else [],
                    base.contract.named(name),
                )
                if (
                    holder
                    and own
                    and not _has_same_types(evaluator, holder.path, own[0], wanted[0])
                ):
                    found.append(Problem(MISFITS, holder, name, own[0].line, base))
    return found


def certain_type(evaluator: Evaluator, value: Value) -> Type | None:
    """Return the contract of the type that a value names, unless it may name another."""
    is_one = value.kind in (values.SYMBOL, values.INSTANCE) and not value.others
    found = type_at(evaluator, value.path, value.name) if is_one else None
    is_defined = found and _definition(evaluator, found)
    return found if found and is_defined and not _is_declared_twice(evaluator, found) else None


def _definition(evaluator: Evaluator, owner: Type, member: str = "") -> Definition | None:
    name = f"{owner.name}.{member}" if member else owner.name
    return evaluator.files.outline(owner.path).definitions.get(name)


def _is_declared_twice(evaluator: Evaluator, owner: Type) -> bool:
    definition = _definition(evaluator, owner)
    return definition is not None and len(definition.spans) > 1


def _family_of(evaluator: Evaluator, owner: Type) -> _Family:
    family = _Family([], [], [], [])
    waiting, seen = [(owner, True)], {(owner.path, owner.name, True)}
    for each, is_superclass in waiting:
        for expression in each.contract.bases:
            value = evaluator.evaluate(each.path, expression)
            if value.kind == values.MODULE:
                value = evaluator.resolver.module_value(value)
            base = certain_type(evaluator, value) if value.exact else None
            inherits = is_superclass and expression not in each.contract.interfaces
            if base is None:
                unseen = value if value.kind == values.EXTERNAL else UNKNOWN
                family.unseen.append(unseen)
                family.unseen_superclasses.extend([unseen] if inherits else ())
            elif (base.path, base.name, inherits) not in seen:
                seen.add((base.path, base.name, inherits))
                family.bases.append(base)
                family.superclasses.extend([base] if inherits else ())
                if not owner.contract.flags & contracts.SELF_CONTAINED:
                    waiting.append((base, inherits))
    return family


def _may_hide(evaluator: Evaluator, types: list[Type], unseen: list[Value], name: str) -> bool:
    """Return whether one of the types may have a member that no contract lists."""
    resolver = evaluator.resolver
    if any(each.contract.flags & contracts.PARTLY_SHOWN for each in types):
        return True
    if types[0].contract.flags & contracts.SELF_CONTAINED:
        return bool(unseen) or any(
            evaluator.files.outline(each.path).syntax_errors for each in types
        )
    if any(
        each.kind != values.EXTERNAL
        or (not resolver.is_empty_base(each) and resolver.may_inherit(each, name))
        for each in unseen
    ):
        return True
    return name in resolver.universal_members or any(
        name in evaluator.files.outline(each.path).hidden_names
        if each.is_unnamed
        else evaluator.may_have_hidden_member(each.symbol, name)
        for each in types
    )


def _may_be_renamed(types: list[Type], name: str, method: Method) -> bool:
    """Return whether a property in one language may stand for a getter in another."""
    is_accessor = method.types is None or _ACCESSOR.match(name) is not None
    return is_accessor and len({language_name(each.path) for each in types}) > 1


def _has_unlisted(evaluator: Evaluator, holder: Type, name: str, method: Method) -> bool:
    """Return whether a field or a variable stands in for a method."""
    if holder.contract.named(name) or not (
        method.types is None or holder.contract.flags & _BY_SIGNATURE
    ):
        return False
    whole = _definition(evaluator, holder)
    return bool(_definition(evaluator, holder, name) or (whole and name in whole.fields))


def _lacking(evaluator: Evaluator, owner: Type, family: _Family) -> Iterator[Problem]:
    restates = owner.contract.flags & contracts.INTERFACES_GIVE_NOTHING
    givers = [owner, *(family.superclasses if restates else family.bases)]
    done: set[str] = set()
    for base in family.bases:
        for name in base.contract.required_names():
            for wanted in base.contract.named(name):
                if name in done or not wanted.marks & contracts.REQUIRED:
                    continue
                if any(_implements(evaluator, each, name, base, wanted) for each in givers):
                    continue
                if not _may_be_renamed([*givers, base], name, wanted) and not _may_hide(
                    evaluator, givers, family.unseen_superclasses, name
                ):
                    done.add(name)
                    yield _unimplemented(owner, name, base)


def _unimplemented(owner: Type, name: str, base: Type) -> Problem:
    """Blame the one method of that name which matches nothing else, or else the type."""
    own = owner.contract.named(name)
    if len(own) == len(base.contract.named(name)) == 1 and not own[0].marks & contracts.OVERRIDES:
        return Problem(MISFITS, owner, name, own[0].line, base)
    return Problem(LACKS, owner, name, owner.contract.line, base)


def _implements(evaluator: Evaluator, giver: Type, name: str, base: Type, wanted: Method) -> bool:
    return _has_unlisted(evaluator, giver, name, wanted) or any(
        not each.marks & contracts.REQUIRED and _matches(evaluator, giver, each, base, wanted)
        for each in giver.contract.named(name)
    )


def _matches(evaluator: Evaluator, owner: Type, own: Method, base: Type, wanted: Method) -> bool:
    """Return whether a method overrides another of its name, and is no mere overload of it."""
    if owner.contract.flags & _BY_SIGNATURE or language_name(owner.path) != language_name(
        base.path
    ):
        return True
    return _has_same_types(evaluator, owner.path, own, wanted)


def _wrong_overrides(evaluator: Evaluator, owner: Type, family: _Family) -> Iterator[Problem]:
    for name in owner.contract.methods:
        declaring = [base for base in family.bases if base.contract.named(name)]
        for own in owner.contract.named(name):
            if own.marks & contracts.OVERRIDES and not _overrides_any(
                evaluator, owner, family, name, own
            ):
                kind, base = (MISFITS, declaring[0]) if declaring else (OVERRIDES_NOTHING, None)
                yield Problem(kind, owner, name, own.line, base)
        for base in declaring if owner.contract.flags & _BY_SIGNATURE else ():
            if mismatch := _call_mismatch(evaluator, owner, base, name):
                line = owner.contract.named(name)[0].line
                yield Problem(MISFITS, owner, name, line, base, mismatch)
                break


def _overrides_any(
    evaluator: Evaluator, owner: Type, family: _Family, name: str, own: Method
) -> bool:
    types = [owner, *family.bases]
    classes_only = owner.contract.flags & contracts.OVERRIDES_CLASSES_ONLY
    unseen = family.unseen_superclasses if classes_only else family.unseen
    return (
        any(
            _has_unlisted(evaluator, base, name, own)
            or any(
                _matches(evaluator, owner, own, base, each) for each in base.contract.named(name)
            )
            for base in family.bases
        )
        or _may_be_renamed(types, name, own)
        or _may_hide(evaluator, types, unseen, name)
    )


def _has_same_types(evaluator: Evaluator, path: str, own: Method, wanted: Method) -> bool:
    """Return whether two methods may have the same parameter types."""
    if own.types is None or wanted.types is None:
        return True
    return len(own.types) == len(wanted.types) and not any(
        one != other
        and (
            contracts.RESULTS in (one, other)
            or (_is_only_name(evaluator, path, one) and _is_only_name(evaluator, path, other))
        )
        for one, other in zip(own.types, wanted.types, strict=True)
    )


def _is_only_name(evaluator: Evaluator, path: str, written: str) -> bool:
    """Return whether a name is a type's own, so that another name means another type."""
    if not written.startswith(contracts.MAY_BE_ALIAS):
        return written != contracts.ANY_TYPE
    files, name = evaluator.files, written[1:]
    kinds = {
        each.kind
        for home in files.mentioning(facts.DEFINES_KEY + name)
        if language_name(home) == language_name(path)
        for each in files.outline(home).definitions.values()
        if each.short_name == name
    }
    return "type" not in kinds and not kinds.isdisjoint(("class", "interface"))


def _parameters(evaluator: Evaluator, owner: Type, name: str) -> tuple[Parameter, ...] | None:
    """Return what callers pass to a method, or None if it has no one signature that binds."""
    methods, definition = owner.contract.named(name), _definition(evaluator, owner, name)
    if len(methods) != 1 or methods[0].types is None or definition is None:
        return None
    if len(definition.signatures) != 1 or definition.flags & facts.UNCHECKED:
        return None
    return evaluator.resolver.passed_parameters(definition)


def _call_mismatch(evaluator: Evaluator, owner: Type, base: Type, name: str) -> str | None:
    """Describe how a call that fits the base's method fails on the override."""
    own, wanted = _parameters(evaluator, owner, name), _parameters(evaluator, base, name)
    if own is None or wanted is None or any(p[1] in (facts.REST, facts.KEYWORDS) for p in wanted):
        return None
    by_position = [p for p in wanted if p[1] != facts.KEYWORD]
    by_name = [p for p in wanted if p[1] == facts.KEYWORD]
    fullest = len(by_position), tuple(p[0] for p in by_name)
    if owner.contract.flags & contracts.NEEDS_NO_MORE:
        # Only a type can say that a parameter may be left out, so the resolver is asked.
        callee = Value(values.SYMBOL, owner.path, f"{owner.name}.{name}", via=values.INSTANCE)
        takes_more = len(own) > len(wanted)
        return evaluator.resolver.argument_mismatch(callee, fullest) if takes_more else None
    shortest = sum(p[2] for p in by_position), tuple(p[0] for p in by_name if p[2])
    return calls.argument_mismatch([own], fullest) or calls.argument_mismatch([own], shortest)
