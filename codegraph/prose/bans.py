"""A sentence that tells everyone to stop using a name.

Four things must agree: the wording, what leads up to it, the name, and what follows the name.
Each is checked against what is known to be harmless, so an unforeseen sentence is no ban.
"""

import re
from collections.abc import Iterator
from enum import Enum, auto
from typing import NamedTuple

from codegraph.prose.markdown import masked
from codegraph.prose.names import MENTION, Name, Standing, name_in
from codegraph.prose.places import after_place, is_place, paths_in


class Force(Enum):
    POLICY = auto()  # "never use", "is banned"
    HABIT = auto()  # "we don't use", which may only describe the code at hand
    ORDER = auto()  # "don't use", "prefer a over b"
    SWAP = auto()  # "use a instead of b", nearly always about one line


class Ban(NamedTuple):
    forbid: str
    prefer: str | None


_KINDS = "package|library|lib|module|crate|dependency|function|method|type|keyword|class|api|macro"


def _slot(group: str) -> str:
    return (
        r"(?:(?:the|a|raw|bare|plain|native|built-?in|deprecated|old|legacy|global|our) ){0,2}"
        rf"(?P<{group}>{MENTION})(?: (?P<{group}_kind>{_KINDS}|statement|call|hook)s?\b)?"
    )


_OLD, _NEW = _slot("old"), _slot("new")
_ADVERB = r"(?:(?:\w{2,12}ly|also|ever|just|always|almost|still) ){0,2}"
_USE = r"(?:use|import|call|depend on|rely on)"
_USING = r"(?:using|importing|calling|relying on|(?:the )?(?:use|usage) of)"
_MUST_NOT = rf"(?:should|must|may) ?{_ADVERB}(?:n'?t|not|never) {_ADVERB}"
_WE_WANT_TO = (
    rf"(?:(?:we|you) {_ADVERB}(?:(?:should|must|(?:want|try|prefer|need) to) )?|let'?s |try to )?"
)
_INSTEAD_OF = r",? (?:instead of|rather than|in place of|over|not|and not) (?:using )?"
_WORDINGS = [
    (force, re.compile(rf"(?i)(?<![\w'`.-]){wording}"))
    for force, wording in (
        (Force.POLICY, rf"(?:(?:we|you) {_ADVERB}(?:should|must) )?never (?:ever )?{_USE} {_OLD}"),
        (Force.POLICY, rf"(?:we no longer {_USE}|(?:we(?:'ve| have)? )?ban(?:ned)?|forbid) {_OLD}"),
        (Force.POLICY, rf"(?:let'?s |we should )?stop {_USING} {_OLD}"),
        (
            Force.POLICY,
            rf"we(?:'re| are|'ve| have)? (?:mov|migrat)(?:ed|ing) (?:away from|off) {_OLD}",
        ),
        (
            Force.POLICY,
            rf"(?:{_USING} )?{_OLD} (?:is|are|was|has been) (?:now )?{_ADVERB}"
            r"(?:banned|forbidden|prohibited|disallowed|discouraged|not allowed)",
        ),
        (
            Force.POLICY,
            rf"(?:we {_ADVERB}(?:should )?)?always (?:use|prefer) {_NEW}{_INSTEAD_OF}{_OLD}",
        ),
        (
            Force.POLICY,
            rf"we {_ADVERB}prefer (?:using |to use )?{_NEW}(?:{_INSTEAD_OF}| to ){_OLD}",
        ),
        (
            Force.HABIT,
            rf"we {_ADVERB}(?:do ?n[o']?t|never|try (?:not to|to not)) {_ADVERB}{_USE} {_OLD}",
        ),
        (Force.HABIT, rf"we(?:'re| are) not using {_OLD}"),
        (Force.HABIT, rf"we {_ADVERB}use {_NEW}(?: here)?{_INSTEAD_OF}{_OLD}"),
        (Force.ORDER, rf"(?:do ?n[o']?t|let'?s not|please not) {_ADVERB}{_USE} {_OLD}"),
        (Force.ORDER, rf"(?:(?:we|you) {_ADVERB})?{_MUST_NOT}(?:{_USE}|be using) {_OLD}"),
        (Force.ORDER, rf"we (?:do ?n[o']?t want|prefer not) to {_USE} {_OLD}"),
        (Force.ORDER, rf"{_WE_WANT_TO}{_ADVERB}(?:avoid|refrain from) (?:{_USING} )?{_OLD}"),
        (Force.ORDER, rf"{_OLD} (?:{_MUST_NOT}be (?:used|imported)|should be avoided)"),
        (Force.ORDER, rf"{_OLD} (?:is|are|was|has been) (?:now |being )?{_ADVERB}deprecated"),
        (Force.ORDER, rf"(?:call to|use of) deprecated (?:{_KINDS}) {_OLD}(?: may be \w+)?"),
        (Force.ORDER, rf"(?:prefer|favou?r) (?:using |to use )?{_NEW}(?:{_INSTEAD_OF}| to ){_OLD}"),
        (Force.SWAP, rf"(?:(?:we|you) should |let'?s )?use {_NEW}{_INSTEAD_OF}{_OLD}"),
        (Force.SWAP, rf"instead of (?:using )?{_OLD},? (?:please )?use {_NEW}"),
        (Force.SWAP, rf"replace {_OLD} with {_NEW}"),
        (Force.SWAP, rf"(?:we|you) can(?:'?t| ?not) use {_OLD}"),
        (Force.SWAP, rf"^no (?:more )?{_OLD}(?: allowed)?"),
    )
]

