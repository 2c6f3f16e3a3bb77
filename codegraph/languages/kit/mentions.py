"""The `Vocabulary` of a language that is built on the kit."""

from functools import cache
from itertools import accumulate
from typing import Any

from tree_sitter import Node

from codegraph.languages import expressions as ex
from codegraph.languages.facts import Facts
from codegraph.languages.kit.extractor import Extractor
from codegraph.languages.kit.names import Name, outwards
from codegraph.languages.mentions import Recorder, Vocabulary


class _PlainNames(Recorder):
    def finish(self, root: Node) -> Facts:
        self.sightings = [s._replace(expression=self._plain(s.expression)) for s in self.sightings]
        return super().finish(root)

    def _plain(self, expression: str) -> str:
        """A root without its scope, unless it is a member of a type around it."""
        root, joint, steps = expression.partition(ex.STEP)
        if root.startswith(ex.IMPORT):
            return expression
        name = Name.of(root)
        is_member = any(f"{each}.{name.text}" in self.definitions for each in outwards(name.scope))
        return ex.UNKNOWN if is_member else name.text + joint + steps

    def use_import(self, expression: str, node: Node, bound: str, flags: int = 0) -> None:
        super().use_import(expression, node, bound, flags)
        specifier, name = ex.split_import(expression)
        if name:  # People forbid `java.util.Date` as they do a package.
            whole = ex.imported(f"{specifier}.{name}")
            self.sightings.append(self.sightings[-1]._replace(expression=whole))


@cache
def vocabulary_for(
    extractor: type[Extractor], keywords: frozenset[str], supplied: frozenset[str], joint: str = "."
) -> Vocabulary:
    """`joint` is what stands between the parts of an import's specifier."""

    def packages(specifier: str) -> list[str]:
        parts = specifier.split(joint)
        around = list(accumulate(parts, lambda left, right: left + joint + right))[::-1]
        # A path's last part is the name that code and people use.
        return around + parts[-1:] * (joint == "/" and len(parts) > 1)

    recorder: Any = type("Recorder", (_PlainNames, extractor), {})
    return Vocabulary(recorder, keywords, supplied, (), packages)
