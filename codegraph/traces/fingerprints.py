"""Fingerprints of code: hashes of three tokens in a row, ignoring layout, quotes and comments.

Each line is read on its own, without a parser, so that a line in a patch gives the same tokens as
it does in its file. Only hashes are stored, so a secret in the history is never copied.
"""

import re
from array import array
from collections import Counter
from collections.abc import Container, Iterable, Sequence
from functools import cached_property, lru_cache
from itertools import chain, compress, count, repeat
from zlib import crc32

from codegraph.base.regex import lazy_regex
from codegraph.languages.core.conventions import Conventions

TOKENS_PER_FINGERPRINT = 3
_MIN_SHAPE_TOKENS = 4
CONDITIONS = frozenset(("if", "unless"))
EXITS = frozenset(("break", "continue", "next", "raise", "return", "throw"))

_STRING = r""""(?:\\.|[^"\\])*"|'(?:\\.|[^'\\])*'|`[^`]*`"""
_BEFORE_COMMENT = {
    "#": lazy_regex(rf"""(?:[^"'`#]+|{_STRING}|["'`])*+"""),
    "/": lazy_regex(rf"""(?:[^"'`/]+|{_STRING}|["'`]|(?<=\\)/|/(?![/*])|(?<=\S)/(?=\*))*+"""),
    "-": lazy_regex(rf"""(?:[^"'`-]+|{_STRING}|["'`]|-(?!-))*+"""),
    "<": lazy_regex(r"(?:[^<]+|<(?!!--|%#))*+"),
}
_TOKEN = lazy_regex(r"""\d[\w.]*|[\w$]+|[=!<>]=+|[^\w\s()},;'"`\\]""")
# A variable is a name in lower case that is neither a member nor called.
_VARIABLE_OR_STRING = lazy_regex(rf"{_STRING}|(?<![\w.$])(?<!->)([a-z_$][\w$]*+)(?![(\"'])")
_TWO_WORDS = lazy_regex(r" (?<=[A-Za-z] ) *+[A-Za-z]")
_IN_DOC_COMMENT = lazy_regex(r"""\*(?:\s|/|$)|[rR]?(?:\"\"\"|''')|\.\. |:\w[^:]*:|>>>""")


def _strip_comment(line: str, conventions: Conventions) -> str:
    """Return the line without its comment, or "" if it is prose."""
    line = line[:1000]
    if _IN_DOC_COMMENT.match(line):
        return ""
    mark = conventions.comment_mark
    if mark in line and (found := _BEFORE_COMMENT[mark].match(line)):
        line = line[: found.end()]
    # The first search is far quicker, and rules out most lines of code.
    return "" if _TWO_WORDS.search(line) and conventions.prose.match(line) else line


@lru_cache(maxsize=200_000)
def line_tokens(line: str, conventions: Conventions) -> tuple[str, ...]:
    """Split a line into tokens. Imports, comments and prose have none."""
    line = line.strip()
    # Tools reorder imports, and they explain nothing.
    return (
        ()
        if conventions.imports.match(line)
        else tuple(_TOKEN.findall(_strip_comment(line, conventions)))
    )


def tokens_of(lines: Iterable[str], conventions: Conventions) -> list[str]:
    return list(chain.from_iterable(map(line_tokens, lines, repeat(conventions))))


def fingerprint_tokens(tokens: Sequence[str]) -> list[int]:
    """Return the hash of every three consecutive tokens."""
    triples = map(" ".join, zip(tokens, tokens[1:], tokens[2:], strict=False))
    return list(map(crc32, map(str.encode, triples)))


@lru_cache(maxsize=50_000)
def line_shape(line: str, conventions: Conventions) -> tuple[str, ...]:
    """Return a line's tokens with `_` for each variable, so that a rename leaves them the same."""
    if not line_tokens(line, conventions):
        return ()

    def mask(found: re.Match[str]) -> str:
        return "_" if found[1] and found[1] not in conventions.keywords else found[0]

    code = _strip_comment(line.strip(), conventions)
    return tuple(_TOKEN.findall(_VARIABLE_OR_STRING.sub(mask, code)))


def shape_fingerprints(lines: Iterable[str], conventions: Conventions) -> list[int]:
    """Hash the shape of each line. One that says too little to be recognised gives 0.

    A test such as `if not x:` says enough together with the exit that it leads to.
    """

    def fingerprint(shape: tuple[str, ...], following: tuple[str, ...]) -> int:
        says_enough = len(shape) >= _MIN_SHAPE_TOKENS and any(
            each != "_" and each.isidentifier() and each not in conventions.keywords
            for each in shape
        )
        if not says_enough and not CONDITIONS.isdisjoint(shape):
            shape += following[:2] if EXITS.isdisjoint(shape) else ()
            says_enough = not EXITS.isdisjoint(shape)
        return crc32(" ".join(shape).encode()) if says_enough else 0

    shapes = [line_shape(line, conventions) for line in lines]
    return list(map(fingerprint, shapes, [*shapes[1:], ()]))


def hash_lines(lines: Iterable[str]) -> list[int]:
    """Hash each whole line as written."""
    return list(map(crc32, map(str.encode, map(str.rstrip, lines))))


def literal_fingerprints(lines: Iterable[str], conventions: Conventions) -> set[int]:
    """Hash the lines of code as written, to track a fix that changes only what tokens ignore."""
    code = (line for line in lines if len(_strip_comment(line.strip(), conventions).strip()) > 2)
    return set(hash_lines(code))


class TextFingerprints:
    """The fingerprints of a text, and the lines on which each occurs."""

    def __init__(self, lines: Sequence[str], conventions: Conventions) -> None:
        self.keywords = conventions.keywords
        self._by_line = list(map(line_tokens, lines, repeat(conventions)))
        self.tokens = list(chain.from_iterable(self._by_line))
        self.fingerprints = fingerprint_tokens(self.tokens)
        self.literals = hash_lines(lines)

    @cached_property
    def _token_lines(self) -> list[int]:
        return list(chain.from_iterable(map(repeat, count(1), map(len, self._by_line))))

    @cached_property
    def present(self) -> set[int]:
        """All the fingerprints, literal ones included. This costs far less than `occurrences`."""
        return {*self.fingerprints, *self.literals}

    @cached_property
    def occurrences(self) -> dict[int, list[int]]:
        """Map each fingerprint, literal ones included, to the numbers of its lines."""
        occurrences: dict[int, list[int]] = {}
        places = zip(self.fingerprints, self._token_lines[1:], strict=False)
        for each, number in (*places, *zip(self.literals, count(1))):
            occurrences.setdefault(each, []).append(number)
        return occurrences

    def on_lines(self, numbers: Container[int]) -> set[int]:
        """Return the fingerprints, literal ones included, that stand on these lines."""
        is_wanted = numbers.__contains__
        return {
            *compress(self.fingerprints, map(is_wanted, self._token_lines[1:])),
            *compress(self.literals, map(is_wanted, count(1))),
        }

    def counts(self) -> Counter[int]:
        return Counter((*self.fingerprints, *self.literals))


def pack_fingerprints(fingerprints: Iterable[int]) -> bytes:
    return array("I", fingerprints).tobytes()


def sample(fingerprints: Iterable[int], limit: int) -> list[int]:
    """Return the smallest hashes, so that any text that contains them gives the same sample."""
    return sorted(set(fingerprints))[:limit]
