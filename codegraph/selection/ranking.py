"""Ranks the test files that a walk has reached, the likeliest to fail first."""

import math
import re
from collections import Counter
from collections.abc import Callable, Collection, Sequence
from posixpath import splitext

from codegraph.graph.schema import paths_of, split_id
from codegraph.graph.walk import Reached, Seed
from codegraph.model.changes import SelectedTest

_WORD = r"[A-Z]?[a-z\d]+|[A-Z]+(?![a-z])"
_EMPTY_WORDS = frozenset(("init", "index", "lib", "spec", "src", "test"))
_NAMED_AFTER_BONUS = 2.5
_MAX_NAMED_SEEDS = 50


def rank_tests(
    is_test: Callable[[str], bool],
    seeds: Sequence[Seed],
    reached: Collection[Reached],
    paths: Sequence[str] = (),
) -> list[SelectedTest]:
    """Return the tests that changed, then those that are reached, the nearest first.

    `paths` are those of `reached`, if the caller has them already.
    """
    seed_paths = {split_id(seed.node)[0] for seed in seeds}
    best: dict[str, Reached] = {}
    scores: dict[str, list[float]] = {}
    paths = paths or paths_of([each.node for each in reached])
    tests = set(filter(is_test, set(paths) - seed_paths))
    for each, path in zip(reached, paths, strict=True):
        if path in scores:
            scores[path].append(each.score)
        elif path in tests:
            best[path], scores[path] = each, [each.score]
    likeness = _likeness_of_names(list(best), seeds)
    # Each test is one more chance that the code runs, so many far ones outweigh one near one.
    ranked = sorted(best, key=lambda path: (-math.hypot(*scores[path]) * likeness[path], path))
    return [
        *(SelectedTest(path=path, chain=()) for path in sorted(filter(is_test, seed_paths))),
        *(SelectedTest(path=path, chain=best[path].chain()) for path in ranked),
    ]


def _likeness_of_names(tests: list[str], seeds: Sequence[Seed]) -> dict[str, float]:
    """Return a factor for each test, by the words that its path shares with what changed.

    Plugins of one interface have the same chains, and only their folders or names tell them apart.
    So a word counts for more, the fewer of the tests have it.
    """
    ids = [split_id(seed.node) for seed in seeds[:_MAX_NAMED_SEEDS]]
    changed = {word for path, name in ids for word in _words(f"{splitext(path)[0]} {name}")}
    subjects = {_subject(path) for path, _ in ids}
    shared = {path: _words(splitext(path)[0]) & changed for path in tests}
    counts = Counter(word for words in shared.values() for word in words)
    return {
        path: max((math.sqrt(len(tests) / counts[word]) for word in words), default=1)
        * (_NAMED_AFTER_BONUS if _subject(path) in subjects else 1)
        for path, words in shared.items()
    }


def _words(text: str) -> frozenset[str]:
    words = frozenset(word.lower().removesuffix("s") for word in re.findall(_WORD, text))
    return words - _EMPTY_WORDS


def _subject(path: str) -> frozenset[str]:
    """Return the words of a file's name, without its extension and words such as `test`."""
    return _words(splitext(path.rpartition("/")[2])[0]) or frozenset([path])
