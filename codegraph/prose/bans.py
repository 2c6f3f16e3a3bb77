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
    ORDER = auto()  # "don't use", "prefer a over b"
    HABIT = auto()  # "we don't use", "let's not use", which may be about the code at hand
    SWAP = auto()  # "use a instead of b", nearly always about one line


class Ban(NamedTuple):
    forbid: str
    prefer: str | None
    paths: tuple[str, ...]


_PACKAGE_KINDS = ("package", "library", "lib", "crate", "dependency")
_KINDS = (
    f"{'|'.join(_PACKAGE_KINDS)}|module|function|method|type|keyword|class|api|macro|statement"
    "|hook|attribute|annotation|decorator"
)


def _slot(group: str) -> str:
    return (
        r"(?:(?:the|a|raw|bare|plain|native|built-?in|deprecated|old|legacy|global|our) ){0,2}"
        r"(?:(?:package|module|function|method|class) (?=`|\w{1,40}[./]\w))?"
        rf"(?P<{group}>{MENTION})(?: (?P<{group}_kind>{_KINDS})s?\b)?"
    )


_OLD, _NEW = _slot("old"), _slot("new")
_ADVERB = r"(?:(?:\w{2,12}ly|also|ever|just|always|almost|still) ){0,2}"
_USE = r"(?:use|import|call|depend on|rely on)"
_USING = r"(?:using|importing|calling|relying on|(?:the )?(?:use|usage) of)"
_MUST_NOT = rf"(?:should|must|may) ?{_ADVERB}(?:n'?t|not|never) {_ADVERB}"
_DO_NOT = r"do ?n[o']?t"
_WE_SHOULD = rf"(?:(?:we|you) {_ADVERB}(?:(?:should|must|(?:want|try|prefer|need) to) )?|let'?s )"
_IS = rf"(?:is|are|was|has been) (?:now |being )?{_ADVERB}"
_INSTEAD_OF = r",? (?:instead of|rather than|in place of|over|not|and not) (?:using )?"
_PREFER = rf"(?:prefer|favou?r) (?:using |to use )?{_NEW}(?:{_INSTEAD_OF}| to ){_OLD}"
_WORDINGS = {
    Force.POLICY: (
        rf"{_WE_SHOULD}?never (?:ever )?{_USE} {_OLD}",
        rf"(?:we no longer {_USE}|(?:we(?:'ve| have)? )?ban(?:ned)?|forbid) {_OLD}",
        rf"{_WE_SHOULD}?stop {_USING} {_OLD}",
        rf"we(?:'re| are|'ve| have)? (?:mov|migrat)(?:ed|ing) (?:away from|off) {_OLD}",
        rf"(?:{_USING} )?{_OLD} {_IS}(?:banned|forbidden|prohibited|discouraged|not allowed)",
        rf"{_WE_SHOULD}?always (?:use|prefer) {_NEW}{_INSTEAD_OF}{_OLD}",
        rf"we {_ADVERB}{_PREFER}",
        rf"(?:our|the) (?:\w{{1,20}} )?(?:convention|policy) is to use {_NEW}{_INSTEAD_OF}{_OLD}",
    ),
    Force.ORDER: (
        rf"(?:{_DO_NOT}|please not) {_ADVERB}{_USE} {_OLD}",
        rf"(?:try to )?(?:avoid|refrain from) (?:{_USING} )?{_OLD}",
        rf"{_OLD} (?:{_MUST_NOT}be (?:used|imported)|should be avoided)",
        rf"{_OLD} {_IS}deprecated",
        rf"(?:call to|use of) deprecated (?:{_KINDS}) {_OLD}(?: may be \w+)?",
        _PREFER,
    ),
    Force.HABIT: (
        rf"we {_ADVERB}(?:{_DO_NOT}|try not to|try to not) {_ADVERB}{_USE} {_OLD}",
        rf"we (?:{_DO_NOT} want|prefer not) to {_USE} {_OLD}",
        rf"we(?:'re| are) not using {_OLD}",
        rf"we {_ADVERB}use {_NEW}(?: here)?{_INSTEAD_OF}{_OLD}",
        rf"(?:(?:(?:we|you) {_ADVERB})?{_MUST_NOT}|let'?s not )(?:{_USE}|be using) {_OLD}",
        rf"{_WE_SHOULD}{_ADVERB}(?:try to )?(?:avoid|refrain from) (?:{_USING} )?{_OLD}",
    ),
    Force.SWAP: (
        rf"{_WE_SHOULD}?use {_NEW}{_INSTEAD_OF}{_OLD}",
        rf"instead of (?:using )?{_OLD},? (?:please )?use {_NEW}",
        rf"i(?:'d| would)? (?:recommend|suggest) using {_NEW}{_INSTEAD_OF}{_OLD}",
        rf"replace {_OLD} with {_NEW}",
        rf"(?:we|you) can(?:'?t| ?not) use {_OLD}",
        rf"^no (?:more )?{_OLD}(?: allowed)?",
    ),
}
# Most comments have none of these, and then no wording need be compiled or tried.
_ANY_WORDING = re.compile(
    r"(?i)us(?:e|ing)|import|call|depend|rely|avoid|refrain|prefer|favou?r|deprecated|ban|forbid"
    r"|prohibited|discouraged|allowed|replace|away from| off |^no "
)

