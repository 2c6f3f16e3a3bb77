"""Sorts the uses of one field's name by what they are a field of."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from contextlib import suppress
from typing import NamedTuple

from tree_sitter import Node

from codegraph.base.memo import memo
from codegraph.graph.fields.flows import Flows
from codegraph.languages.core.routes.flow import Code, FieldUse, Flow, Reply


class Use(NamedTuple):
    """A line that names a field. `replies` are the responses that its object may come from."""

    flow: Flow
    path: str
    line: int
    kind: str
    replies: tuple[Reply, ...]


class UsesOfName:
    """The uses of a name in the files that were read so far, by request and by type."""

    def __init__(self, name: str, flows: Flows) -> None:
        self._name, self._flows = name, flows
        self._is_read: dict[str, bool] = memo()
        self.by_call: dict[Node | None, list[tuple[Use, Reply]]] = defaultdict(list)
        self.by_type: dict[Hashable, list[Use]] = defaultdict(list)
        self.by_type_name: dict[str, list[tuple[Use, Code]]] = defaultdict(list)

    def read(self, paths: Iterable[str]) -> None:
        """Add the uses in some files."""
        for path in sorted(set(paths)):
            if path in self._is_read:
                continue
            if opened := self._flows.open(path):
                flow, reader = opened
                with suppress(IndexError, RecursionError):  # Error recovery gives nodes any shape.
                    for found in flow.uses(reader, self._name):
                        self._add(flow, path, found)
            self._is_read[path] = True

    def _add(self, flow: Flow, path: str, found: FieldUse) -> None:
        replies = tuple(each for each in found.owners if isinstance(each, Reply))
        use = Use(flow, path, found.line, found.kind, replies)
        for reply in replies:
            self.by_call[reply.request.call].append((use, reply))
        for owner in (each for each in found.owners if isinstance(each, Code)):
            self.by_type[flow.identity(owner)].append(use)
            self.by_type_name[flow.type_name(owner)].append((use, owner))
