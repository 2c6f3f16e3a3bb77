"""Knows the classes whose fields a library turns into a constructor: pydantic's, and ORMs'."""

import re
from typing import TYPE_CHECKING

from tree_sitter import Node

from codegraph.base.regex import lazy_regex
from codegraph.languages.core import calls, facts, values
from codegraph.languages.core.facts import Arguments, Parameter
from codegraph.languages.core.names import word_set
from codegraph.languages.core.values import Value
from codegraph.languages.python.grammar import keyword_value, last_name, string_value

if TYPE_CHECKING:
    from codegraph.languages.core.evaluator import Evaluator
    from codegraph.languages.python import PythonExtractor

_VALIDATING = ("pydantic.BaseModel", "pydantic.main.BaseModel", "pydantic.v1.BaseModel")
_PYDANTIC = (*_VALIDATING, "pydantic.BaseSettings", "pydantic_settings.BaseSettings")
_MODEL_MEMBERS = word_set(
    """Config construct copy dict from_orm json metadata parse_file parse_obj parse_raw registry
    schema schema_json settings_customise_sources sqlmodel_update update_forward_refs validate"""
)
_COLUMN_CALLS = ("Field", "Column", "ForeignKey", "mapped_column", "relationship", "Relationship")
_MAY_HAVE_DEFAULT = lazy_regex(r"\b(?:None|Optional|Any|ClassVar|Annotated)\b")
_ALLOWS_EXTRA = lazy_regex(rb"""\bextra\W{1,6}(?:Extra\.)?allow\b""")
_TAKES_OTHER_NAMES = lazy_regex(rb"""alias|root_validator|model_validator""")


def may_inherit(external: Value, name: str) -> bool | None:
    """Return whether a library's model class has a member, or None if the class is not known."""
    if external.name in (*_PYDANTIC, "sqlmodel.SQLModel"):
        return name in _MODEL_MEMBERS or name.startswith(("model_", "_"))
    if external.name == "typing.NamedTuple":
        return name in ("count", "index") or name.startswith("_")
    return None


def record_field(
    extractor: "PythonExtractor", name: str, type_node: Node | None, default: Node | None
) -> None:
    """Set the flags of a class variable that may be a model's field."""
    draft = extractor.definitions.get(f"{extractor.scope.prefix}{name}")
    if draft is None or name.startswith("_") or name == "model_config":
        return
    written = extractor.text(type_node) if type_node else ""
    call = default if default is not None and default.type == "call" else None
    is_column = last_name(call).endswith(_COLUMN_CALLS) if call else "Mapped[" in written
    if name != "id" or not is_column:  # A model that declares no key is given one.
        draft.flags |= facts.FIELD | facts.COLUMN if is_column else facts.FIELD if written else 0
    if written and _lacks_default(extractor, default) and not _MAY_HAVE_DEFAULT.search(written):
        draft.flags |= facts.REQUIRED
    has_alias = call and extractor.source.find(b"alias", call.start_byte, call.end_byte) > 0
    for keyword in ("alias", "validation_alias") if has_alias else ():
        if call and (alias := string_value(keyword_value(call, keyword))):
            extractor.index_keys.add(facts.SETS_KEY + alias)


def _lacks_default(extractor: "PythonExtractor", default: Node | None) -> bool:
    if default is None or default.type != "call" or last_name(default) != "Field":
        return default is None
    arguments = extractor.text(default.named_children[-1])
    is_keywords_only = re.match(r"\(\s*(?:\.\.\.|\w+ ?=[^=]|\))", arguments) is not None
    return is_keywords_only and "default" not in arguments and "**" not in arguments


def class_flags(source: bytes, node: Node) -> int:
    """Return the flags that a class's settings give it, if it is a model."""
    text = source[node.start_byte : node.end_byte]
    is_open = b"extra" in text and b"allow" in text and _ALLOWS_EXTRA.search(text)
    is_lenient = (b"alias" in text or b"_validator" in text) and _TAKES_OTHER_NAMES.search(text)
    return (facts.OPEN if is_open else 0) | (facts.LENIENT if is_lenient else 0)


def constructor_mismatch(evaluator: "Evaluator", cls: Value, arguments: Arguments) -> str | None:
    """Describe the required fields that a call of a pydantic model leaves out.

    A keyword that is no field is not an error, since the model ignores it.
    """
    ancestry, rules = evaluator.ancestry(cls), evaluator.resolver
    bases = [each for each in ancestry.external_bases if not rules.is_empty_base(each)]
    if not bases or any(e.kind != values.EXTERNAL or e.name not in _VALIDATING for e in bases):
        return None
    unchecked = facts.LENIENT | facts.UNCHECKED
    if evaluator.constructor(cls) or arguments[0]:
        return None
    if any(evaluator.definition(each).flags & unchecked for each in ancestry.classes):
        return None
    required: dict[str, bool] = {}
    for owner in reversed(ancestry.classes):
        for each in evaluator.files.outline(owner.path).definitions.values():
            if each.owner == owner.name:
                required[each.short_name] = bool(each.flags & facts.REQUIRED)
    fields: list[Parameter] = [(n, facts.KEYWORD, True, "") for n in required if required[n]]
    return calls.argument_mismatch([[*fields, ("", facts.KEYWORDS, False, "")]], arguments)
