"""Calls that no code spells out: operators, protocols, annotations and names built at run time.

Such a method reaches all that uses its type, even where some code also calls it by name.
"""

import re
from collections.abc import Iterator

from codegraph.base.memo import memo
from codegraph.graph.schema import Link, node_id, split_id
from codegraph.index.files import IndexedFiles
from codegraph.languages import family_of, language_name
from codegraph.languages.core import facts
from codegraph.languages.core.facts import Definition
from codegraph.languages.core.values import Value
from codegraph.selection.suite import Suite, places_in
from codegraph.selection.ways.way import Way

# The methods that libraries look for in any object, with no base class or interface to show it.
_PROTOCOLS = {
    "python": r"read(?:1|into|lines?|able)?|writ(?:e|elines|able)|seek(?:able)?|tell|flush|closed?"
    r"|fileno|isatty|keys|items|aclose|send|throw",
    "typescript": r"to(?:JSON|String|LocaleString)|valueOf|then|next|handleEvent|pipe|write",
    "go": r"(?:Un)?[Mm]arshal\w+|Gob\w+|Value|Set|Type|Push|Pop|As|Seek|Flush|LogValue|GoString"
    r"|Read(?:At|From)|Write(?:At|To|String|Header)|Header|Open|Stat|Handle|Enabled|Validate"
    r"|TableName|(?:Before|After)[A-Z]\w+|Init|Update|View",
    "java": r"(?:get|set|is)[A-Z]\w*|run|call",
    "ruby": r"to_\w+|each|call|as_json|coerce|read|write|close|perform",
    "php": r"(?:get|set|is)[A-Z]\w*|handle|boot\w*|scope[A-Z]\w*|toArray",
}
_BY_COMPUTED_NAME = {
    "python": r"""getattr\(\s*(?:self|cls)\s*,(?!\s*["']\w+["']\s*[,)])""",
    "typescript": r"\bthis\[(?!['\"\d])",
    "ruby": r"(?<![\w.])(?:self\.)?(?:public_send|send|__send__)[( ](?!:\w+\b(?!\"))",
    "php": r"(?:\$this->|static::|self::)[${]\w*[\w$.'\" ]{0,60}\}?\(",
}
# An annotation that tells a framework to call the member. The listed ones only speak to compilers.
_ANNOTATED = (
    r"(?m)^\s*+(?:@|#?\[)(?!Override|Deprecated|Obsolete|Suppress|Nullable|N\w+Null|Jvm|Safe"
    r"|CanIgnore|MethodImpl|Pure|Throws)[A-Z]"
)


def picks_members_by_name(suite: Suite, cls: Value) -> bool:
    """Return whether a class calls members of its own whose names it computes."""
    pattern = _BY_COMPUTED_NAME.get(language_name(cls.path) or "")
    definition = suite.files.outline(cls.path).definitions.get(cls.name)
    return bool(
        pattern and definition and re.search(pattern, suite.source_of(cls.path, definition))
    )


def find_symbols(files: IndexedFiles, path: str, pattern: str) -> list[str]:
    """Return the symbol or file around each match of a regular expression in a file."""
    return [place.node for place in places_in(files, path, files.text(path) or "", pattern)]


class ImplicitCalls(Way):
    KIND = "member"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._dispatchers: dict[str, list[str]] = memo()

    def refine(self, node: str, links: list[Link]) -> list[Link]:
        definition = self.graph.definition(node)
        path = split_id(node)[0]
        if definition is None or self.suite.has_only_tests(path):
            return links
        users = dict.fromkeys(self._implicit_users(path, definition))
        return [*links, *(self.link(each, node)._replace(certainty="possible") for each in users)]

    def _implicit_users(self, path: str, member: Definition) -> Iterator[str]:
        node, family = node_id(path, member.name), family_of(path) or ""
        if member.kind not in ("function", "method", "property"):
            return
        if family == "python" and member.name in ("__getattr__", "__dir__"):
            yield from (node_id(each, use.scope) for each, use in self.graph.importers(path))
        owner = self.graph.linker.owner(path, member)
        if owner is None:
            if self._is_operator(path, member):
                yield from self._types_named_by(node, member)
            return
        cls = node_id(owner.path, owner.name)
        is_annotated = family in ("java", "csharp", "php", "typescript") and re.search(
            _ANNOTATED, self.suite.source_of(path, member, header=True)
        )
        if (
            is_annotated
            or re.fullmatch(_PROTOCOLS.get(family, ""), member.short_name)
            or (family == "csharp" and member.kind == "property")  # Serializers read them.
            or (family == "rust" and member.fields)  # It implements a trait in another file.
        ):
            yield cls
        yield from self._dispatchers_of(cls, owner)

    def _is_operator(self, path: str, function: Definition) -> bool:
        """Return whether a function is an operator, or implements a trait for a foreign type."""
        if language_name(path) == "rust":
            return bool(function.owner)
        if language_name(path) not in ("cpp", "kotlin"):
            return False
        header = self.suite.source_of(path, function, header=True)
        return bool(
            re.search(r"\b(?:operator|PrintTo|to_json|from_json|swap|hash_value)\b", header)
        )

    def _types_named_by(self, node: str, function: Definition) -> Iterator[str]:
        path, owner = split_id(node)[0], function.owner.rpartition(".")[2]
        namesakes = (
            node_id(each, definition.name)
            for each in (self.files.mentioning(facts.DEFINES_KEY + owner) if owner else ())
            if family_of(each) == family_of(path)
            for definition in self.files.outline(each).definitions.values()
            if definition.short_name == owner
        )
        for each in (*namesakes, *(link.target for link in self.graph.dependencies(node))):
            if (found := self.graph.definition(each)) and found.kind in ("class", "enum"):
                yield each

    def _dispatchers_of(self, cls: str, owner: Value) -> list[str]:
        """Return the methods of a class and its bases that call members by a computed name."""
        if cls not in self._dispatchers:
            pattern = _BY_COMPUTED_NAME.get(language_name(owner.path) or "")
            ancestors = self.graph.ancestors(cls) if pattern else []
            paths = dict.fromkeys(split_id(each)[0] for each in ancestors)
            found = (
                n for path in paths for n in self.files.derive(find_symbols, path, pattern or "")
            )
            self._dispatchers[cls] = [n for n in found if n.rpartition(".")[0] in ancestors]
        return self._dispatchers[cls]
