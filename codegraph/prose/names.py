"""Whether a word in a sentence names something in code, and how widely it is known."""

import re
from enum import IntEnum
from typing import NamedTuple

from codegraph.prose import vocabulary

# A name as it stands in a masked sentence: a code span, a quoted word or a bare one.
MENTION = (
    r"""(?:`x{1,304}`|["'][\w@./-]{1,80}["']"""
    r"|[@$]?\w(?:[\w./:-]{0,80}\w)?(?:\((?:\.\.\.)?\))?(?![\w(']|[./:-]\w))"
)
_LEADING = re.compile(r"(?:(?:return|await|new|import|as|:) ){1,3}|\.(?=\w)|@(?=[\w.]+(?:\(|$))")
_FROM_IMPORT = re.compile(r"from ([\w.]+) import (\w+)")
_TWO_MEMBERS = re.compile(r"((\w{1,40})\.\w{1,40})/\2\.\w{1,40}")
# Only empty brackets go: `str(e)` is one way to call `str`, and says nothing against the rest.
_EMPTY_BRACKETS = re.compile(r" ?[(<\[{](?:\.\.\.|…|T)?[)>\]}];?$|(?<=\w)[!;]$")
_NAME = re.compile(r"@?[A-Za-z_$][\w$]*+(?:(?:::|[./:-])[\w$]++)*+", re.ASCII)
_FILE = re.compile(r".*\.(?:cfg|com|css|env|html|ini|jsx?|lock|md|org|py|sh|toml|tsx?|txt|ya?ml)")
_PRIVATE = re.compile(r"_(?!_)|(?:self|this|cls)\.")
_SHAPED_LIKE_CODE = re.compile(r"\w(?:[._]|::)\w|[a-z][A-Z]|^[@$]|\)$")
_SHAPED_LIKE_ENGLISH = re.compile(r"(?:[^j]s|ing|ed|ly|ion|ity|ment|[ae]nce|[ai]ble|ive|al|ure)$")
_NAMING_STYLE = re.compile(r"(?i)(?:camel|snake|pascal|kebab)[_-]?case")
_OF_THE_LANGUAGE = vocabulary.KEYWORDS | vocabulary.RESERVED


class Standing(IntEnum):
    """The less a name can be anything else, the weaker the wording that may forbid it."""

    WORD = 0  # may be a package that is not listed, or plain English
    CODE = 1  # may be an API, or a local variable
    LIBRARY = 2  # a member of a known library
    NOTORIOUS = 3  # a whole package, or what linters ban


class Name(NamedTuple):
    spelling: str
    standing: Standing

    @property
    def looks_local(self) -> bool:
        """Unknown, and spelled as a variable or a constant would be."""
        if self.standing > Standing.CODE or self.spelling in _OF_THE_LANGUAGE:
            return False
        return self.spelling[0].islower() or (self.spelling.isupper() and "_" in self.spelling)


def name_in(mention: str, *, called_a_package: bool = False) -> Name | None:
    """None for an expression, a file, a private name or an everyday word."""
    is_marked = mention.startswith("`")
    written = mention.strip("`\"'")
    spelling = _bare(written)
    if (package := spelling.lower().removesuffix(".js")) in vocabulary.PACKAGES:
        # In backticks the case is meant: `Moment` is a type.
        is_package = not is_marked or spelling.islower() or package == "jquery"
        if is_package:
            return Name(package, Standing.NOTORIOUS)
    if not _NAME.fullmatch(spelling) or spelling in vocabulary.NEVER_NAMES:
        return None
    if _FILE.fullmatch(spelling) or _PRIVATE.match(spelling) or _NAMING_STYLE.match(spelling):
        return None
    if spelling in vocabulary.OFTEN_BANNED or spelling.startswith(("@", "console.")):
        return Name(spelling, Standing.NOTORIOUS)
    if spelling in vocabulary.WORDLIKE_PACKAGES and (is_marked or called_a_package):
        return Name(spelling, Standing.NOTORIOUS if called_a_package else Standing.CODE)
    root, *members = re.split(r"\.|::", spelling)
    if members and root in vocabulary.LIBRARY_ROOTS:
        return Name(spelling, Standing.LIBRARY)
    if is_marked or _SHAPED_LIKE_CODE.search(written) or spelling in vocabulary.KEYWORDS:
        return Name(spelling, Standing.CODE) if len(spelling) > 1 else None
    if spelling in vocabulary.WORDLIKE_PACKAGES:
        return Name(spelling, Standing.WORD)
    if spelling.lower() in vocabulary.ENGLISH or len(spelling) < 2:
        return None
    if called_a_package or (spelling in vocabulary.GLOBALS and not spelling.islower()):
        return Name(spelling, Standing.CODE)
    return None if _SHAPED_LIKE_ENGLISH.search(spelling) else Name(spelling, Standing.WORD)


def is_outdated(spelling: str, sentence: str) -> bool:
    """`List` is outdated beside `list`, but beside `Set` it is a choice of container."""
    newer = vocabulary.NEWER_SPELLINGS.get(spelling)
    return newer is not None and newer in sentence


def _bare(written: str) -> str:
    if (alias := written.partition("[")[0]) in vocabulary.NEWER_SPELLINGS:
        return alias
    if pair := _TWO_MEMBERS.fullmatch(written):
        return pair[1]
    if imported := _FROM_IMPORT.fullmatch(written):
        return f"{imported[1]}.{imported[2]}"
    if leading := _LEADING.match(written):
        written = written[leading.end() :]
    return _EMPTY_BRACKETS.sub("", written)
