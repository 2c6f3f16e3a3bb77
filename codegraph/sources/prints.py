"""Fingerprints of code: hashes of three tokens in a row, blind to layout, quotes and comments.

Each line is read on its own, without a parser, so that a line in a patch gives the same tokens as
it does in its file. Only hashes are stored, so no secret in a repository's history is.
"""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from zlib import crc32

WIDTH = 3

_BEFORE_COMMENT = re.compile(
    r"""(?:[^"'`#/]+|"(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`|["'`]
                                   |(?<=\\)/|/(?![/*])|(?<=\S)/(?=\*)|(?<=\S)\#|\#(?=\w))*+""",
    re.X,
)
_TOKEN = re.compile(r"""\d[\w.]*|[\w$]+|[=!<>]=+|[^\w\s()},;'"`\\]""")
# Lines of a doc comment, and imports, which tools reorder and which explain nothing.
_NOT_CODE = re.compile(
    r"""\*(?:\s|/|$) | [rR]?(?:\"\"\"|\'\'\') | \.\.\  | :\w[^:]*: | >>>
      | import\s(?!\s*\() | from\s+\S+\s+import\b | \}\s*from\s | export\s.*\sfrom\s""",
    re.X,
)
_KEYWORDS = """abstract and as assert async await case class const declare def default del elif else
    enum except export extends for from function get if implements in instanceof interface is keyof
    lambda let new not of or override private protected public raise readonly return satisfies set
    static throw type typeof var void while with yield"""
_WORD = rf"(?!(?:{'|'.join(_KEYWORDS.split())})\b)[A-Za-z]+"
# Two words in a row that are no keywords cannot be code, outside a string.
_PROSE = re.compile(rf"""(?:[^"'`=<>{{}}]|``)*?(?<![\w.]){_WORD} +{_WORD}\b""")


@lru_cache(maxsize=200_000)
def line_tokens(line: str) -> tuple[str, ...]:
    line = line[:1000]
    if _NOT_CODE.match(line):
        return ()
    if "#" in line or "/" in line:
        line = line[: found.end()] if (found := _BEFORE_COMMENT.match(line)) else line
    return () if _PROSE.match(line) else tuple(_TOKEN.findall(line))


def tokens_of(lines: Iterable[str]) -> list[str]:
    return [token for line in lines for token in line_tokens(line.strip())]


def prints_of(tokens: Sequence[str]) -> list[int]:
    triples = map(" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False))
    return list(map(crc32, map(str.encode, triples)))


class Printed:
    """A text's fingerprints, and the lines on which each stands."""

    def __init__(self, lines: Sequence[str], first_line: int = 1) -> None:
        tokens: list[str] = []
        numbers: list[int] = []
        for number, line in enumerate(lines, first_line):
            found = line_tokens(line.strip())
            tokens += found
            numbers += [number] * len(found)
        self.prints = prints_of(tokens)
        self.lines: dict[int, list[int]] = {}
        for each, number in zip(self.prints, numbers[1:], strict=False):
            self.lines.setdefault(each, []).append(number)


def sample(prints: Iterable[int], most: int) -> list[int]:
    """The smallest hashes: the same ones are picked from any text that holds them."""
    return sorted(set(prints))[:most]
