"""Recognises a commit that only quiets a type checker or a linter, by its words and its change."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise, zip_longest

from codegraph.languages import language_name
from codegraph.languages.core.conventions import conventions_of
from codegraph.traces.fingerprints import line_shape, line_tokens
from codegraph.traces.mining.messages import Message
from codegraph.traces.pieces import ChangeBlock, last_heading

_CHECKERS = (
    r"mypy|pyright|pylance|pytype|pyre|pylint|flake8|ruff|tsc|tslint|eslint|biome|clippy|rubocop"
    r"|sorbet|golint|golangci(?:-lint)?|staticcheck|go\ vet|phpstan|psalm|checkstyle|spotbugs"
    r"|findbugs|error-?prone|sonar\w*|clang-tidy|cppcheck|detekt|ktlint|shellcheck|hadolint"
    r"|linters?|type[-\ ]?checkers?|static\ analy\w+"
)
_QUIETS = re.compile(
    rf"""(?ix) \b(?:{_CHECKERS})\ (?:\w+\ )?(?:warning|error|complaint|finding|issue|offen[cs]e)s?\b
      | \b(?:fix|silenc|quiet|appeas|satisf|pleas|placat|mak|keep)\w*\ (?:the\ )?(?:{_CHECKERS})\b
      | \b(?:type|typing|compiler|javac|unchecked|unused\ \w+)\ (?:warning|complaint)s?\b"""
)
_FIXES_CHECKER = re.compile(
    rf"(?ix) \bfix\w*(?=:?\ (?:(?:an?|the|some|all|two|few|several|new)\ ){{0,2}}(?:{_CHECKERS})\b)"
)
_NAMES_CHECKER = re.compile(rf"(?ix) \b(?:{_CHECKERS}|warnings?)\b")
_MAY_QUIET = re.compile(rf"(?ix) \b(?:{_CHECKERS}|warnings?|types?|typescript|compiler|ci)\b")
_FAILS_AT_RUN_TIME = re.compile(
    r"\b(?:[A-Z]\w+(?:Error|Exception)|NPE|4\d\d|500|(?i:crash\w*|exceptions?|panic\w*|leak\w*"
    r"|run-?time|race|validat\w+|seriali[sz]\w+|pars(?:e[sd]?|ing)|reject\w*))\b"
)
_DIRECTIVE = re.compile(
    r"type: ?ignore|pyright: ?ignore|noqa|pylint: ?disable|@ts-(?:ignore|expect-error)|nolint"
    r"|eslint-disable|biome-ignore|@Suppress|#\[allow\(|rubocop:disable|@phpstan-ignore|NOLINT"
)
_TYPE = r"""[\w."']++(?:[\[<][^=()]{0,200}[\]>])?+"""
_UNION = rf"{_TYPE}(?: ?\| ?{_TYPE})*+"
# What a language's syntax for types adds to a line. It changes nothing at run time.
_TYPE_SYNTAX = {
    "python": re.compile(
        rf"\b(?:\w+\.)?cast\({_UNION},| -> {_UNION}(?=:)|(?<=\w): {_UNION}(?= = )"
    ),
    "typescript": re.compile(
        rf" (?:as|satisfies) {_UNION}|(?<=[\w)\]])!(?=[.,;)\[]|$)"
        rf"|(?<=[\w)]): {_UNION}(?= =>? | \{{)"
    ),
}
_SIGNATURE = re.compile(r"\s*(?:(?:export|async) )*(?:def|function) ")
_PARAMETER_TYPE = re.compile(rf"(?<=\w)\??: {_UNION}")
_SUPPRESSION = re.compile(r"\s*(?:@Suppress\w*\(|#!?\[allow\(|#pragma warning)")
_FIELD = re.compile(r"\s+\w+: ")
_ENTRY_POINT = re.compile(
    r"\s*@(?:[\w.]+\.(?:get|post|put|patch|delete|websocket|command|callback|tool)|validate_\w+)\b"
)


def only_quiets_a_checker(message: Message, blocks: Mapping[str, list[ChangeBlock]]) -> bool:
    """Return whether a commit that calls itself a fix mends nothing that a user could meet."""
    words = " ".join((message.subject, *message.paragraphs[:3]))
    if _FAILS_AT_RUN_TIME.search(words):
        return False
    if _QUIETS.search(message.subject):
        return True
    every = [(path, block) for path, each in blocks.items() for block in each]
    if not _NAMES_CHECKER.search(words) and any(_is_read_at_run_time(*each) for each in every):
        return False
    old = [(path, line) for path, block in every for line in block.removed]
    new = [(path, line) for path, block in every for line in block.added]
    # Tokens are blind to indentation and brackets, so equal ones prove nothing by themselves.
    if _have_same_tokens(old, new) and not _have_same_tokens(old, new, as_written=True):
        return True
    # Using another variable also mends real bugs, so that needs a word of a checker too.
    has_hint = _MAY_QUIET.search(words) or any(_DIRECTIVE.search(line) for _, line in new)
    return bool(has_hint) and _shapes(old) == _shapes(new) and _has_new_name(old, new)


def without_checker_fixes(text: str) -> str:
    """Drop the verb of a phrase such as "fixes flake8 B904", which is no sign of a bug."""
    return _FIXES_CHECKER.sub("", text)


def mends_a_failure(message: Message) -> bool:
    """Return whether a message about a "type error" means one that happens at run time."""
    is_ambiguous = re.search(r"(?i)\btype error\b", message.subject) and not message.scope
    words = " ".join((message.subject, *message.paragraphs[:3]))
    return bool(is_ambiguous and _FAILS_AT_RUN_TIME.search(words))


def _is_read_at_run_time(path: str, block: ChangeBlock) -> bool:
    """Return whether a block changes annotations that a Python library may act on.

    Models convert and validate their fields by them, and so do routes and commands their arguments.
    """
    if language_name(path) != "python":
        return False
    heading = last_heading(conventions_of(path), block.heading, *block.before)
    is_in_class = heading.lstrip().startswith("class ")
    changed = (*block.removed, *block.added)
    return (is_in_class and any(map(_FIELD.match, changed))) or (
        any(map(_ENTRY_POINT.match, block.before)) and any(map(_SIGNATURE.match, changed))
    )


def _without_types(path: str, line: str) -> str:
    if _SUPPRESSION.match(line):
        return ""
    if syntax := _TYPE_SYNTAX.get(language_name(path) or ""):
        line = syntax.sub("", line[:400]) + line[400:]
        return _PARAMETER_TYPE.sub("", line) if _SIGNATURE.match(line) else line
    return line


def _tokens(lines: Iterable[tuple[str, str]], *, as_written: bool = False) -> Iterator[str]:
    for path, line in lines:
        code = line if as_written else _without_types(path, line)
        yield from line_tokens(code, conventions_of(path))


def _have_same_tokens(
    old: Iterable[tuple[str, str]], new: Iterable[tuple[str, str]], *, as_written: bool = False
) -> bool:
    """Compare up to the first difference, which most commits have in their first line."""
    pairs = zip_longest(_tokens(old, as_written=as_written), _tokens(new, as_written=as_written))
    return all(before == after for before, after in pairs)


def _shapes(lines: Iterable[tuple[str, str]]) -> Counter[tuple[str, ...]]:
    shapes = (line_shape(_without_types(path, line), conventions_of(path)) for path, line in lines)
    return Counter(filter(None, shapes))


def _has_new_name(old: Iterable[tuple[str, str]], new: Iterable[tuple[str, str]]) -> bool:
    """Return whether a variable gets a name of its own: it is assigned, and was not there."""
    before, after = set(_tokens(old)), _tokens(new)
    return any(
        name not in before and following in ("=", ":", "in") for name, following in pairwise(after)
    )
