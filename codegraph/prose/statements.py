"""The rule that a correction or a review comment states, if it states one."""

import re
from typing import NamedTuple

from codegraph.prose.bans import Ban, ban_in
from codegraph.prose.conventions import is_convention
from codegraph.prose.markdown import read_markdown
from codegraph.prose.places import paths_in
from codegraph.prose.sentences import LONGEST_QUOTE, is_question, sentences_of
from codegraph.prose.wordings import offered_in
from codegraph.text import shortened

_LONGEST_SENTENCE = 600
_THEN_ASKS = re.compile(r"(?i)[,;] (?:so )?(?:(?:can|could|would) (?:you|we)|why not)\b")
_REQUESTS = re.compile(r"(?i)(?:\w{1,8}[:,] )?(?:can|could|would) (?:you|we) ")
_ORDERS_USE = re.compile(r"(?i)(?:please |always |we )?use ")
_EXCEPTION = re.compile(r"(?i)(?:except|outside|other than)\b")


class StatedRule(NamedTuple):
    """Without `forbid` it is advice. Without `paths` it holds everywhere."""

    text: str
    forbid: str | None
    prefer: str | None
    paths: tuple[str, ...]


def stated_rule(text: str) -> StatedRule | None:
    """The first rule that can be checked, or else the first piece of general advice."""
    sentences = [s[:_LONGEST_SENTENCE] for s in sentences_of(read_markdown(text).paragraphs)]
    for place, sentence in enumerate(sentences):
        before, after = "".join(sentences[:place][-1:]), "".join(sentences[place + 1 : place + 2])
        before = before if _ORDERS_USE.match(before) else ""
        if ban := ban_in(_claim_in(sentence) or _request_in(sentence), before, after):
            said = (
                before if _offers(before, ban) else "",
                sentence,
                after if _offers(after, ban) or _EXCEPTION.match(after) else "",
            )
            return StatedRule(shortened(" ".join(said).strip(), LONGEST_QUOTE), *ban)
    for claim in map(_claim_in, sentences):
        if is_convention(claim):
            return StatedRule(shortened(claim, LONGEST_QUOTE), None, None, paths_in(claim))
    return None


def _offers(sentence: str, ban: Ban) -> bool:
    offered = offered_in(sentence)
    return offered is not None and offered.spelling == ban.prefer


def _claim_in(sentence: str) -> str:
    """A question claims nothing, but "We don't use x, can you drop it?" opens with a claim."""
    claim = _THEN_ASKS.split(sentence, maxsplit=1)[0]
    return "" if is_question(claim) else claim


def _request_in(question: str) -> str:
    """Only some questions tell: "Can we avoid `eval`?" does, "Should we?" does not."""
    return question if _REQUESTS.match(question) else ""
