"""Reads what models, forms, serializers and admin classes declare about fields and relations."""

from collections.abc import Callable, Iterator
from typing import TYPE_CHECKING

from tree_sitter import Node

from codegraph.base.regex import lazy_regex
from codegraph.languages.core import expressions as ex
from codegraph.languages.core.names import word_set
from codegraph.languages.core.tokens import text_of
from codegraph.languages.python import steps
from codegraph.languages.python.call_site import CallSite
from codegraph.languages.python.grammar import last_name, string_value
from codegraph.languages.python.orm_names import (
    is_model_name,
    use_keys,
    use_model,
    use_path,
    use_strings,
)

if TYPE_CHECKING:
    from codegraph.languages.python import PythonExtractor

_RELATIONS = {
    **dict.fromkeys(("ForeignKey", "OneToOneField", "ParentalKey", "TreeForeignKey"), steps.TO_ONE),
    **dict.fromkeys(("ManyToManyField", "ParentalManyToManyField"), steps.TO_MANY),
    "GenericRelation": steps.TO_MANY,
}
_LISTS = word_set(
    """fields exclude ordering read_only_fields readonly_fields list_display list_display_links
    list_filter list_editable list_select_related search_fields raw_id_fields autocomplete_fields
    filter_horizontal filter_vertical date_hierarchy fieldsets add_fieldsets actions
    filterset_fields ordering_fields lookup_field slug_field unique_together get_latest_by
    order_with_respect_to USERNAME_FIELD EMAIL_FIELD REQUIRED_FIELDS"""
)
_MANAGER_OR_SOURCE = lazy_regex(rb"anager|from_queryset|source")
_TABLES = word_set(
    """fields filterset_fields widgets labels help_texts field_classes extra_kwargs
    prepopulated_fields radio_fields"""
)


def _related_model(extractor: "PythonExtractor", node: Node | None) -> str:
    name = string_value(node)
    if node is None or name is None:
        model = extractor.visit(node)
        return steps.root(steps.USER) if model.endswith("\tAUTH_USER_MODEL") else model
    return extractor.scope.this if name == "self" else use_model(extractor, name, node)


def relation(call: CallSite) -> None:
    """Read a Django model's `ForeignKey(...)` or the like, with the names that it gives rise to."""
    extractor, field = call.extractor, call.declared_member
    if not field:
        return
    model = _related_model(extractor, call.argument(0, "to"))
    declared = {_RELATIONS[call.name]: model}
    if through := call.keywords.get("through"):
        _related_model(extractor, through)
    use_strings(extractor, model, steps.FIELD, call.keywords.get("to_field"))
    owner, _, name = field.rpartition(".")
    other_names = [f"{name}_id"] if steps.TO_ONE in declared else []
    given = call.keywords.get("related_name")
    related = string_value(given) or ""
    if call.name != "GenericRelation" and (given is None or related.isidentifier()):
        if call.name == "OneToOneField":
            declared[steps.IS_UNIQUE] = ex.PLAIN
        default = owner.rpartition(".")[2].lower()
        accessor = related or (default if steps.IS_UNIQUE in declared else f"{default}_set")
        query_name = string_value(call.keywords.get("related_query_name")) or related or default
        declared |= {steps.ACCESSOR: accessor, steps.QUERY_NAME: query_name}
        extractor.index_keys.update(steps.RELATES_KEY + each for each in (accessor, query_name))
        other_names += (accessor, query_name)
    extractor.declare(field, declared, call.node, other_names)


def relationship(call: CallSite) -> None:
    """Read SQLAlchemy's `relationship("Model", back_populates="name")`."""
    extractor, field = call.extractor, call.declared_member
    if not field:
        return
    if target := call.argument(0, "argument"):
        extractor.declare(field, {steps.TO_SOME: _related_model(extractor, target)}, call.node)
    other_side = call.keywords.get("back_populates")
    use_strings(extractor, ex.DEFINITION + field, steps.FIELD, other_side)


def register(call: CallSite) -> None:
    """Read `@admin.register(Model)` or `admin.site.register(Model, ModelAdmin)`."""
    extractor, parent = call.extractor, call.node.parent
    if "admin" not in text_of(call.function).lower() or not is_model_name(call.argument(0)):
        return
    if parent and parent.type == "decorator" and len(call.arguments) == 1:
        admin = extractor.symbol
    else:
        admin = last_name(call.argument(1, "admin_class"))
    extractor.declare(
        admin, {steps.REGISTERED_MODEL: extractor.visit(call.arguments[0])}, call.node
    )


def display(call: CallSite) -> None:
    """Read `@admin.display(ordering="field")`."""
    if call.extractor.scope.is_class:
        this = call.extractor.scope.this
        use_strings(call.extractor, this, steps.FIELD, call.keywords.get("ordering"))


def class_attribute(extractor: "PythonExtractor", name: str, node: Node, value: str) -> None:
    """Read an assignment in a class's body: a list of fields, a manager or a serializer's field."""
    this = extractor.scope.this
    if name in _TABLES and node.type == "dictionary":
        use_keys(extractor, this, steps.LISTED, node)
        for pair in node.named_children if name == "prepopulated_fields" else ():
            use_strings(extractor, this, steps.LISTED, pair.child_by_field_name("value"))
    elif name in _LISTS:
        for listed in _fieldsets(node) if name.endswith("fieldsets") else (node,):
            use_strings(extractor, this, steps.LISTED, listed)
    elif node.type == "call" and _MANAGER_OR_SOURCE.search(extractor.source, *node.byte_range):
        call = CallSite(extractor, node, value.removesuffix(ex.STEP + ex.CALL), last_name(node))
        if call.name.endswith(("Manager", "as_manager", "from_queryset")):
            extractor.declare(extractor.symbol, _manager_classes(call), node)
        elif call.name.endswith(("Field", "Serializer")) and b"source" in (node.text or b""):
            source = call.keywords.get("source")
            path = (string_value(source) or "").replace(".", "__")
            if source and path.isidentifier():
                use_path(extractor, this, steps.ATTRIBUTE, path, source)


def _fieldsets(node: Node) -> Iterator[Node | None]:
    """Yield the value of each `"fields"` key."""
    waiting = [node]
    while waiting:
        node = waiting.pop()
        if node.type == "pair" and string_value(node.child_by_field_name("key")) == "fields":
            yield node.child_by_field_name("value")
        waiting += node.named_children


def _manager_classes(call: CallSite) -> dict[str, str]:
    if call.name == "as_manager":
        return {steps.MANAGER: call.receiver}
    if call.name != "from_queryset":
        return {steps.MANAGER: call.callee}
    # As in `Manager.from_queryset(LoanQuerySet)()`.
    inner = CallSite(call.extractor, call.function, "", call.name)
    queryset = call.extractor.visit(inner.argument(0)) if call.function.type == "call" else ""
    manager = call.callee.partition(f"{ex.STEP}from_queryset")[0]
    return {steps.MANAGER: manager, steps.QUERYSET: queryset}


CALLS: dict[str, Callable[[CallSite], str | None]] = {
    **dict.fromkeys(_RELATIONS, relation),
    **dict.fromkeys(("relationship", "Relationship"), relationship),
    "register": register,
    "display": display,
}
