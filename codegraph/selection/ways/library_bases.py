"""A library may call any method of a class that extends its own. Of some, all the hooks are known.

For those, a method does not reach everything that uses its class.
"""

import re

from codegraph.base.memo import memoized
from codegraph.graph.schema import Link, split_id
from codegraph.index.files import IndexedFiles
from codegraph.languages import language_name
from codegraph.languages.core import facts, values
from codegraph.languages.core.facts import Definition
from codegraph.languages.core.values import Value
from codegraph.selection.ways.implicit_calls import picks_members_by_name
from codegraph.selection.ways.way import Way

# The methods that each base calls, or that its framework looks for. Private ones count too.
_HOOKS = {
    r"django\.db\.models\.(?:base\.)?Model": r"a?(?:save|delete|refresh_from_db)\w*|\w*clean\w*"
    r"|validate\w*|check|from_db|natural_key|(?:get|set|has|is)_\w+|\w+_error_message"
    r"|serializable_value|prepare_database_save|pk",
    r"pydantic(?:_settings)?\.(?:main\.)?Base(?:Model|Settings)|sqlmodel\.SQLModel": (
        r"(?:model|parse|schema|settings|sqlmodel)\w*|dict|json|copy|validate|construct|from_orm"
    ),
    r"sqlalchemy\.orm\.DeclarativeBase|(?:Base)?Exception|[A-Z]\w+Error": r"add_note",
}
_PLAIN_DECORATORS = ("property", "staticmethod", "classmethod", "setter", "atomic")
_QUOTED, _MEMBER = r"""["'](\w++(?:\.\w++){0,2})["']""", r"\.(\w+)"
_TEMPLATE = r"(?:^|/)templates?/|\.(?:html?|j2|jinja2?|djhtml|mako)$"


class LibraryBases(Way):
    def refine(self, node: str, links: list[Link]) -> list[Link]:
        path, cls = split_id(node)[0], node.rpartition(".")[0]
        others = [each for each in links if (each.source, each.kind) != (cls, "member")]
        if len(others) == len(links) or not others or language_name(path) != "python":
            return links
        member = self.graph.definition(node)
        return others if member and self._is_only_called_by_name(path, member) else links

    def _is_only_called_by_name(self, path: str, member: Definition) -> bool:
        name, evaluator = member.short_name, self.graph.linker.evaluator(path)
        is_plain = all(each.endswith(_PLAIN_DECORATORS) for each in member.decorators)
        if member.kind not in ("method", "property") or not is_plain or name.startswith("_"):
            return False
        ancestry = evaluator.ancestry(Value(values.SYMBOL, path, member.owner))
        bases = [b for b in ancestry.external_bases if not evaluator.resolver.is_empty_base(b)]
        return (
            bool(bases)
            and all(_never_calls(base, name) for base in bases)
            and not any(picks_members_by_name(self.suite, each) for each in ancestry.classes)
            and name not in self._quoted_names
            and (_needs_arguments(member) or name not in self._names_in_templates)
        )

    @memoized
    def _quoted_names(self) -> set[str]:
        """The names that stand in strings, as a serializer's `fields` and `source` do."""
        code = (p for p in self.files.ending_with(".py") if not self.suite.is_test_code(p))
        return {name for path in code for name in self.files.derive(find_names, path, _QUOTED)}

    @memoized
    def _names_in_templates(self) -> set[str]:
        templates = (path for path in self.files.paths if re.search(_TEMPLATE, path))
        return {name for path in templates for name in self.files.derive(find_names, path, _MEMBER)}


def find_names(files: IndexedFiles, path: str, pattern: str) -> list[str]:
    """Return the parts of the dotted names that a regular expression finds in a file."""
    found = re.findall(pattern, files.text(path) or "")
    return sorted({name for each in found for name in each.split(".")})


def _never_calls(base: Value, name: str) -> bool:
    return base.kind == values.EXTERNAL and any(
        re.fullmatch(known, base.name) and not re.fullmatch(hooks, name)
        for known, hooks in _HOOKS.items()
    )


def _needs_arguments(method: Definition) -> bool:
    """Return whether a method takes more than `self`, which Django's templates cannot pass."""
    if method.flags & facts.STATIC:
        return False
    return all(any(each[2] for each in parameters[1:]) for parameters, _ in method.signatures)
