"""Works out which nodes and edges a query can match, so that only those need be loaded.

The scope may be too wide, but never too narrow. Whatever is not understood here can match anything.
"""

from collections.abc import Collection, Iterator
from typing import NamedTuple

from codegraph.cypher.tokens import NOTHING, Token
from codegraph.model.graph_tables import Shape

Names = frozenset[str] | None
"""Some labels or types. None stands for all."""

_CLAUSES = ("WHERE", "ORDER", "SKIP", "LIMIT", "MATCH", "OPTIONAL", "UNWIND", "WITH", "RETURN")
_BEFORE_PATTERNS = ("MATCH", "WHERE", "NOT", "AND", "OR", "XOR")


class Step(NamedTuple):
    """A relationship in a pattern. If it `is_repeated`, the nodes on its way can have any label."""

    types: Names
    sources: Names
    targets: Names
    is_repeated: bool = False

    def shapes_among(self, shapes: Collection[Shape]) -> list[Shape]:
        typed = [each for each in shapes if _has(self.types, each.type)]
        sources, targets = self.sources, self.targets
        for _ in typed if self.is_repeated else ():
            sources = sources and sources | {s.target for s in typed if s.source in sources}
            targets = targets and targets | {s.source for s in typed if s.target in targets}
        return [each for each in typed if _has(sources, each.source) and _has(targets, each.target)]


class Scope(NamedTuple):
    """What a query can match: the edges of its `steps` with their ends, and all of its `labels`."""

    labels: Names
    steps: tuple[Step, ...]

    def has_label(self, label: str) -> bool:
        return _has(self.labels, label)

    def shapes_among(self, shapes: Collection[Shape]) -> list[Shape]:
        """Return, in order, the shapes of a graph whose edges can be matched."""
        return sorted({shape for step in self.steps for shape in step.shapes_among(shapes)})

    def may_match(self, labels: Collection[str], types: Collection[str]) -> bool:
        """Return whether a node of these labels can be matched, alone or by these types of edge."""
        return _meets(self.labels, labels) or any(
            step.is_repeated or _meets(step.sources, labels) or _meets(step.targets, labels)
            for step in self.steps
            if _meets(step.types, types)
        )


EVERYTHING = Scope(None, (Step(None, None, None),))


def _has(names: Names, name: str) -> bool:
    return names is None or name in names


def _meets(names: Names, others: Collection[str]) -> bool:
    return names is None or not names.isdisjoint(others)


class _Node(NamedTuple):
    """A node in a pattern. If it `is_bound`, an earlier pattern has matched it."""

    labels: Names
    is_bound: bool


class _Arrow(NamedTuple):
    """A relationship in a pattern. `end` is the position of the node after it."""

    details: list[Token]
    points_left: bool
    points_right: bool
    end: int


class _NotUnderstood(Exception):
    """Raised for a pattern in a form that is not known here."""


def scope_of(tokens: list[Token]) -> Scope:
    """Return the scope of a validated query."""
    try:
        return _Reader(tokens).read()
    except _NotUnderstood:
        return EVERYTHING


