"""Resolves what an ORM does at run time: Django's, SQLAlchemy or SQLModel.

A query is a list of its model's instances, so iterating over it and indexing it need no rule here.
Its `others` are an element, the model that its lookups name, and the classes that add methods.
"""

from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegraph.base.memo import memo, memoized
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.names import word_set
from codegraph.languages.core.paths import folders_above
from codegraph.languages.core.values import KEY, PLAIN, REVERSE, UNKNOWN, Value
from codegraph.languages.python import steps

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator

QUERY = "query"  # The `via` of a query.

_DJANGO_USER = Value(values.EXTERNAL, "pkg:pypi/django", "django.contrib.auth.models.User")
_USER_BASES = ("AbstractUser", "AbstractBaseUser")
_SQLALCHEMY_BASES = ("Model", "SQLModel", "DeclarativeBase")
_DEFAULT_MANAGERS = ("objects", "_default_manager", "_base_manager", "query")
_GIVING_ONE = word_set(
    """get first last create earliest latest aget afirst alast acreate aearliest alatest one
    one_or_none get_or_404 first_or_404 one_or_404 create_user create_superuser"""
)
_GIVING_SCALAR = frozenset(("scalar", "scalar_one", "scalar_one_or_none"))
_GIVING_SEVERAL = word_set(
    """get_or_create update_or_create aget_or_create aupdate_or_create bulk_create abulk_create
    iterator aiterator raw fetchall yield_per"""
)
_GIVING_VALUES = frozenset(("values", "values_list", "dates", "datetimes", "with_entities"))
_GIVING_PLAIN = word_set(
    """add aggregate bulk_update clear contains count delete exists explain in_bulk remove set
    update aadd aaggregate abulk_update aclear acontains acount adelete aexists aexplain ain_bulk
    aremove aset aupdate"""
)
_OTHER_MANAGER_MEMBERS = word_set(
    """model db query ordered through instance name as_manager from_queryset check deconstruct
    complex_filter contribute_to_class resolve_expression use_in_migrations auto_created"""
)


def is_migration(path: str) -> bool:
    """Return whether a file describes an earlier state of the database, in that state's names."""
    return any(folder in f"/{path}" for folder in ("/migrations/", "/alembic/versions/"))


def _query(element: Value, model: Value, *managers: Value) -> Value:
    others = (element, model, *managers)
    return Value(values.COLLECTION, name=ex.LIST_OF, exact=False, via=QUERY, others=others)


def _function_giving(result: Value) -> Value:
    return Value(values.COLLECTION, name=ex.CALL, exact=False, others=(result,))


def instance_of(cls: Value) -> Value:
    if cls.kind != values.SYMBOL:
        return cls
    return Value(values.INSTANCE, cls.path, cls.name, exact=False)


def _class(value: Value) -> Value:
    return Value(values.SYMBOL, value.path, value.name)


def _is_django_user(value: Value) -> bool:
    return value[:3] == _DJANGO_USER[:3]


