"""The reason that a comment gives for what it asks."""

import re

from codegraph.prose.markdown import masked
from codegraph.prose.sentences import LONGEST_QUOTE, is_question
from codegraph.text import shortened

# "Because" can go and leave a sentence. "Otherwise" and "so that" are part of the reason.
_CAUSE = re.compile(
    r"""(?ix) \b(?: because(?!\ of) | b/?c | given\ that
      | since(?!\ (?:v?\d|then|version|last|python\ \d))
      | (?<!such\ )(?<!same\ )(?<!long\ )(?<!far\ )(?<!soon\ )(?<!well\ )
        as(?=\ (?:it|they|we|there|this\ (?:is|will|would|can))\b
           (?!\ (?:is\W*$|do\b|did\b))) ),?\ """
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
    """`asks` says of each sentence whether it is a request."""
    for sentence, is_request in zip(sentences, asks, strict=True):
        if (is_request or not is_question(sentence)) and (reason := _marked_reason(sentence)):
            return _tidied(reason)
    if True not in asks:
        return None
    first = asks.index(True)
    for place in (first + 1, first - 1):
        if 0 <= place < len(sentences) and not asks[place] and _explains(sentences[place]):
            return _tidied(sentences[place])
    return None


def _marked_reason(sentence: str) -> str | None:
    words = masked(sentence)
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


def _tidied(reason: str) -> str | None:
    reason = reason.rstrip(" .,:;?!")
    if reason.count(")") > reason.count("("):
        reason = reason.removesuffix(")")
    return shortened(reason, LONGEST_QUOTE) or None
