"""Code that asks for a member or a fixture by a computed name may get any that its file spells."""

import re
from collections.abc import Collection, Iterator, Sequence
from typing import Any

from codegraph.graph.schema import Link, split_id
from codegraph.languages import family_of
from codegraph.languages.core import facts
from codegraph.selection.suite import Place, Suite
from codegraph.selection.ways.implicit_calls import find_symbols
from codegraph.selection.ways.way import Way

# For each family, words of which a file must have one, and the look-up itself.
_LOOKUPS = {
    "python": (
        "getattr( getfixturevalue( methodcaller( attrgetter( lazy_fixture(",
        r"""getattr\([^,\n]{1,80},(?!\s*+["']\w++["']\s*+[,)])|getfixturevalue\((?!["'])"""
        r"|(?:methodcaller|attrgetter|lazy_fixture)\(",
    ),
    "typescript": ("](", r"(?<=[\w)])\[(?:[a-z_][\w.]*+|`[^`\n]{0,60}`)\]\("),
    "ruby": ("send", r"(?:public_send|\.send|__send__)[( ](?!:\w)"),
    "php": ("->$ ->{ call_user_func", r"->[${][^(\n]{1,60}\(|call_user_func"),
    "java": ("Method(", r"get(?:Declared)?Method\("),
    "csharp": ("GetMethod( GetProperty(", r"Get(?:Method|Property)\("),
    "go": ("ByName(", r"(?:Method|Field)ByName\("),
}
_IN_OWN_MODULE = (
    r"globals\(\)(?:\[[^\]\n]{1,80}+\](?! *+=[^=])|\.(?:get|items|values)\()"
    r"|sys\.modules\[__name__\](?! *+=[^=])"
)
_ONLY_CALLS = ("typescript", "php", "java")
_SPELLED = r"""["'`:](\w++)(?=["'`,)\]])"""
_PREFIX = r"""["'`](\w++)(?:["'] ?[+.]|[#$]?\{|%s)"""
_TOP_LEVEL, _MEMBER = "top level", "member"


class ComputedNames(Way):
    KIND = "member"

    def __init__(self, suite: Suite) -> None:
        super().__init__(suite)
        self._tables: dict[str, tuple[dict[str, list[Place]], list[tuple[str, Place]]]] = {}
        self._in_own_module: dict[str, list[Place]] = {}
        self._by_member: dict[tuple[str, str], list[Place]] = {}

    def scan(self, path: str) -> tuple[list[Any], list[str]] | None:
        """Return a file's look-ups, and the names in its strings."""
        signs, lookup = _LOOKUPS.get(family_of(path) or "", ("", ""))
        if not any(sign in self.suite.text(path) for sign in signs.split()):
            return None
        places = list(map(tuple, self.suite.search(lookup, [path])))
        return (places, sorted({*re.findall(_SPELLED, self.suite.text(path))})) if places else None

    def find_signs(self, node: str, links: Sequence[Link]) -> Iterator[str]:
        path, definition = split_id(node)[0], self.graph.definition(node)
        family = family_of(path)
        if definition is None or family not in _LOOKUPS:
            return
        if definition.owner or definition.flags & facts.FIXTURE:
            if family not in _ONLY_CALLS or definition.kind != "variable":
                yield _MEMBER
        # The graph links a top-level name to all others that hold its module.
        elif family == "python" and self.files.derive(find_symbols, path, _IN_OWN_MODULE):
            yield _TOP_LEVEL

    def guess(self, node: str, signs: Collection[str]) -> Iterator[Link]:
        path, _, name = node.rpartition("::")
        if _TOP_LEVEL in signs:
            if path not in self._in_own_module:
                self._in_own_module[path] = list(self.suite.search(_IN_OWN_MODULE, [path]))
            for place in self._in_own_module[path]:
                reason = f"{path}:{place.line} looks a name up in its own module"
                yield from self.to_places([place], node, reason)
            return
        name = name.rpartition(".")[2]
        for place in self._looking_up(family_of(path) or "", name):
            if place.path == path or not self.suite.has_only_tests(path):
                reason = f"{place.path}:{place.line} computes a name, perhaps `{name}`"
                yield from self.to_places([place], node, reason)

    def _looking_up(self, family: str, name: str) -> list[Place]:
        if (family, name) not in self._by_member:
            if family not in self._tables:
                self._tables[family] = self._read(family)
            by_name, by_prefix = self._tables[family]
            starting = [place for prefix, place in by_prefix if name.startswith(prefix)]
            self._by_member[family, name] = [*by_name.get(name, ()), *starting]
        return self._by_member[family, name]

    def _read(self, family: str) -> tuple[dict[str, list[Place]], list[tuple[str, Place]]]:
        """Return the look-ups by the names in their file's strings, and by their own prefixes.

        Those that the walk has finished with are left out.
        """
        by_name: dict[str, list[Place]] = {}
        by_prefix = []
        for path in self.files.parsed:
            found, names = (family_of(path) == family and self.scanned(path)) or ((), ())
            places = [Place(*each) for each in found if each[0] not in self.finished]
            for name in names if places else ():
                by_name.setdefault(name, []).extend(places)
            for place in places:
                line = place.text.partition("\n")[0]
                by_prefix += [(prefix, place) for prefix in re.findall(_PREFIX, line)]
        return by_name, by_prefix
