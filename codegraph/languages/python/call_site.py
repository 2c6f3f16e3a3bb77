"""One call, as the readers of frameworks see it."""

from typing import TYPE_CHECKING

from tree_sitter import Node

from codegraph.languages.core import expressions as ex

if TYPE_CHECKING:
    from codegraph.languages.python import PythonExtractor


class CallSite:
    """A call whose callee has been visited, and whose arguments have not.

    A reader that visits the arguments returns an expression for the call's result. One that
    returns None leaves both to the extractor.
    """

    __slots__ = ("arguments", "callee", "extractor", "function", "keywords", "name", "node")

    def __init__(
        self,
        extractor: "PythonExtractor",
        node: Node,
        callee: str,
        name: str,
        parts: tuple[Node, list[Node]] | None = None,
    ) -> None:
        """`parts` are the nodes of the function and the arguments, if the caller has them."""
        self.extractor, self.node, self.callee, self.name = extractor, node, callee, name
        if parts is None:
            function, *_, last = node.named_children
            parts = function, last.named_children if last.type == "argument_list" else [last]
        self.function, listed = parts
        self.arguments: list[Node] = []
        self.keywords: dict[str, Node] = {}
        for each in listed:
            if each.type == "keyword_argument":
                keyword, *_, value = each.named_children
                self.keywords[extractor.text(keyword)] = value
            elif each.type != "comment":
                self.arguments.append(each)

    @property
    def receiver(self) -> str:
        """An expression for what stands before the last dot."""
        return self.callee.rpartition(ex.STEP)[0] or ex.UNKNOWN

    @property
    def result(self) -> str:
        return ex.step(self.callee, ex.CALL)

    @property
    def declared_member(self) -> str:
        """The class attribute that the call gives its value, or ""."""
        scope, symbol = self.extractor.scope, self.extractor.symbol
        is_assigned = self.node.parent is not None and self.node.parent.type == "assignment"
        return symbol if is_assigned and scope.is_class and scope.prefix else ""

    def argument(self, position: int, keyword: str = "") -> Node | None:
        """Return the argument at this position, or else the one with this keyword."""
        if position < len(self.arguments):
            return self.arguments[position]
        return self.keywords.get(keyword)

    def visit_arguments(self, but: Node | None = None) -> None:
        nodes = (*self.arguments, *self.keywords.values())
        self.extractor.visit_all([node for node in nodes if node is not but])
