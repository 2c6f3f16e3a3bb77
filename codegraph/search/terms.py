"""The words of a question, and where a text has any form of them."""

import re
from collections import Counter
from collections.abc import Iterator
from functools import lru_cache

from codegraph import words
from codegraph.search.keywords import stems_of

_MOST_TERMS = 24
_WORD = re.compile(r"[^\W_]+")


@lru_cache(20_000)
def _stem(word: str) -> str:
    return "".join(stems_of([word])) if word.isascii() else word


class Terms:
    """A name such as `parseDate` stays whole, as documents spell it so too."""

    def __init__(self, text: str) -> None:
        telling = words.telling(" ".join(_WORD.findall(text.casefold())))
        self.stems = list(dict.fromkeys(filter(None, map(_stem, telling[:_MOST_TERMS]))))
        # The stem of "query" is "queri", and that of "filing" is "file".
        self._starts = {s: s[:-1] if len(s) > 2 and s[-1] in "iel" else s for s in self.stems}
        self._patterns = {
            stem: re.compile(re.escape(start) + r"[^\W_]*" * stem.isascii())
            for stem, start in self._starts.items()
        }

    def places(self, stem: str, folded: str) -> Iterator[int]:
        """Where the word stands in a text that is in lower case."""
        for found in self._patterns[stem].finditer(folded):
            at = found.start()
            is_word = not (at and folded[at - 1].isalnum()) and len(found[0]) < len(stem) + 9
            if not stem.isascii() or (is_word and _stem(found[0]) == stem):
                yield at

    def count(self, text: str) -> Counter[str]:
        folded = text.casefold()
        likely = (stem for stem, start in self._starts.items() if start in folded)
        return Counter(stem for stem in likely for _ in self.places(stem, folded))
