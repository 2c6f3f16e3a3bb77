"""Picks a commit's justification from its own words. A reason is never invented."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache

from codegraph.base import words
from codegraph.base.text import shorten
from codegraph.traces.mining.evidence import ChangelogLine, word_count
from codegraph.traces.mining.messages import Message, split_conventional

_MAX_LENGTH = 420
_SENTENCE_END = re.compile(r"(?<!e\.g\.)(?<!i\.e\.)(?<=[.!?])\s+(?=[A-Z`\"'(])")
_EXPLAINS = re.compile(
    r"(?i)\b(?:because|since|so that|so we|otherwise|avoid|prevent|must|cannot|can't|doesn't"
    r"|does not|don't|do not|not support|need|require|work-?around|bug|crash|fail|would|only|due)"
)
_CHATTER = re.compile(
    r"(?i)(?:chore|ci|docs|style|tests?)(?:\([^)]*\))?: "
    r"|test plan|suggested by|reported by|.{0,100}:$"
    r"|(?:also )?(?:add|updat|fix)\w* (?:an? |the )?(?:unit )?(?:tests?|docs|changelog)\b"
)
_BLOCKS = re.compile(
    r"(?i)\b(?:cannot|can't|can not|(?:does|do) ?n[o']t (?:support|allow|accept|implement)"
    r"|(?:is|are|be) (?:not (?:supported|available|allowed)|unsupported|unavailable))\b"
)
_PERMITS = re.compile(
    r"(?i)\b(?:approved by|(?:needs?|requires?) (?:the )?(?:approval|sign-off|consent))\b"
)


@lru_cache(maxsize=1000)
def _word_stems(text: str) -> frozenset[str]:
    """Return the stems of the words that are long enough to matter."""
    lower = text.lower()
    every = re.findall(r"[a-z0-9]+", lower) if lower.isascii() else words.split(lower)
    long = [word for word in every if len(word) >= (3 if word.isascii() else 2)]
    return frozenset(words.stems(long))


def adds_information(intent: str, text: str) -> bool:
    """Return whether the text has at least two significant words that the intent lacks."""
    return len(_word_stems(text) - _word_stems(intent)) >= 2


def gives_a_reason(comment: str) -> bool:
    """Return whether a comment says why, and does not only describe."""
    return _EXPLAINS.search(comment) is not None


def shared_words(intent: str, text: str) -> int:
    """Count the significant words that a text has in common with the intent."""
    return sum(len(word) > 3 for word in {*words.split(text)} & {*words.split(intent)})


def fixing_steps(message: Message) -> list[str]:
    """Return the subjects listed in a squashed commit that say what it fixed."""
    steps = map(split_conventional, message.steps)
    return [
        text for kind, _, text in steps if kind in ("fix", "security") and len(text.split()) > 3
    ]


def pick_reason(
    intent: str,
    message: Message,
    changelog: Sequence[ChangelogLine],
    comments: Sequence[str],
    tests: Sequence[str],
) -> tuple[str | None, str | None]:
    """Return the best justification and its source, or two Nones if there is none."""
    explaining = [comment for comment in comments if gives_a_reason(comment)]
    fixed_commits = [f"Fixes {each}" for each in message.trailers.get("fixes", ()) if '("' in each]
    # "GET /posts/1" and "works" are names too, but say nothing.
    sentences = [
        s for s in map(test_in_words, tests) if len(re.findall(r"\b[A-Za-z]+(?: |$)", s)) > 3
    ]
    prose = [each for each in message.paragraphs if word_count(each) >= 3]
    candidates = (
        ("message", [each for each in prose if not _CHATTER.match(each)][:3]),
        ("changelog", [line.text for line in changelog[:2]]),
        ("comment", explaining[:1]),
        ("test", sorted(sentences, key=lambda name: -len(_word_stems(name)))[:1]),
        ("comment", comments[:1]),
        ("message", fixed_commits),
    )
    for source, texts in candidates:
        if new := [text for text in texts if adds_information(intent, text)]:
            return join_sentences(new), source
    return None, None


def rank_of(reason: tuple[str | None, str | None]) -> int:
    """Return the place of a justification and its source in `pick_reason`'s order."""
    text, source = reason
    only_describes = source == "comment" and not gives_a_reason(text or "")
    order = ("message", "changelog", "comment", "test", "description", None)
    return order.index("description" if only_describes else source)


def test_in_words(name: str) -> str:
    """Turn a test's name into words: `test_empty_cart` becomes "empty cart"."""
    return name.removeprefix("test").replace("_", " ").strip() if name.isidentifier() else name


def join_sentences(texts: Sequence[str]) -> str:
    """Join the texts, and cut them at the end of a sentence to fit the length limit."""
    ended = [text if text[-1] in ".!?:\u3002" else f"{text}." for text in texts[:-1]]
    first, *rest = _SENTENCE_END.split(" ".join((*ended, texts[-1]))[: 4 * _MAX_LENGTH])
    for sentence in rest:
        if len(first) + len(sentence) >= _MAX_LENGTH:
            break
        first = f"{first} {sentence}"
    return shorten(first, _MAX_LENGTH)


def stated_constraints(justification: str | None) -> Iterator[tuple[str, str]]:
    """Yield the type and text of each sentence that states an obstacle or an approval."""
    for sentence in _SENTENCE_END.split(justification or ""):
        if _PERMITS.search(sentence):
            yield "permission", sentence
        elif _BLOCKS.search(sentence):
            yield "blocker", sentence