_CLAUSE_BREAK = re.compile(r"(?i)[,;:(\]]|[\u2013\u2014]| --? |\b(?:so|but)\b")
_FILLER = re.compile(
    r"""(?ix) \b(?: please|pls|also|and|again|just|now|then|nit|fyi|btw|imo|ideally|generally
      | basically|actually|in\ general|as\ a\ rule|from\ now\ on|going\ forward|for\ new\ code
      | in\ (?:this|our)\ (?:project|repo|repository|code\ ?base) | i\ (?:think|believe)(?:\ that)?
      | it\ (?:seems|looks\ like)(?:\ that)? | (?:note|remember|make\ sure)(?:\ that|\ to)?
      | (?:we\ have\ a|our|the)\ (?:rule|policy|convention)(?:\ is|\ in\ place)?\ (?:to|that) )\b"""
)
_SUPPOSING = re.compile(
    r"(?i)\b(?:if|when|unless|whether|why|maybe|perhaps|said|says|in this case)\b"
)
# That a name is deprecated stays true in a subordinate clause.
_REPORTING = re.compile(r"(?i)\b(?:that|since|because|as) $")
_EVERYWHERE = re.compile(
    r"""(?ix) \b(?: anywhere(?:\ else)? | everywhere | at\ all | any\ ?more | ever | in\ general
      | from\ now\ on | going\ forward | for\ (?:all|any)\ \w{1,20}
      | (?:in|for|across|throughout)\ (?:(?:the|this|our|new|[\w-]{1,20}(?:\ \w{1,20})?'s)\ )?
        (?: project | repo(?:sitory)? | code(?:\ ?base)? | sdk | framework | prod
          | (?:production|library)(?:\ (?:code|crates|builds|\w{1,20}ing))? )
      )\b"""
)
_HARMLESS = re.compile(
    r"""(?ix) (?: directly | please | too | either | though | instead | here(?!\w)
      | (?:if|where|whenever)\ possible | for\ (?:\w{1,20}\ ){1,5}reasons? | for\ consistency
      | (?:or|and|nor)\ `[^`]{1,80}` | in\ (?-i:[A-Z]\w{1,20}(?:\ [A-Z]\w{1,20})?) )"""
)
_CLAUSE_ENDS = re.compile(
    r"""(?ix) $ | [^\w\s`'"<=&|+*/\[{] | https?: | in\ favou?r\ of
      | (?:because|since|due\ to|as\ (?:it|they|we|this|that|there|you)|but|so|use|prefer)\b
      | and\ (?:use|prefer|instead|will|should|just|is\ going)\b"""
)
_ONE_SPOT = re.compile(
    r"(?i)\b(?:here|(?:in|for) (?:this|that|these) (?!project|repo|code ?base)\w+|for now|yet)\b"
)
_AS_A_RULE = re.compile(r"(?i)\b(?:generally|usually|normally|typically|as a rule)\b")
# "We don't use `limit` anywhere" reports dead code.
_UNUSED = re.compile(r"(?i)\b(?:anywhere|any ?more|at all|remove|delete|drop)\b")
_CONDITION = re.compile(r"(?i)[,( ]*(?:unless|except|only|if|when)\b")
_OFFERS = re.compile(
    rf"(?i)(?<!not )(?<!n't )(?<!never )(?<!avoid )\b(?:use|using|prefer|try|switch to|go with"
    rf"|in favou?r of|(?:replace|replaced|swap)(?: it)? (?:with|by|for)|but rather) {_NEW}"
)
_OFFER_ENDS = re.compile(r"(?i)$|[^\w\s]| (?:[^\w\s`]|(?:instead|or|and|for|in|here|from|which)\b)")


