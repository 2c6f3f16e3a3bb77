"""Splits a query into tokens, and tells which words name a label, a type or a property."""

import re
from collections.abc import Iterator
from typing import Literal, NamedTuple

from codegraph.base.errors import UserError

Role = Literal["word", "quoted", "label", "type", "property", "string", "number", "sign"]

_TOKEN = re.compile(
    r"""(?P<gap>\s+|//[^\r\n]*|/\*.*?\*/)
    |(?P<string>'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*")
    |(?P<quoted>`[^`]+`(?!`))
    |(?P<number>[0-9]+(?:\.[0-9]+)?(?:[eE]-?[0-9]+)?)
    |(?P<word>\w+)
    |(?P<sign>\.\.|:=|(?!/\*)[-+*/%^=<>!~&|.,:;(){}\[\]])""",
    re.VERBOSE | re.DOTALL,
)
_ESCAPE = re.compile(r"""\\(?:[\\'"bfnrt]|x[0-9a-f]{2}|u[0-9a-f]{4})""", re.IGNORECASE)
_HINTS = {
    "$": "There are no parameters. Write the value into the query.",
    "'": "Close the string.",
    '"': "Close the string.",
    "`": "Close the name. It cannot be empty, or hold a backtick.",
    "/": "Close the comment.",
}


class Token(NamedTuple):
    """A token of a query.

    `depth` counts the brackets around it. `spaced` is set if whitespace or a comment precedes it.
    """

    role: Role
    text: str
    spaced: bool = False
    depth: int = 0

    @property
    def name(self) -> str:
        return self.text.strip("`")

    @property
    def keyword(self) -> str:
        """Return the token as syntax, in upper case, or "" for a string or a quoted name."""
        return self.text.upper() if self.role in ("word", "sign") else ""


NOTHING = Token("sign", "")


def tokens_of(cypher: str) -> list[Token]:
    tokens: list[Token] = []
    brackets: list[str] = []
    for _, token, after in with_neighbours(list(_split(cypher))):
        if token.keyword in (")", "]", "}"):
            del brackets[-1:]
        if token.role in ("word", "quoted"):
            inside = brackets[-1] if brackets else ""
            token = token._replace(role=_role_of_name(tokens, after, inside) or token.role)
        tokens.append(token._replace(depth=len(brackets)))
        if token.keyword in ("(", "[", "{"):
            is_relationship = [each.keyword for each in tokens[-2:]] == ["-", "["]
            brackets.append("-[" if is_relationship else token.text)
    return tokens


def with_neighbours(tokens: list[Token]) -> Iterator[tuple[Token, Token, Token]]:
    return zip([NOTHING, *tokens], tokens, [*tokens[1:], NOTHING], strict=False)


def _role_of_name(earlier: list[Token], after: Token, inside: str) -> Role | None:
    second_last, last = [NOTHING, NOTHING, *earlier[-2:]][-2:]
    if last.keyword == "." or (inside == "{" and last.keyword in ("{", ",") and after.text == ":"):
        return "property"
    if last.keyword == "|" and second_last.role in ("label", "type"):
        return second_last.role
    if last.keyword == ":" and inside in ("", "(", "-["):
        return "type" if inside == "-[" else "label"
    return None


def _split(cypher: str) -> Iterator[Token]:
    at, spaced = 0, False
    while at < len(cypher):
        found = _TOKEN.match(cypher, at)
        if found is None:
            raise UserError(
                f"The query cannot be read from {cypher[at : at + 20]!r} on.",
                hint=_HINTS.get(cypher[at], "Take that character out, or put it in a string."),
            )
        role: Role | Literal["gap"] = found.lastgroup  # type: ignore[assignment]
        if role == "string" and "\\" in _ESCAPE.sub("", found[0]):
            raise UserError(
                f"The string {found[0]} has an unknown escape.",
                hint=r"Double each backslash, as in '\\d+'.",
            )
        if role != "gap":
            yield Token(role, found[0], spaced)
        at, spaced = found.end(), role == "gap"