_CLAUSE_BREAK = re.compile(r"(?i)[,;:(\]]|[\u2013\u2014]| --? |\b(?:so|but)\b")
_FILLER = re.compile(
    r"""(?ix) \b(?: please|pls|also|and|again|just|now|then|nit|fyi|btw|imo|ideally|generally
      | basically|actually|in\ general|as\ a\ rule|from\ now\ on|going\ forward|for\ new\ code
      | in\ (?:this|our)\ (?:project|repo|repository|code\ ?base) | i\ (?:think|believe)(?:\ that)?
      | it\ (?:seems|looks\ like)(?:\ that)? | (?:note|remember)(?:\ that)? )\b"""
)
_SUPPOSING = re.compile(
    r"(?i)\b(?:if|when|unless|whether|why|maybe|perhaps|said|says|in this case)\b"
)
_REPORTING = re.compile(r"(?i)\bthat $")
_EVERYWHERE = re.compile(
    r"""(?ix) (?: anywhere(?:\ else)? | everywhere | at\ all | any\ ?more | ever | in\ general
      | from\ now\ on | going\ forward | for\ (?:all|any)\ \w{1,20}
      | (?:in|for|across|throughout)\ (?:(?:the|this|our|new|[\w-]{1,20}(?:\ \w{1,20})?'s)\ )?
        (?:project|repo(?:sitory)?|code(?:\ ?base)?|sdk|(?:production|library)(?:\ code|\ crates)?|prod)
      )\b"""
)
_HARMLESS = re.compile(
    r"""(?ix) (?: directly | please | too | either | though | instead | here(?!\w)
      | (?:if|where|whenever)\ possible | for\ (?:\w{1,20}\ ){1,5}reasons? | for\ consistency
      | (?:or|and|nor)\ `[^`]{1,80}` | in\ (?-i:[A-Z]\w{1,20}(?:\ [A-Z]\w{1,20})?) )"""
)
_CLAUSE_ENDS = re.compile(
    r"""(?ix) $ | [^\w\s`'"<=&|+*/\[{] | https?: | (?:because|since|as\ (?!an?\ |the\ \w+\W*$)|but|so\b
      | in\ favou?r\ of | due\ to | and\ (?:use|prefer|instead|will|should|just) | use\b | prefer\b)"""
)
_ONE_SPOT = re.compile(
    r"(?i)\b(?:here|(?:in|for) (?:this|that|these) (?!project|repo|code ?base)\w+|for now|yet)\b"
)
_CONDITION = re.compile(r"(?i)[,( ]*(?:unless|except|only|if|when)\b")
_OFFERS = re.compile(
    rf"(?i)(?<!not )(?<!n't )(?<!never )(?<!avoid )\b(?:use|using|prefer|try|switch to|go with"
    rf"|in favou?r of|(?:replace|replaced|swap)(?: it)? (?:with|by|for)|but rather) {_NEW}"
)
_OFFER_ENDS = re.compile(r"(?i)$|[^\w\s]| (?:[^\w\s`]|(?:instead|or|and|for|in|here|from|which)\b)")