class Models:
    """The models of one snapshot, with their queries and relations."""

    def __init__(self, evaluator: "Evaluator") -> None:
        self._evaluator, self._files = evaluator, evaluator.files
        self._is_model: dict[tuple[str, str], bool] = memo()
        self._users_of_manager: dict[Value, Value] = memo()

    def is_model(self, cls: Value) -> bool:
        """Return whether a class, or the class of an instance, is a model."""
        if cls.kind not in (values.SYMBOL, values.INSTANCE):
            return _is_django_user(cls)
        key = (cls.path, cls.name)
        if key not in self._is_model:
            self._is_model[key] = False  # Its bases may lead back to it.
            self._is_model[key] = self._has_model_base(cls)
        return self._is_model[key]

    def _has_model_base(self, cls: Value) -> bool:
        ancestry = self._evaluator.ancestry(cls)
        if ancestry.complete or self._evaluator.definition(cls).kind != "class":
            return False
        if any(
            base.name.startswith("django.")
            and ".models." in base.name
            and base.name.endswith((".Model", "User", "PermissionsMixin"))
            for base in ancestry.external_bases
        ):
            return True
        return any(self._declares_columns(owner) for owner in ancestry.classes)

    def _declares_columns(self, cls: Value) -> bool:
        """Return whether a class looks like a model, although its base is not Django's own."""
        definitions = self._files.outline(cls.path).definitions
        bases = (base.rpartition(ex.STEP)[2] for base in definitions[cls.name].bases)
        if f"{cls.name}.__tablename__" in definitions or any(b in _SQLALCHEMY_BASES for b in bases):
            return not self._is_in_repository(cls.path, "sqlalchemy", "django")
        return not self._is_in_repository(cls.path, "django") and any(
            each.value.startswith("@django.db") and each.value.endswith(f"Field{ex.STEP}{ex.CALL}")
            for each in definitions.values()
            if each.owner == cls.name
        )

    def _is_in_repository(self, path: str, *libraries: str) -> bool:
        """Return whether the repository is the ORM itself, whose own source says what it does."""
        find = self._evaluator.resolver.module
        return any(find(path, library).kind == values.MODULE for library in libraries)

    @memoized
    def user(self) -> Value:
        """Django's user model: the project's own if it has just one."""
        paths = {path for base in _USER_BASES for path in self._files.mentioning(base)}
        own = [
            Value(values.SYMBOL, path, each.name, exact=False)
            for path in paths
            if path.endswith(".py") and not is_migration(path)
            for each in self._files.outline(path).definitions.values()
            if any(base.endswith(_USER_BASES) for base in each.bases)
        ]
        return own[0] if len(own) == 1 else UNKNOWN if own else _DJANGO_USER

    def defining(self, name: str) -> list[str]:
        """Return the Python files that define a name, other than migrations."""
        paths = self._files.mentioning(facts.DEFINES_KEY + name)
        return [path for path in paths if path.endswith(".py") and not is_migration(path)]

    def named(self, path: str, name: str) -> Value:
        """Return the model that `"app.Name"` or `"Name"` means in a file."""
        if name == "auth.User":
            return _DJANGO_USER
        label, _, cls = name.rpartition(".")
        candidates = [
            model
            for home in self.defining(cls)
            if cls in self._files.outline(home).definitions
            if self.is_model(model := Value(values.SYMBOL, home, cls, exact=False))
            if not label or self._has_label(home, label)
        ]
        if not candidates:
            return Value(values.UNDECLARED, name=name, exact=False)
        near = {path, *folders_above(path)}
        return max(candidates, key=lambda m: len(near & {m.path, *folders_above(m.path)}))

    def _has_label(self, path: str, label: str) -> bool:
        if f"/{label.replace('.', '/')}/" in f"/{path.removesuffix('.py')}/":
            return True
        configs = (self._files.text(f"{folder}/apps.py") or "" for folder in folders_above(path))
        return any(f'label = "{label}"' in text.replace("'", '"') for text in configs)

    def rows(self, source: Value, *, in_tuples: bool = False) -> Value:
        """Return a query for a model's instances. `source` is the model, or a query already."""
        source = self._evaluator.held_value(source)
        if source.via == QUERY:
            return source
        if not self.is_model(source):
            return UNKNOWN
        model = _class(source) if source.kind != values.EXTERNAL else _DJANGO_USER
        return _query(UNKNOWN if in_tuples else instance_of(model), model)

    def held_by(self, member: Value) -> Value | None:
        """Return what a relation or a manager gives when it is read."""
        declared = self._evaluator.definition(member).fields
        owner = Value(values.SYMBOL, member.path, member.name.rpartition(".")[0])
        if member.via == KEY:
            return PLAIN
        if member.via == REVERSE:
            return instance_of(owner) if steps.IS_UNIQUE in declared else self._managed(owner)
        if steps.MANAGER in declared:
            # An inherited manager is for the subclass that it was reached through.
            path, _, subclass = member.via.partition(ex.STEP)
            model = Value(values.SYMBOL, path, subclass) if subclass else owner
            if not self.is_model(model):
                return None
            return _query(instance_of(model), model, *self._manager_classes(member.path, declared))
        if not (steps.TO_ONE in declared or steps.TO_MANY in declared):
            return None
        if member.via == "class":  # Read from the class, it is a descriptor.
            return UNKNOWN
        related = self._related(member)
        return instance_of(related) if steps.TO_ONE in declared else self._managed(related)

    def _manager_classes(self, path: str, declared: dict[str, str]) -> Iterator[Value]:
        for key in (steps.MANAGER, steps.QUERYSET):
            if key in declared:
                yield self._evaluator.evaluate(path, declared[key])

    def _managed(self, model: Value) -> Value:
        """Return a related manager, which has the methods of the model's own manager."""
        manager = self._evaluator.held_value(self._evaluator.member(model, "objects"))
        return manager if manager.via == QUERY else UNKNOWN

    def _related(self, field: Value) -> Value:
        """Return the model that a relation leads to."""
        declared = self._evaluator.definition(field).fields
        keys = (steps.TO_ONE, steps.TO_MANY, steps.TO_SOME)
        target = next((declared[key] for key in keys if key in declared), ex.UNKNOWN)
        model = self._evaluator.held_value(self._evaluator.evaluate(field.path, target))
        if model.kind == values.EXTERNAL:
            return _DJANGO_USER if _is_django_user(model) else UNKNOWN
        return _class(model) if self.is_model(model) else UNKNOWN

    def member(self, base: Value, name: str, found: Value) -> Value:
        """Return `base.name` where an ORM supplies it. `found` is what the source alone gives."""
        if base.via == QUERY:
            return self._query_member(base, name)
        if found.kind == values.SYMBOL:
            is_manager = steps.MANAGER in self._evaluator.definition(found).fields
            return found._replace(via=f"{base.path}{ex.STEP}{base.name}") if is_manager else found
        if self.is_model(base):
            return self._model_member(base, name) or found
        if base.kind not in (values.INSTANCE, values.SUPER) or found.kind == values.FIELD:
            return found
        if name in ("get_queryset", "get_object", "object", "instance"):
            rows = self.rows(self.model_of(base))
            if rows is not UNKNOWN:
                value = rows if name == "get_queryset" else rows.others[0]
                return _function_giving(value) if name.startswith("get_") else value
        is_query_method = name in steps.REFINING or name in _GIVING_ONE or name == "model"
        if is_query_method and (model := self._user_of_manager(_class(base))) is not UNKNOWN:
            return (
                self._query_result(_query(instance_of(model), model, _class(base)), name) or found
            )
        return found

    def _model_member(self, model: Value, name: str) -> Value | None:
        if name in _DEFAULT_MANAGERS and model.kind != values.INSTANCE:
            return self.rows(model)
        if name.endswith("_id") and model.kind != values.EXTERNAL:
            field = self._evaluator.member(model, name.removesuffix("_id"))
            if (
                field.kind == values.SYMBOL
                and steps.TO_ONE in self._evaluator.definition(field).fields
            ):
                return field._replace(exact=False, via=KEY)
        return self.reverse(model, steps.ACCESSOR, name)

    def reverse(self, model: Value, key: str, name: str) -> Value | None:
        """Find the relation of another model that this one knows by `name`."""
        is_external = model.kind == values.EXTERNAL
        family = (_DJANGO_USER,) if is_external else self._evaluator.ancestry(model).classes
        return next((field for to, field in self.relations_called(key, name) if to in family), None)

    def relations_called(self, key: str, name: str) -> Iterator[tuple[Value, Value]]:
        """Yield each model that knows a relation to itself by this name, with that relation."""
        for path in self._files.mentioning(steps.RELATES_KEY + name):
            for each in self._files.outline(path).definitions.values():
                if each.fields.get(key) == name:
                    field = Value(values.SYMBOL, path, each.name, exact=False, via=REVERSE)
                    yield self._related(field), field

    def _query_member(self, query: Value, name: str) -> Value:
        managers = query.others[2:]
        for manager in managers:
            if manager.kind == values.SYMBOL:
                own = self._evaluator.member(instance_of(manager), name)
                if own.is_local:
                    return own
        return self._query_result(query, name) or self._absent_method(managers, name)

    def _query_result(self, query: Value, name: str) -> Value | None:
        element, model, *managers = query.others
        if name == "model":
            return model
        if name in steps.REFINING:
            result = query
        elif name in _GIVING_ONE:
            result = element
        elif name in _GIVING_SCALAR:
            result = instance_of(model) if element is UNKNOWN else element
        elif name == "scalars":
            result = _query(instance_of(model), model)
        elif name in _GIVING_SEVERAL:
            result = Value(values.COLLECTION, name=ex.LIST_OF, exact=False, others=(element,))
        elif name in _GIVING_VALUES:
            result = _query(PLAIN, model, *managers)
        elif name in ("join", "outerjoin"):  # From here on `filter_by` is about the joined model.
            result = _query(element, UNKNOWN)
        else:
            return _function_giving(PLAIN) if name in _GIVING_PLAIN else None
        return _function_giving(result)

    def _absent_method(self, managers: tuple[Value, ...], name: str) -> Value:
        """Return MISSING if the project's own managers, on Django's bases, are all there is."""
        own = [each for each in managers if each.kind == values.SYMBOL]
        if not own or name in _OTHER_MANAGER_MEMBERS or name.startswith("_"):
            return UNKNOWN
        ancestries = [self._evaluator.ancestry(each) for each in own]
        bases = [b for each in ancestries for b in each.external_bases]
        bases += [each for each in managers if each not in own]
        classes = (self._evaluator.definition(c) for each in ancestries for c in each.classes)
        if any(each.flags & facts.OPEN for each in classes) or not all(
            base.name.startswith("django.db.models") for base in bases
        ):
            return UNKNOWN
        return Value(values.MISSING, own[-1].path, f"{own[-1].name}.{name}", False, "member")

    def _user_of_manager(self, manager: Value) -> Value:
        """Return the model that a manager or queryset class is for, if there is just one."""
        if manager not in self._users_of_manager:
            self._users_of_manager[manager] = UNKNOWN
            bases = self._evaluator.ancestry(manager).external_bases
            if any(base.name.endswith(("Manager", "QuerySet")) for base in bases):
                paths = {manager.path, *self._files.mentioning(manager.name)}
                models = {
                    Value(values.SYMBOL, path, each.owner)
                    for path in paths
                    for each in self._files.outline(path).definitions.values()
                    if steps.MANAGER in each.fields
                    if manager in self._manager_classes(path, each.fields)
                }
                is_shared = len(models) != 1 or self._has_subclass(manager, paths)
                if not is_shared and self.is_model(model := models.pop()):
                    self._users_of_manager[manager] = model
        return self._users_of_manager[manager]

    def _has_subclass(self, cls: Value, paths: set[str]) -> bool:
        """Return whether one of some files extends a class, whose methods then serve more."""
        return any(
            base.rpartition(ex.STEP)[2].endswith(cls.name)
            for path in paths
            for each in self._files.outline(path).definitions.values()
            for base in each.bases
        )

    def model_of(self, value: Value) -> Value:
        """Return the model that a value is about: a query, a relation, a form, a view and so on."""
        evaluator = self._evaluator
        if value.kind == values.SYMBOL and value.via == REVERSE:
            return Value(values.SYMBOL, value.path, value.name.rpartition(".")[0])
        if value.kind == values.SYMBOL and (related := self._related(value)) is not UNKNOWN:
            return related
        value = evaluator.held_value(value)
        if value.kind == values.COLLECTION:
            value = value.others[1 if value.via == QUERY else 0]
        if self.is_model(value):
            return _DJANGO_USER if value.kind == values.EXTERNAL else _class(value)
        if value.kind not in (values.SYMBOL, values.INSTANCE, values.SUPER):
            return UNKNOWN
        for declared in self._declared_models(_class(value)):
            held = evaluator.held_value(declared)
            model = held.others[1] if held.via == QUERY else held
            if self.is_model(model):
                return _DJANGO_USER if model.kind == values.EXTERNAL else _class(model)
        return self._user_of_manager(_class(value))

    def _declared_models(self, cls: Value) -> Iterator[Value]:
        """Yield what a class, or the one whose `Meta` it is, may give as its model."""
        outer, _, name = cls.name.rpartition(".")
        if outer and name == "Meta":
            yield Value(values.SYMBOL, cls.path, outer)
        for owner in self._evaluator.ancestry(cls).classes:
            definitions = self._files.outline(owner.path).definitions
            if registered := definitions[owner.name].fields.get(steps.REGISTERED_MODEL):
                yield self._evaluator.evaluate(owner.path, registered)
            for member in ("model", "Meta.model", "queryset"):
                if f"{owner.name}.{member}" in definitions:
                    yield Value(values.SYMBOL, owner.path, f"{owner.name}.{member}")
