"""Rewrites a validated query for a projection's tables, and finds what it asks for."""

import re
from collections.abc import Collection, Iterator

from codegraph.base.errors import UserError
from codegraph.base.text import close_matches
from codegraph.cypher.projection import Projection
from codegraph.cypher.tokens import Token, with_neighbours

# Cypher's functions that the engine lacks, or answers with its own spellings and numbers.
_FUNCTIONS = {
    "id": "(x) AS x.id",
    "label": "(x) AS x.`label`",
    "labels": "(x) AS [x.`label`]",
    "type": "(x) AS rtrim(label(x))",
    "split": "(x, y) AS string_split(x, y)",
    "tofloat": "(x) AS to_double(x)",
    "tointeger": "(x) AS to_int64(x)",
    "tostring": "(x) AS to_string(x)",
}
MACROS = [f"CREATE MACRO cypher_{name}{body}" for name, body in _FUNCTIONS.items()]

_AFTER_ITEMS = ("ORDER", "SKIP", "LIMIT", "UNION")


def rewrite_for_engine(tokens: list[Token], projection: Projection) -> str:
    """Return the query as the engine needs it.

    Comments are dropped, since the engine ends them in other places than Cypher does.
    """
    texts = []
    for _, token, after in with_neighbours(tokens):
        text = token.text
        if token.role == "label":
            _require(token.name, projection.labels, "label")
        elif token.role == "type":
            _require(token.name, projection.types, "relationship type")
            text = projection.types[token.name]
        elif token.role == "property":
            text = projection.properties[token.name]
        elif after.keyword == "(" and token.name.lower() in _FUNCTIONS:
            text = f"cypher_{token.name.lower()}"
        texts.append(text)
    for start, end, labels in _label_runs(tokens):
        column = projection.label_tests[labels]
        opens = "(" in [token.keyword for token in tokens[max(start - 2, 0) : start]]
        following = "".join(token.keyword or "?" for token in tokens[end : end + 2])
        texts[start:end] = [""] * (end - start)
        if opens and following.startswith("{"):
            texts[end] = f"{{{column}: true" + ("" if following == "{}" else ", ")
        elif opens and following.startswith(")"):
            texts[start] = f"{{{column}: true}}"
        else:  # As in `WHERE n:Symbol`.
            texts[start] = f".{column}"
    return _join_tokens(
        [token._replace(text=text) for token, text in zip(tokens, texts, strict=True)]
    )


def label_sets(tokens: list[Token]) -> list[frozenset[str]]:
    return list(dict.fromkeys(labels for _, _, labels in _label_runs(tokens)))


def _label_runs(tokens: list[Token]) -> Iterator[tuple[int, int, frozenset[str]]]:
    """Yield the start, the end and the labels of each `:A|B`."""
    marks = "".join(
        "L" if token.role == "label" else token.text if token.keyword in (":", "|") else " "
        for token in tokens
    )
    for run in re.finditer(r":L(\|:?L)*", marks):
        named = (token.name for token in tokens[run.start() : run.end()] if token.role == "label")
        yield run.start(), run.end(), frozenset(named)


def properties_read(tokens: list[Token]) -> list[str]:
    """Return the properties that the query names, and those that its functions read."""
    named = [token.name for token in tokens if token.role == "property"]
    called = {t.name.lower() for _, t, after in with_neighbours(tokens) if after.keyword == "("}
    return [*named, *(name for name in ("id", "label") if called & {name, f"{name}s"})]


def can_append_limit(tokens: list[Token]) -> bool:
    """Return whether a LIMIT can be appended that applies to the whole answer."""
    return not any(token.keyword in ("LIMIT", "UNION") for token in _after_return(tokens))


def column_names(tokens: list[Token]) -> list[str] | None:
    """Return each column's alias or text, or None if a `*` leaves them to the engine."""
    items: list[list[Token]] = [[]]
    for before, token, _ in with_neighbours(_after_return(tokens)):
        outermost = token.keyword if token.depth == 0 else ""
        if outermost in _AFTER_ITEMS and items[-1] and before.keyword != "AS":
            break
        if outermost == ",":
            items.append([])
        elif items[-1] or outermost != "DISTINCT":
            items[-1].append(token)
    if not all(item and item[-1].keyword != "*" for item in items):
        return None
    return [
        item[-1].name if len(item) == 1 or item[-2].keyword == "AS" else _join_tokens(item)
        for item in items
    ]


def _after_return(tokens: list[Token]) -> list[Token]:
    return tokens[[token.keyword for token in tokens].index("RETURN") + 1 :]


def _join_tokens(tokens: list[Token]) -> str:
    return "".join(f" {token.text}" if token.spaced else token.text for token in tokens).lstrip()


def _require(name: str, known: Collection[str], what: str) -> None:
    if name in known:
        return
    near = sorted(each for each in known if each.lower() == name.lower())
    near = near or close_matches(name, known)
    guess = f"Did you mean {near[0]}? " if near else ""
    raise UserError(
        f"{name!r} is not a {what}.", hint=f"{guess}There are: {', '.join(sorted(known))}."
    )
