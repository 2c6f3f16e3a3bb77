"""What one review comment asks, and why."""

import re
from typing import Literal, NamedTuple

from codegraph.prose.courtesy import without_courtesy
from codegraph.prose.markdown import masked, read_markdown
from codegraph.prose.reasons import reason_in
from codegraph.prose.sentences import LONGEST_QUOTE, is_question, sentences_of
from codegraph.text import shortened

Kind = Literal["request", "question", "explanation", "done", "declined", "chatter"]

_VERBS = (
    "add|adjust|apply|avoid|call|catch|change|check|combine|consider|convert|create|define|delete"
    "|document|drop|ensure|extract|fix|follow|guard|handle|import|include|inline|keep|log|make"
    "|leave|mention|merge|move|pass|prefer|put|raise|reduce|refactor|reject|remove|rename|reorder"
    "|replace|return|reuse|revert|rewrite|run|set|simplify|skip|sort|split|store|switch|throw"
    "|trim|try|update|use|validate|wrap|write"
)
_IMPERATIVE = re.compile(
    rf"""(?ix) (?:^|[,;:\]]\ |\ -\ ) (?:(?:also|just|maybe|perhaps|so|then|and|instead)\ ){{0,2}}
      (?:{_VERBS}|do\ ?n[o']?t|never(?!\ mind)|always|let'?s)\b(?!\ (?:is|was|are|has)\b)"""
)
_WISH = re.compile(
    r"""(?ix) \b(?: please | pls | should(?:n'?t)? | must | ought\ to | needs?\ (?:to|an?|more)
      | nit(?:pick)? | i(?:'d|\ would) | suggest | recommend | prefer | better\ to
      | (?:would|might|'d|'ll|will)\ be\ (?:better|nice|good|cleaner) | we\ do\ ?n[o']?t\ use
      | (?:we|you)\ (?:can|could|may\ want|might\ want)(?!') | (?:can|could)\ be\ \w{2,20}ed
      | no\ need | unnecessary | redundant | not\ (?:needed|necessary) | typo )\b"""
)
_POLITE_REQUEST = re.compile(
    rf"""(?ix) \b(?: (?:can|could|would|will)\ you | (?:how|what)\ about | why\ not | please
      | (?:can|could|shall|should)(?:n'?t)?\ (?:we|this|it|these)
      | mind\ \w{{2,20}}ing | maybe\ (?:{_VERBS}) )\b"""
)
_CHANGED = (
    "added|addressed|adjusted|applied|changed|corrected|deleted|dropped|extracted|fixed|handled"
    "|implemented|merged|moved|pushed|refactored|removed|renamed|replaced|resolved|reverted"
    "|reworded|rewrote|simplified|switched|updated|done"
)
_DONE = re.compile(
    rf"""(?ix) (?:(?:all|both|now|just)\ )?(?:{_CHANGED})
          (?: \W*$ | \ ?[^\w\s]
            | \ (?:in|it|this|that|them|the|to|an?|as|now|by|via|with|and|all|per|thanks)\b
            | (?:\ (?!(?:is|are|should|must|needs?|will|can)\b)\S{{1,40}}){{1,6}}$ )
      | (?:i|we(?='ve|\ have))(?:'ve|\ have)?\ (?:(?:now|just|also)\ )?(?:{_CHANGED}|made)\b
      | (?:(?:this|it|that)(?:'s|\ is|\ has\ been|\ was)(?:\ now)?|should\ be)
          \ (?:fixed|done|addressed|resolved)(?:\W*$|[,.!]|\ (?:now|in|by\ now)\b)
      | (?=[a-f]{{0,39}}\d)[0-9a-f]{{7,40}}\W*$ | 已(?:修改|修复|更新|删除)"""
)
_ENDS_IN_DONE = re.compile(r"(?i)[,-] (?:done|fixed|updated|removed)(?: (?:it|this|now))?\W*$")
_WITHDRAWS = re.compile(
    r"""(?ix) \b(?: never\ ?mind | nvm | scratch\ that | i\ (?:withdraw|retract|take\ it\ back)
      | (?:ignore|disregard)\ (?:my|me|then|(?:this|that)\ comment) )\b"""
)
_REFUSES = re.compile(
    r"""(?ix) \b(?: i\ (?:respectfully\ )?disagree
      | i(?:'d|\ would)?\ (?:rather|prefer\ to)\ (?:not\W*$|(?:keep|leave)\ (?:it|this|that|them)\b)
      | (?:i'll|i\ will|let'?s|going\ to)\ (?:keep|leave)\ (?:it|this|that|them)
          (?:\W*$|\ (?:as|for\ now|then|alone))
      | i(?:\ won'?t|\ will\ not|'m\ not\ going\ to)\ (?:change|fix|do) )
      | ^(?:no,\ )?(?: won'?t\ ?fix | declin(?:ed|ing) | not\ changing
        | (?:leaving|keeping)\ (?:(?:it|this|that)\ )?(?:as|for\ now)
        | (?:(?:this|that|it)(?:'s|\ is|\ was)\ )?(?:intentional|deliberate|by\ design|on\ purpose
            |out\ of\ scope|a\ false\ positive|work(?:s|ing)\ as\ intended)\b )"""
)
_UNFINISHED = re.compile(r"[a-zA-Z`]$")


class Remark(NamedTuple):
    """An empty `suggestion` asks for the lines to be deleted."""

    kind: Kind
    asked: str
    why: str | None
    suggestion: str | None


def read_remark(body: str) -> Remark:
    comment = read_markdown(body)
    said = [rest for s in sentences_of(comment.paragraphs) if (rest := without_courtesy(s))]
    asks = [_is_request(sentence) for sentence in said]
    if comment.suggestion is not None or (comment.has_code and not said):
        kind: Kind = "request"
    else:
        kind = _kind_of(said, asks)
    return Remark(kind, _gist(said, asks), reason_in(said, asks), comment.suggestion)


def _kind_of(sentences: list[str], asks: list[bool]) -> Kind:
    if not sentences or (sentences[0].lower().startswith("praise:") and not any(asks)):
        return "chatter"
    # A reply says at once how it ends. After a request, the same words only tell its history.
    opening = [masked(s) for s in sentences[: 1 if asks[0] else 2] if not is_question(s)]
    if any(_DONE.match(sentence) or _ENDS_IN_DONE.search(sentence) for sentence in opening):
        return "done"
    if any(_REFUSES.search(sentence) or _WITHDRAWS.search(sentence) for sentence in opening):
        return "declined"
    if any(asks):
        return "request"
    return "question" if any(map(is_question, sentences)) else "explanation"


def _is_request(sentence: str) -> bool:
    words = masked(sentence)
    if is_question(words):
        return bool(_POLITE_REQUEST.search(words) or _IMPERATIVE.match(words))
    return bool(_IMPERATIVE.search(words) or _WISH.search(words))


def _gist(sentences: list[str], asks: list[bool]) -> str:
    """Where a long preamble would crowd the request out, the preamble goes."""
    # A line break may have been all that ended a sentence.
    sentences = [f"{s}." if _UNFINISHED.search(s) else s for s in sentences[:-1]] + sentences[-1:]
    first = asks.index(True) if True in asks else 0
    up_to_request = " ".join(sentences[: first + 1])
    fits = len(up_to_request) <= LONGEST_QUOTE
    return shortened(" ".join(sentences if fits else sentences[first:]), LONGEST_QUOTE)
