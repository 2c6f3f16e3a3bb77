"""Reads one review comment: its kind, what it asks, and the reason that it gives."""

import re
from typing import Literal, NamedTuple

from codegraph.base.prose import (
    MAX_QUOTE_LENGTH,
    is_question,
    mask_code_spans,
    read_markdown,
    split_sentences,
)
from codegraph.base.text import shorten

_PRAISE = (
    "nice|good|great|excellent|awesome|cool|neat|perfect|lovely|clever|fair|amazing|brilliant"
    "|beautiful|fantastic|wonderful|interesting|helpful|fine|better|cleaner|right|correct|true"
)
_PHRASE = re.compile(
    rf"""(?ix) (?:
        (?:many\ )?(?:thanks?(?:\ ?you)?|thx|ty|cheers)(?:\ (?:a\ lot|so\ much|very\ much|again))?
            (?:\ for(?:\ (?!but\b)[\w']{{1,20}}){{1,6}})?
      | (?:(?:that|this|it)(?:'?s|\ is|\ looks)\ |looks?\ |sounds?\ |you(?:'re|\ are)\ |all\ )?
            (?:(?:a|very|really|so|much|super|totally|absolutely)\ ){{0,3}}(?:{_PRAISE})
            (?:\ (?:catch|call|point|idea|work|job|find|spot|one|suggestion|question|change|fix
                  |improvement|addition|cleanup|refactor|test|solution|stuff|enough|now|answer
                  |to\ know)s?)?
            (?:\ to\ me)?
      | (?:(?:that|this|it)\ )?makes?\ sense(?:\ to\ me)? | (?:that\ )?works\ for\ me | well\ done
      | (?:i\ )?(?:really\ )?(?:love|like)\ (?:it|this|that)(?:\ \w{{1,20}})?
      | (?:i\ (?:do\ )?)?agreed? | (?:i'll|will)\ (?:do|fix|change|update)(?:\ (?:it|this|that))?
      | lgtm|sgtm|ptal|approved?|ship\ it|\+1|ack|noted|understood|got\ it|gotcha|i\ see|til|ping
      | ok(?:ay)?|sure|yes|yeah?|yep|yup|indeed|of\ course|alright|no\ (?:problem|worries)
      | hi|hey|hello|o+h+|a+h+|h+m+|w?o+ps|wow|lol|(?:ha){{2,5}}|sorry|my\ bad|apologies
      | (?:cc\ )?@[\w-]{{1,40}} | [:;]-?[DP] | 谢谢|好的|嗯{{1,3}}|merci|danke|gracias|спасибо
    )(?![\w'-])"""
)
_PAUSE = re.compile(r"$|[^\w\s`'\"(/=]| (?:[^\w\s`'\"(/=.]|but\b)")
_NEEDS_NO_PAUSE = re.compile(r"(?i)[ao]h+|hm+|ok(?:ay)?|yeah|yes|yep|oops|hi|hey|@[\w-]+")
_SEPARATOR = re.compile(r"(?:[^\w`'\"(\[@+./#$<*~-]|[.-](?![\w/-])|but\b){0,40}")
_BOT_COMMAND = re.compile(
    r"(?i)(?:/[a-z][\w-]{1,30}|@[\w-]{0,30}(?:bot|bors|rabbitai)|bors)(?: [\w@+=/-]{1,40}){0,3}"
)


def without_courtesy(sentence: str) -> str:
    """Strip thanks and praise from a sentence's start. "Nice, thanks!" leaves nothing."""
    if _BOT_COMMAND.fullmatch(sentence):
        return ""
    kept_from = position = 0
    while phrase := _PHRASE.match(sentence, _after_separator(sentence, position)):
        position = phrase.end()
        # "Good names matter" opens with praise, but no pause follows it.
        if _PAUSE.match(sentence, position) or _NEEDS_NO_PAUSE.fullmatch(phrase[0]):
            kept_from = _after_separator(sentence, position)
    rest = sentence[kept_from:]
    return rest if re.search(r"[\w`]", rest) else ""


def _after_separator(sentence: str, position: int) -> int:
    separator = _SEPARATOR.match(sentence, position)
    return separator.end() if separator else position


