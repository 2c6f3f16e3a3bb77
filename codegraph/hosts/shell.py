"""The files that a plain shell command reads or writes. Codex reads in no other way."""

import glob
import os
import re
import shlex
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

_READERS = ("cat", "bat", "head", "tail", "nl", "sed")
_MOVERS = ("rm", "mv")
_REDIRECTIONS = (">", ">>", ">&", "&>")
_SEPARATORS = "();&|\n"
_HERE_DOCUMENT = re.compile(r"(?s)<<-?\s*(['\"]?)(\w++)\1([^\n]*+).*?(?:\n[ \t]*\2(?=\n)|\Z)")
_SED_RANGE = re.compile(r"(\d{1,9}),(\d{1,9})p")
_IN_PLACE = re.compile(r"-[a-zA-Z0]{0,3}i|--in-place")


class Used(NamedTuple):
    """`lines` are the only ones that were read, where that is plain to see."""

    read: list[Path]
    written: list[Path]
    lines: range | None


def is_file(path: Path) -> bool:
    return os.path.isfile(path)  # `Path.is_file` raises for a word too long to be a name.


def files_used(command: str, folder: Path) -> Used:
    read: list[Path] = []
    written: list[Path] = []
    ranges: list[range] = []
    for simple in _simple_commands(command):
        words, targets = _without_redirections(simple)
        written += filter(is_file, (folder / each for each in targets))
        is_git_move = words[:1] == ["git"] and words[1:2] in (["rm"], ["mv"])
        program, *arguments = words[is_git_move:] or [""]
        named = [path for word in arguments if word[:1] != "-" for path in _expanded(word, folder)]
        if program == "cd" and named:
            folder = named[0]
        elif program in _MOVERS:
            written += named
        elif program == "tee" or (program in ("sed", "perl") and any(map(_IN_PLACE.match, words))):
            written += filter(is_file, named)
        elif program in _READERS:
            read += filter(is_file, named)
            spans = filter(None, map(_SED_RANGE.fullmatch, arguments))
            ranges += [range(int(span[1]), int(span[2]) + 1) for span in spans]
    return Used(read, written, ranges[0] if len(ranges) == len(read) == 1 else None)


def _without_redirections(command: list[str]) -> tuple[list[str], list[str]]:
    """The other words, and what the output is sent to."""
    words, targets, rest = list[str](), list[str](), iter(command)
    for word in rest:
        if word in _REDIRECTIONS:
            targets += islice(rest, 1)
        else:
            words.append(word)
    return words, targets


def _expanded(word: str, folder: Path) -> list[Path]:
    matches = sorted(glob.glob(word, root_dir=folder)) if "*" in word else []
    return [folder / each for each in matches or [word]]


def _simple_commands(command: str) -> Iterator[list[str]]:
    plain = _HERE_DOCUMENT.sub(r"\3", command).replace("\\\n", " ")
    lexer = shlex.shlex(plain, posix=True, punctuation_chars=f"{_SEPARATORS}<>")
    lexer.whitespace, lexer.whitespace_split, lexer.commenters = " \t\r", True, ""
    words: list[str] = []
    try:
        for word in lexer:
            if word and not word.strip(_SEPARATORS):
                yield words
                words = []
            else:
                words.append(word)
    except ValueError:
        return  # An unclosed quote.
    yield words
