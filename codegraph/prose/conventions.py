"""A sentence that says how things are done in general, though no check could hold code to it."""

import re

from codegraph.prose.markdown import masked

_LABEL = re.compile(
    r"(?i)(?:\W{0,2}(?:nit|style|note|minor|also|please|and|but|fyi)\b\W{1,3}){0,3}"
)
_USUALLY = r"(?:always|never|usually|generally|typically|normally)"
_DECLARES = re.compile(
    rf"""(?ix) (?:in\ \S{{1,60}}(?:\ \w{{1,12}})?,?\ )?
      (?: (?:always|never)\ (?!mind|seen|heard|been|true|false|\w+ed\b)\w
        | (?:we|you)\ (?:should|must)\ (?:always|never)\ \w
        | we\ (?:{_USUALLY}|prefer|avoid|keep|follow|try\ (?:not\ )?to|tend\ to)\ (?!\w+ed\b)
        | we\ do\ ?n[o']?t\ (?:use|do|allow|put|write|commit|add|import)\ (?!anything)
        | (?:as\ a\ (?:general\ )?rule|by\ convention|from\ now\ on|going\ forward)\b
        | (?:our|the)\ (?:\w{{1,20}}\ )?(?:convention|policy|rule|style)
            \ (?:here\ )?is\ (?:to|that)\b
        | (?:all|every)\ (?!of\b)(?:[\w-]{{1,30}}\ ){{1,3}}(?:must|should|needs?)\b
        | (?:[\w-]{{1,30}}\ ){{0,2}}\w{{2,30}}s
            \ (?:(?:must|should)\ (?:always|never)|must\ not)\b )"""
)
# A bare plural is a whole class of things: "avoid magic numbers", unlike "avoid the extra copy".
_OF_A_CLASS = re.compile(
    r"""(?ix) (?:(?:we\ should\ |let'?s\ )?avoid(?:\ using)?|do\ ?n[o']?t\ use|prefer)
      \ (?!(?:the|an?|my|your|both|two)\b)(?:[\w-]{1,30}\ ){0,3}\w{2,30}[^\Wsu]s\b"""
)
_LIMITED_BAN = re.compile(
    r"(?i)(?:do ?n[o']?t (?:use|call)|avoid(?: using)?) \S{1,80} (?:in|inside|for) \w+(?: \w+)?s\b"
)
_POINTS_AT_CODE = re.compile(
    r"(?i)\b(?:(?:this|these|those)(?! (?:project|repo|code ?base))|above|below|yet|for now)\b"
    r"|\b(?:use|do|keep|avoid|add|put|make) (?:it|them|that)\b"
)
_MAIN_CLAUSE_ENDS = re.compile(r"(?i)[,;(]| (?:because|since|as|so) ")


def is_convention(sentence: str) -> bool:
    words = masked(sentence)
    label = _LABEL.match(words)
    words = words[label.end() :] if label else words
    main_clause = _MAIN_CLAUSE_ENDS.split(words, maxsplit=1)[0]
    if len(words.split()) < 3 or _POINTS_AT_CODE.search(main_clause):
        return False
    if _DECLARES.match(words):
        # "We don't use `count`" says that a variable is unused.
        return not re.match(r"(?i)we do ?n[o']?t use (?:the |`x+`(?! (?:in|for) ))", words)
    is_general = _OF_A_CLASS.match(words) or _LIMITED_BAN.match(words)
    return bool(is_general) and not re.search(r"(?i)\bhere\b", main_clause)