def ban_in(sentence: str, following: str) -> Ban | None:
    """`following` is the next sentence, which may name the replacement."""
    for force, found in _wordings_in(sentence):
        old = _named(found, "old", sentence)
        tail = sentence[found.end() :]
        if not old or not _opens_clause(sentence, found) or not _is_unconditional(tail):
            continue
        if "new" in found.re.groupindex:
            new = _named(found, "new", sentence)
            # Of "prefer `a()` over `a(1)`" or "prefer waiting over `b`", no name is at fault.
            if old.standing < Standing.LIBRARY and not new:
                continue
        else:
            new = offered_in(tail) or offered_in(following)
        if new and new.spelling == old.spelling:
            continue
        if _is_general(force, old, new, sentence):
            return Ban(old.spelling, new.spelling if new else None)
    return None


def offered_in(text: str) -> Name | None:
    """The replacement in "use fetch instead"."""
    for found in _OFFERS.finditer(masked(text)):
        name = _named(found, "new", text)
        if name and (name.standing > Standing.WORD or _OFFER_ENDS.match(text, found.end())):
            return name
    return None


def _wordings_in(sentence: str) -> Iterator[tuple[Force, re.Match[str]]]:
    words = masked(sentence)
    for force, wording in _WORDINGS:
        for found in wording.finditer(words):
            yield force, found


def _named(found: re.Match[str], slot: str, sentence: str) -> Name | None:
    kind = (found[f"{slot}_kind"] or "").lower()
    is_imported = found.string[: found.start(slot)].lower().endswith(("import ", "importing "))
    return name_in(
        sentence[found.start(slot) : found.end(slot)],
        called_a_package=is_imported
        or kind in ("package", "library", "lib", "crate", "dependency"),
    )


def _opens_clause(sentence: str, found: re.Match[str]) -> bool:
    """False for "if we don't use x", "people who don't use x" and "to avoid x"."""
    before = found.string[: found.start()]
    if _SUPPOSING.search(before) or before.count('"') % 2:
        return False
    if _REPORTING.search(before) and found[0].lower().endswith("deprecated"):
        return True
    start = max((mark.end() for mark in _CLAUSE_BREAK.finditer(before)), default=0)
    lead = _FILLER.sub("", sentence[start : found.start()]).strip()
    if found[0].lower().startswith(("should", "must", "may")):
        return not lead or is_place(lead)
    return not re.search(r"\w", after_place(lead))


def _is_unconditional(tail: str) -> bool:
    """False for "twice", "in loops" and "for ids", which leave other uses of the name alone."""
    while True:
        tail = tail.lstrip()
        if (rest := after_place(tail.lstrip(",( "))) != tail.lstrip(",( "):
            tail = rest
        elif harmless := _EVERYWHERE.match(tail) or _HARMLESS.match(tail):
            tail = tail[harmless.end() :]
        else:
            return bool(_CLAUSE_ENDS.match(tail)) and not _CONDITION.match(tail)


def _is_general(force: Force, old: Name, new: Name | None, sentence: str) -> bool:
    is_wide = bool(paths_in(sentence)) or any(
        _EVERYWHERE.match(sentence, space.end()) for space in re.finditer(r"^| ", sentence)
    )
    is_one_spot = bool(_ONE_SPOT.search(masked(sentence))) and not is_wide
    if old.standing is Standing.NOTORIOUS:
        return force is not Force.SWAP or not is_one_spot
    if old.standing is Standing.WORD:
        return _is_a_package(force, old, new, is_wide=is_wide)
    if force is Force.SWAP:
        return is_wide or (old.standing is Standing.LIBRARY and not is_one_spot)
    if force is Force.HABIT:
        return is_wide or bool(new) or not (old.looks_local or is_one_spot)
    return force is Force.POLICY or not is_one_spot


def _is_a_package(force: Force, word: Name, new: Name | None, *, is_wide: bool) -> bool:
    """An unlisted word without backticks needs more evidence than the wording."""
    if force is Force.SWAP or not word.spelling.islower():
        return False
    return force is not Force.ORDER or is_wide or bool(new)
