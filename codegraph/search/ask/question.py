"""Reads what a question is about, and what it wants to know."""

import re
import unicodedata
from collections.abc import Iterator

from codegraph.base import words
from codegraph.base.text import one_line
from codegraph.knowledge.documents.relationship_types import DEPENDENCY_TYPES, types_asked_in
from codegraph.knowledge.documents.visible_documents import Library
from codegraph.memory.names import name_key

_MAX_QUESTION_LENGTH, _MAX_WORDS_IN_NAME, _MAX_NAMESAKES, _MAX_NAMES = 1000, 5, 3, 8
_TOKEN = re.compile(r"[\w$@](?:[\w$+#]|(?:[./-]|::?)(?=\w))*")
_CODE_LIKE = re.compile(r"[_./]|::|[a-z][A-Z]")
_IMPACT = re.compile(
    r"(?i)\b(?:breaks?|broken|affect\w*|impact\w*|safe(?:ly)? to|blast radius"
    r"|if (?:we|i|you) (?:drop|remove|delete|change|rename|replace))\b"
)
_CODE = re.compile(r"(?i)\b(?:code|functions?|class(?:es)?|files?|modules?)\b")
_PLACE = re.compile(r"(?i)\bwhere\b|\b(?:what|which) (?:code|function|method|class|file|module)")
_OF_CODE = re.compile(
    r"(?i)\b(?:works?|implement(?:s|ed)|handle[sd]|defined|done|located|code(?:base)?)\b"
    r"|(?:(?<=what )|(?<=which ))(?:function|method|class|file|module)\w*"
)
_PEOPLE = re.compile(r"(?i)\b(?:who|whom|whose)\b")
# In "Who calls get_bills?", the callers are code.
_CALLERS = re.compile(
    r"(?i:\bwho (?:else |still )?(?:calls|invokes|imports|uses|depends on|is (?:calling|using)))"
    r" (?:`|\w*(?:[_./]\w|::|[a-z][A-Z]|\(\)))"
)
_REASONS = re.compile(r"(?i)\b(?:why|reasons?|rationale|deci[ds]\w+|cho+se\w*)\b")
# With one of these, whatever else a question names is a topic to sum up.
_SUMS_UP = re.compile(
    r"""(?ix) \b(?: (?:overview|summary|big\ picture|main\ (?:themes|ideas|points))\ (?:of|on|in)
      | ^(?:(?:please|can\ you|could\ you)\ )?(?:summari[sz]e|sum\ up) | overview\W*$ )\b"""
)
_BROAD = re.compile(
    r"""(?ix) \b(?: overview | summar\w+ | big\ picture | high.level | themes | overall
      | (?:main|major|key)\ (?:\w+\ )?(?:topics|parts|components|areas|concepts|ideas|subjects)
      | (?:project|repo\w*|codebase|docs|document\w+|system)
        \ (?:about|cover|organi[sz]ed|structured)
      )\b"""
)
_WHOLE = re.compile(
    r"(?i)\b(?:project|repo\w*|codebase|docs|document\w*|system|architecture|give|tell|show"
    r"|provide|describe|everything|whole|main|major|key|across|covered|discussed|short|brief)\b"
)
# These words say what is wanted, and the text that answers seldom has them.
_ASKING = re.compile(
    r"(?i)\b(?:breaks?|affect\w*|impact\w*|deci[ds]\w+|happens?|tell|explain|know|whom|whose"
    r"|(?<=we )(?:drop|remove|delete|change)|(?<=i )(?:drop|remove|delete|change))\b"
)


class Question:
    """A question, with its subject and the kinds of thing that it asks for."""

    def __init__(self, text: str) -> None:
        self.text = one_line(unicodedata.normalize("NFC", text[:_MAX_QUESTION_LENGTH]))
        self.subject = _ASKING.sub(" ", self.text)
        self.asks_impact = bool(_IMPACT.search(self.text))
        self.asks_who = bool(_PEOPLE.search(_CALLERS.sub(" ", self.text)))
        self.asks_why = bool(_REASONS.search(self.text))
        self.types = types_asked_in(self.text)
        self.asks_use = not self.types.isdisjoint(DEPENDENCY_TYPES)
        asks_where = bool(_CODE.search(self.text) or _CALLERS.search(self.text))
        self.is_about_code = self.asks_impact or self.asks_who or self.asks_why or asks_where
        self.asks_place = bool(_PLACE.search(self.text))
        self.code_subject = _OF_CODE.sub(" ", self.subject)
        self.topic = _WHOLE.sub(" ", _BROAD.sub(" ", _SUMS_UP.sub(" ", self.subject)))
        if not _without_stop_words(self.topic):
            self.topic = ""
        self.is_broad = bool((_SUMS_UP if self.topic else _BROAD).search(self.text))

    def proper_names(self) -> list[str]:
        """Return the capitalised names of several words, such as "Shipping Service"."""
        return re.findall(r"(?<=\s)[A-Z]\w+(?: [A-Z]\w+)+", self.text)

    def named_nodes(self, library: Library) -> Iterator[tuple[str, str, bool]]:
        """Yield each node that the question names, its words, and whether the match is certain."""
        tokens, taken = _TOKEN.findall(self.subject), set[int]()
        for size in range(_MAX_WORDS_IN_NAME, 0, -1):
            for start in range(len(tokens) - size + 1):
                run, span = tokens[start : start + size], range(start, start + size)
                is_bare = all(map(_without_stop_words, (run[0], run[-1])))
                if is_bare and taken.isdisjoint(span) and len(taken) < 2 * _MAX_NAMES:
                    for node, is_sure in self._nodes(" ".join(run), library):
                        taken.update(span)
                        yield node, " ".join(run), is_sure

    def _nodes(self, name: str, library: Library) -> list[tuple[str, bool]]:
        if node := library.nodes.get(name_key(name)):
            return [(node, True)]
        found = library.code.find_in_prose(name) if name.count(" ") < 3 else []
        is_sure = bool(_CODE_LIKE.search(name)) or f"`{name}" in self.text or name.istitle()
        # What else could be dropped, in "What breaks if we drop slugify?"
        is_sure |= self.asks_impact and len(_without_stop_words(self.subject)) <= 2
        return [(node, is_sure) for node in found] if len(found) <= _MAX_NAMESAKES else []


def _without_stop_words(text: str) -> list[str]:
    return [word for word in words.content_words(f"{text} 0") if word != "0"]