def ban_in(sentence: str, neighbours: str) -> Ban | None:
    """The sentences around it may name the replacement."""
    for force, found in _wordings_in(sentence):
        old = _named(found, "old", sentence)
        lead = _lead_of(found, sentence)
        if not old or lead is None:
            continue
        tail = sentence[found.end() :]
        rest = _after_qualifiers(tail)
        # "Twice", "in loops" and "unless" leave other uses of the name alone.
        if not _CLAUSE_ENDS.match(rest) or _CONDITION.match(rest):
            continue
        if "new" in found.re.groupindex:
            new = _named(found, "new", sentence)
            # Of "prefer `a()` over `a(1)`" or "prefer waiting over `b`", no name is at fault.
            if old.standing < Standing.LIBRARY and not new:
                continue
        else:
            new = offered_in(tail) or offered_in(neighbours)
        if new and new.spelling == old.spelling:
            continue
        # A path in the reason, as in "we have a client in src/http.ts", is not where it holds.
        paths = paths_in(lead + sentence[found.start() : len(sentence) - len(rest)])
        if _is_general(force, old, new, sentence, has_paths=bool(paths)):
            return Ban(old.spelling, new.spelling if new else None, paths)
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
    if not _ANY_WORDING.search(words):
        return
    for force, wordings in _WORDINGS.items():
        for wording in wordings:
            for found in re.finditer(rf"(?i)(?<![\w'`.-]){wording}", words):
                yield force, found


def _named(found: re.Match[str], slot: str, sentence: str) -> Name | None:
    kind = (found[f"{slot}_kind"] or "").lower()
    is_imported = found.string[: found.start(slot)].lower().endswith(("import ", "importing "))
    return name_in(
        sentence[found.start(slot) : found.end(slot)],
        called_a_package=is_imported or kind in _PACKAGE_KINDS,
    )


def _lead_of(found: re.Match[str], sentence: str) -> str | None:
    """The place named before the wording, if any.

    None where the wording opens no clause: "if we don't use x", "people who don't use x".
    """
    before = found.string[: found.start()]
    if _SUPPOSING.search(before) or before.count('"') % 2:
        return None
    if _REPORTING.search(before) and found[0].lower().endswith("deprecated"):
        return ""
    start = max((mark.end() for mark in _CLAUSE_BREAK.finditer(before)), default=0)
    lead = _FILLER.sub("", sentence[start : found.start()]).strip()
    if lead and found[0].lower().startswith(("should", "must", "may")):
        return f"{lead} " if is_place(lead) else None
    if re.search(r"\w", after_place(lead)):
        return None
    return f"{sentence.removesuffix(after_place(sentence))} {lead} "


def _after_qualifiers(tail: str) -> str:
    """Past the words that say where or how firmly a ban holds."""
    while True:
        tail = tail.lstrip()
        phrase = tail.lstrip(",( ")
        if (rest := after_place(phrase)) != phrase:
            tail = rest
        elif harmless := _EVERYWHERE.match(tail) or _HARMLESS.match(tail):
            tail = tail[harmless.end() :]
        else:
            return tail


def _is_general(force: Force, old: Name, new: Name | None, sentence: str, has_paths: bool) -> bool:
    is_wide = has_paths or bool(_AS_A_RULE.search(sentence) or _EVERYWHERE.search(sentence))
    is_one_spot = bool(_ONE_SPOT.search(masked(sentence))) and not is_wide
    if old.standing is Standing.NOTORIOUS:
        return force is not Force.SWAP or not is_one_spot
    if old.standing is Standing.WORD:
        # An unlisted word without backticks is a package only if nothing treats it as English.
        as_english = rf"(?i)\b(?:avoid|the|a) {re.escape(old.spelling)}|\b(?:e\.g|etc)\b"
        is_package = old.spelling.islower() and not re.search(as_english, sentence)
        return is_package and force is not Force.SWAP
    if force is Force.SWAP:
        return is_wide or (old.standing is Standing.LIBRARY and not is_one_spot)
    if force is Force.HABIT:
        if old.looks_local and _UNUSED.search(sentence):
            return bool(new)
        return is_wide or bool(new) or not (old.looks_local or is_one_spot)
    return force is Force.POLICY or not is_one_spot