class _Reader:
    """Reads a query's patterns in order, with the labels that each variable is known to have."""

    def __init__(self, tokens: list[Token]) -> None:
        self._tokens = tokens
        self._closing: dict[int, int] = {}
        self._in_call: set[int] = set()
        self._pair_brackets()
        self._arrows = {
            start: arrow
            for start, close in self._closing.items()
            if self._word(start) == "(" and (arrow := self._arrow_at(close + 1))
        }
        self._bound: dict[str, Names] = {}

    def _token(self, at: int) -> Token:
        return self._tokens[at] if 0 <= at < len(self._tokens) else NOTHING

    def _word(self, at: int) -> str:
        return self._token(at).keyword

    def _pair_brackets(self) -> None:
        """Pair the brackets, and note those inside a call or a list, where a lambda may be."""
        opened: list[tuple[int, bool]] = []
        for at, token in enumerate(self._tokens):
            if token.keyword in ("(", "[", "{"):
                if is_inside := bool(opened) and opened[-1][1]:
                    self._in_call.add(at)
                before = self._token(at - 1)
                is_named = before.role != "sign" and before.keyword not in _BEFORE_PATTERNS
                is_call = token.keyword == "[" or (token.keyword == "(" and is_named)
                opened.append((at, is_inside or is_call))
            elif token.keyword in (")", "]", "}"):
                if not opened:
                    raise _NotUnderstood
                self._closing[opened.pop()[0]] = at
        if opened:
            raise _NotUnderstood

    def _arrow_at(self, at: int) -> _Arrow | None:
        at += (points_left := self._word(at) == "<")
        if self._word(at) != "-":
            return None
        close = self._closing[at + 1] if self._word(at + 1) == "[" else at
        if self._word(close + 1) != "-":
            return None
        end = close + 2 + (points_right := self._word(close + 2) == ">")
        if self._word(end) != "(":
            raise _NotUnderstood
        return _Arrow(self._tokens[at + 2 : close], points_left, points_right, end)

    def read(self) -> Scope:
        nodes: dict[int, _Node] = {}
        binding: dict[int, bool] = {}  # The nodes of each MATCH, and whether it is optional.
        alone: set[int] = set()
        for at, token in enumerate(self._tokens):
            if token.keyword == "MATCH" or (token.keyword, self._word(at + 1)) == ("{", "("):
                for chain in self._patterns_at(at + 1):
                    alone.update(chain if len(chain) == 1 else ())
                    if token.keyword == "MATCH" and token.depth == 0:
                        binding |= dict.fromkeys(chain, self._word(at - 1) == "OPTIONAL")
            elif token.keyword == "(":
                nodes[at] = self._read_node(at, binding.get(at))
            else:
                self._end_variables(at)
        joined = {*self._arrows, *(arrow.end for arrow in self._arrows.values())}
        alone.update(at for at in nodes.keys() - joined if self._parse_node(at)[1])
        steps: list[Step] = []
        for start, arrow in self._arrows.items():
            steps += _steps(nodes[start].labels, arrow, nodes[arrow.end].labels)
            if any(each.role == "number" and not float(each.text) for each in arrow.details):
                alone.update((start, arrow.end))  # A path of no steps is a node with no edge.
        named = [nodes[at].labels for at in alone if not nodes[at].is_bound]
        labels = None if None in named else frozenset[str]().union(*filter(None, named))
        return Scope(labels, tuple(steps))

    def _patterns_at(self, at: int) -> Iterator[list[int]]:
        """Yield the positions of the nodes of each pattern in a list."""
        while True:
            at += 2 if self._word(at + 1) == "=" else 0
            if self._word(at) != "(":
                raise _NotUnderstood
            chain = [at]
            while chain[-1] in self._arrows:
                chain.append(self._arrows[chain[-1]].end)
            yield chain
            after = self._closing[chain[-1]] + 1
            if self._word(after) != ",":
                if self._word(after) not in (*_CLAUSES, "}"):
                    raise _NotUnderstood
                return
            at = after + 1

    def _parse_node(self, start: int) -> tuple[str, Names]:
        """Return the variable and the labels in a pair of brackets, if these hold a node."""
        at, variable, labels = start + 1, "", set[str]()
        if self._token(at).role in ("word", "quoted"):
            at, variable = at + 1, self._token(at).name
        while self._word(at) in (":", "|") or self._token(at).role == "label":
            labels.update([self._token(at).name] if self._token(at).role == "label" else ())
            at += 1
        if self._word(at) == "{":
            at = self._closing[at] + 1
        return (variable, frozenset(labels) or None) if at == self._closing[start] else ("", None)

    def _read_node(self, at: int, is_optional: bool | None) -> _Node:
        """Read a node. `is_optional` is None unless a clause of the query itself matches it."""
        variable, labels = self._parse_node(at)
        if variable in self._bound and at not in self._in_call:
            return _Node(labels or self._bound[variable], is_bound=True)
        # An optional pattern proves nothing about a variable that came from elsewhere.
        if variable and is_optional is not None and not (is_optional and self._is_reused(at + 1)):
            self._bound[variable] = labels
        return _Node(labels, is_bound=False)

    def _is_reused(self, at: int) -> bool:
        name = self._token(at).name.upper()
        return any(each.name.upper() == name for each in self._tokens[:at])

    def _end_variables(self, at: int) -> None:
        """Forget the variables that go out of scope at a token, or that it gives a new value."""
        token, kept = self._token(at), set(self._bound)
        if token.keyword == "AS":
            kept = {name for name in kept if name.upper() != self._token(at + 1).name.upper()}
        elif token.keyword == "UNION":
            kept = set()
        elif token.keyword == "WITH" and token.depth == 0 and not self._is_comparison(at):
            kept &= set(self._passed_on(at + 1))
        else:
            return
        self._bound = {name: self._bound[name] for name in kept}

    def _is_comparison(self, at: int) -> bool:
        """Return whether a WITH is that of STARTS WITH. A variable could also be named `starts`."""
        has_operand = self._token(at - 2).role == "property" or self._word(at - 2) == ")"
        return has_operand and self._word(at - 1) in ("STARTS", "ENDS")

    def _passed_on(self, start: int) -> Iterator[str]:
        """Yield the variables that the items of a WITH pass on as they are."""
        start += self._word(start) == "DISTINCT"
        if self._word(start) == "*":
            yield from self._bound
        for at, token in enumerate(self._tokens[start:], start):
            if token.depth == 0 and token.keyword in _CLAUSES:
                return
            is_first = token.depth == 0 and (at == start or self._word(at - 1) == ",")
            if is_first and self._word(at + 1) in (",", *_CLAUSES):
                yield token.name


def _steps(left: Names, arrow: _Arrow, right: Names) -> list[Step]:
    types = frozenset(each.name for each in arrow.details if each.role == "type") or None
    is_repeated = any(each.keyword == "*" for each in arrow.details)
    forwards = Step(types, left, right, is_repeated)
    backwards = Step(types, right, left, is_repeated)
    if arrow.points_left != arrow.points_right:
        return [forwards if arrow.points_right else backwards]
    return [Step(types, None, None, is_repeated)] if is_repeated else [forwards, backwards]