# "Because" can go and leave a sentence. "Otherwise" and "so that" are part of the reason.
_CAUSE = re.compile(
    r"""(?ix) \b(?: because(?!\ of) | b/?c | given\ that
      | since(?!\ (?:v?\d|then|version|last|python\ \d))
      | (?<!such\ )(?<!same\ )(?<!long\ )(?<!far\ )(?<!soon\ )(?<!well\ )
        as(?=\ (?:it|they|we|there|this\ (?:is|will|would|can))\b
           (?!\ (?:(?:is|are|was|were)\W*(?:$|\b(?:because|since)\b)|do\b|did\b))) ),?\ """
)
_PURPOSE = re.compile(
    r"""(?ix) \b(?: otherwise,?\ \w | or\ else\b | so\ that\b
      | so\ (?:we|it|they|users)\ (?:can|do|wo)
      | because\ of | due\ to | in\ order\ to | to\ (?:avoid|prevent|ensure)\b
      | for\ (?:consistency|readability|clarity|performance|safety|security)\b )"""
)
_EXPLAINS = re.compile(
    r"(?i)(?:it|this|that|they|these|the|there|we|without|right now|currently|if|when|users?)\b|`"
)


def reason_in(sentences: list[str], asks: list[bool]) -> str | None:
    """Return the reason that the sentences give, if any.

    `asks` says of each sentence whether it is a request.
    """
    for sentence, is_request in zip(sentences, asks, strict=True):
        if (is_request or not is_question(sentence)) and (reason := _marked_reason(sentence)):
            return _trim_reason(reason)
    if True not in asks:
        return None
    first = asks.index(True)
    for index in (first + 1, first - 1):
        if 0 <= index < len(sentences) and not asks[index] and _explains(sentences[index]):
            return _trim_reason(sentences[index])
    return None


def _marked_reason(sentence: str) -> str | None:
    """Return the reason that a word such as "because" introduces."""
    words = mask_code_spans(sentence)
    if cause := _CAUSE.search(words):
        # In "Since a, do b" the reason ends at the comma.
        comma = words.find(", ", cause.end()) if cause.start() == 0 else -1
        return sentence[cause.end() : comma if comma > 0 else None]
    purpose = _PURPOSE.search(words)
    return sentence[purpose.start() :] if purpose else None


def _explains(sentence: str) -> bool:
    return (
        bool(_EXPLAINS.match(sentence)) and len(sentence.split()) > 3 and not is_question(sentence)
    )


def _trim_reason(reason: str) -> str | None:
    reason = reason.rstrip(" .,:;?!")
    if reason.count(")") > reason.count("("):
        reason = reason.removesuffix(")")
    return shorten(reason, MAX_QUOTE_LENGTH) or None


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
    """What one comment says. An empty `suggestion` asks for the lines to be deleted."""

    kind: Kind
    asked: str
    why: str | None
    suggestion: str | None


def read_remark(body: str) -> Remark:
    comment = read_markdown(body)
    sentences = [rest for s in split_sentences(comment.paragraphs) if (rest := without_courtesy(s))]
    asks = [_is_request(sentence) for sentence in sentences]
    if comment.suggestion is not None or (comment.has_code and not sentences):
        kind: Kind = "request"
    else:
        kind = _kind_of(sentences, asks)
    return Remark(kind, _summary(sentences, asks), reason_in(sentences, asks), comment.suggestion)


def _kind_of(sentences: list[str], asks: list[bool]) -> Kind:
    if not sentences or (sentences[0].lower().startswith("praise:") and not any(asks)):
        return "chatter"
    # A reply says at once how it ends. After a request, the same words only tell its history.
    opening = [mask_code_spans(s) for s in sentences[: 1 if asks[0] else 2] if not is_question(s)]
    if any(_DONE.match(sentence) or _ENDS_IN_DONE.search(sentence) for sentence in opening):
        return "done"
    if any(_REFUSES.search(sentence) or _WITHDRAWS.search(sentence) for sentence in opening):
        return "declined"
    if any(asks):
        return "request"
    return "question" if any(map(is_question, sentences)) else "explanation"


def _is_request(sentence: str) -> bool:
    words = mask_code_spans(sentence)
    if is_question(words):
        return bool(_POLITE_REQUEST.search(words) or _IMPERATIVE.match(words))
    return bool(_IMPERATIVE.search(words) or _WISH.search(words))


def _summary(sentences: list[str], asks: list[bool]) -> str:
    """Join the sentences into a quote. A preamble is dropped if it would crowd out the request."""
    # A line break may have been all that ended a sentence.
    sentences = [f"{s}." if _UNFINISHED.search(s) else s for s in sentences[:-1]] + sentences[-1:]
    first = asks.index(True) if True in asks else 0
    up_to_request = " ".join(sentences[: first + 1])
    fits = len(up_to_request) <= MAX_QUOTE_LENGTH
    return shorten(" ".join(sentences if fits else sentences[first:]), MAX_QUOTE_LENGTH)
