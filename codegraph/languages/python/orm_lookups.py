"""Resolves the name of a field in a query, or in the lists of a form, serializer or admin."""

from typing import TYPE_CHECKING

from codegraph.base.memo import memo
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Definition
from codegraph.languages.core.names import word_set
from codegraph.languages.core.values import GUESSED, REVERSE, UNKNOWN, Value
from codegraph.languages.python import steps
from codegraph.languages.python.orm import Models, instance_of

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

# Django's own models have these, so a query on an unknown model may well mean one of theirs.
_CONTRIB_FIELDS = word_set(
    """id pk name user username password email first_name last_name is_active is_staff last_login
    is_superuser date_joined groups user_permissions permissions codename content_type app_label
    model domain key created object_id session_key expire_date site"""
)
_MAX_FILES_TO_GUESS = 30


class Lookups:
    """Finds the member that a field's name means."""

    def __init__(self, evaluator: "Evaluator", models: Models) -> None:
        self._evaluator, self._files, self._models = evaluator, evaluator.files, models
        self._by_name: dict[str, dict[Value, Value] | None] = memo()

    def resolve(self, path: str, base: Value, what: str, name: str) -> Value:
        """Resolve a name in a query, or in a list of fields. `what` is one of the steps."""
        name, _, symbol = name.partition(" ")
        if what == steps.LISTED and (own := self._own_member(base, name)):
            return own
        model = self._models.model_of(base)
        if model is UNKNOWN:
            may_guess = what == steps.LIKELY_FIELD and self._is_untyped(base)
            return self._guess(path, name, symbol) if may_guess else UNKNOWN
        any_member = what in (steps.ATTRIBUTE, steps.LISTED)
        found = self._evaluator.member(instance_of(model), name)
        if found.kind == values.SYMBOL:
            if found.via == REVERSE:
                is_valid = any_member
            else:
                is_valid = any_member or self._is_queryable(self._evaluator.definition(found))
            if is_valid:
                return found.guessed()
        if reverse := self._models.reverse(model, steps.QUERY_NAME, name):
            return reverse
        # What a method merely assigns can be read from an instance, but no list can name it.
        is_assigned = what == steps.ATTRIBUTE and found.kind == values.FIELD
        if is_assigned or self._may_be_supplied(model, name):
            return UNKNOWN
        return Value(values.UNDECLARED, model.path, f"{model.name}.{name}", False, "member")

    @staticmethod
    def _is_queryable(member: Definition) -> bool:
        return member.kind == "variable" or any("hybrid" in each for each in member.decorators)

    def _own_member(self, cls: Value, name: str) -> Value | None:
        """Find what a class lists among its own members, or those of its form."""
        if cls.kind != values.SYMBOL:
            return None
        holder = Value(values.SYMBOL, cls.path, cls.name.removesuffix(".Meta"))
        if self._models.is_model(holder):
            return None
        form = self._evaluator.member(holder, "form")
        for owner in (holder, self._evaluator.held_value(form)):
            own = self._evaluator.member(owner, name) if owner.kind == values.SYMBOL else UNKNOWN
            if own.kind == values.SYMBOL and own.name.rpartition(".")[2] == name:
                return own.guessed()
        return None

    def _may_be_supplied(self, model: Value, name: str) -> bool:
        """Return whether Django or a user's base class may supply a field."""
        if name in ("id", "pk"):
            return True
        bases = self._evaluator.ancestry(model).external_bases if model.is_local else (model,)
        return name in _CONTRIB_FIELDS and any(".contrib." in base.name for base in bases)

    def _is_untyped(self, base: Value) -> bool:
        """Return whether nothing is known of a receiver. What follows a JSON field is a key."""
        owner = Value(values.SYMBOL, base.path, base.name.rpartition(".")[0])
        if base.kind == values.SYMBOL and owner.name and self._models.is_model(owner):
            return False
        return self._evaluator.held_value(base) is UNKNOWN

    def _guess(self, path: str, name: str, symbol: str) -> Value:
        """Guess the field that a query of an unknown model means, in a symbol of a file.

        Of several models with that field, one must fit the symbol better than the rest.
        """
        fields = self._fields_named(name)
        if fields is None or self._files.mentioning(facts.ANNOTATES_KEY + name):
            return UNKNOWN
        if name in _CONTRIB_FIELDS or len(fields) > 1:
            ranked = sorted(((self._fit(path, symbol, name, m), m) for m in fields), reverse=True)
            best, second, *_ = *(fit for fit, _ in ranked), 0, 0
            return fields[ranked[0][1]] if best > second else UNKNOWN
        return next(iter(fields.values()), Value(values.UNDECLARED, name=name, exact=False))

    def _fields_named(self, name: str) -> dict[Value, Value] | None:
        """Return each model that a query can ask for a name, with the field. None means many."""
        if name not in self._by_name:
            own = name.removesuffix("_id")
            paths = dict.fromkeys((*self._models.defining(name), *self._models.defining(own)))
            self._by_name[name] = None
            if len(paths) <= _MAX_FILES_TO_GUESS:
                self._by_name[name] = dict(
                    self._models.relations_called(steps.QUERY_NAME, name)
                ) | {
                    model: Value(values.SYMBOL, path, each.name, exact=False, via=GUESSED)
                    for path in paths
                    for short_name in dict.fromkeys((own, name))
                    for each in self._files.members_named(path, short_name)
                    if each.kind == "variable" and each.owner
                    if each.short_name == name
                    or (each.short_name == own and steps.TO_ONE in each.fields)
                    if self._models.is_model(model := Value(values.SYMBOL, path, each.owner))
                }
        return self._by_name[name]

    def _fit(self, path: str, symbol: str, name: str, model: Value) -> int:
        """Count the reasons to think that a symbol's queries are about a model."""
        definition = self._files.outline(path).definitions.get(symbol)
        if definition is None:
            return 0
        others = set(definition.fields.get(steps.QUERIED_NAMES, "").split()) - {name, "id", "pk"}
        fit = sum(self.resolve(path, model, steps.FIELD, each).is_local for each in others)
        holder = Value(values.SYMBOL, path, definition.owner)
        is_for_model = bool(holder.name) and self._models.model_of(holder) == model
        return fit + 2 * (is_for_model and holder != model)
