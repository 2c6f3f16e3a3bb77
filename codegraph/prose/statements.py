"""The rule that a correction or a review comment states, if it states one."""

import re
from itertools import pairwise
from typing import NamedTuple

from codegraph.prose.bans import ban_in, offered_in
from codegraph.prose.conventions import is_convention
from codegraph.prose.markdown import read_markdown
from codegraph.prose.places import paths_in
from codegraph.prose.sentences import is_question, sentences_of, shortened

_LONGEST_SENTENCE = 600
_EXCEPTION = re.compile(r"(?i)(?:except|outside|other than)\b")


class Statement(NamedTuple):
    """Without `forbid` it is advice. Without `paths` it holds everywhere."""

    text: str
    forbid: str | None
    prefer: str | None
    paths: tuple[str, ...]


def stated_rule(text: str) -> Statement | None:
    """The first rule that can be checked, or else the first piece of general advice."""
    sentences = [s[:_LONGEST_SENTENCE] for s in sentences_of(read_markdown(text).paragraphs)]
    claims = [pair for pair in pairwise([*sentences, ""]) if not is_question(pair[0])]
    for sentence, following in claims:
        if ban := ban_in(sentence, following):
            offered = offered_in(following)
            goes_on = (offered and offered.spelling == ban.prefer) or _EXCEPTION.match(following)
            said = f"{sentence} {following}" if goes_on else sentence
            return Statement(shortened(said), ban.forbid, ban.prefer, paths_in(sentence))
    for sentence, _ in claims:
        if is_convention(sentence):
            return Statement(shortened(sentence), None, None, paths_in(sentence))
    return None
