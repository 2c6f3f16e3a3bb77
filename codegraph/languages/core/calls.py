"""Checks a call's arguments against a list of parameters, and the number of its results."""

from collections.abc import Iterable, Sequence

from codegraph.base.text import format_count
from codegraph.languages.core.facts import (
    EITHER,
    KEYWORD,
    KEYWORDS,
    POSITIONAL,
    REST,
    RESULT_COUNT,
    Arguments,
    Definition,
    Parameter,
)

_LACKS = "lacks the required"


def argument_mismatch(overloads: Iterable[Sequence[Parameter]], arguments: Arguments) -> str | None:
    """Describe what is wrong with a call, or return None if it fits one of the overloads."""
    problems = [_mismatch(parameters, *arguments) for parameters in overloads]
    if not problems or None in problems:
        return None
    return problems[0] if len(set(problems)) == 1 else f"fits no overload: it {problems[0]}"


def result_mismatch(called: Definition, flags: int) -> str | None:
    """Describe how a call with these flags takes more or fewer results than there are."""
    taken, given = flags // RESULT_COUNT % 16, count_results(called)
    if not taken or taken == given or called.kind not in ("function", "method"):
        return None
    return f"expects {format_count(taken, 'result')}, but it returns {given or 'none'}"


def count_results(function: Definition) -> int:
    """Count a function's results, in a language that stores them as the fields `#0`, `#1` etc."""
    return sum(name[0] == "#" and name[1:].isdigit() for name in function.fields)


def _mismatch(
    parameters: Sequence[Parameter], positional_count: int, keywords: tuple[str, ...]
) -> str | None:
    modes = {mode for _, mode, _, _ in parameters}
    by_position = [
        (name, required) for name, mode, required, _ in parameters if mode in (POSITIONAL, EITHER)
    ]
    by_name = {name for name, mode, _, _ in parameters if mode in (EITHER, KEYWORD)}
    if positional_count > len(by_position) and REST not in modes:
        passed = format_count(
            positional_count, "positional argument" if KEYWORD in modes else "argument"
        )
        return f"passes {passed}, but it takes {len(by_position) or 'none'}"
    filled = {name for name, _ in by_position[:positional_count]}
    for keyword in keywords:
        if keyword in by_name and keyword in filled:
            return f"passes `{keyword}` twice"
        if keyword not in by_name and KEYWORDS not in modes:
            return f"passes `{keyword}`, which it does not take by name"
    # Counted by position, since several parameters may be called `_`.
    keyword_only = [(name, required) for name, mode, required, _ in parameters if mode == KEYWORD]
    unfilled = by_position[positional_count:] + keyword_only
    passed_by_name = by_name.intersection(keywords)
    missing = [name for name, required in unfilled if required and name not in passed_by_name]
    return _describe_missing(missing) if missing else None


def _describe_missing(names: Sequence[str]) -> str:
    noun = "arguments" if len(names) > 1 else "argument"
    return f"{_LACKS} {noun} {', '.join(f'`{name}`' for name in names)}"


def with_new_parameters(mismatch: str, before: Definition, now: Definition) -> str:
    """Reword what a call lacks, if it was written for `before` and parameters were only added.

    By position it lacks the last parameter, even where the new one was put first.
    """
    if not mismatch.startswith(_LACKS) or not len(before.signatures) == len(now.signatures) == 1:
        return mismatch
    old, new = ([each[:3] for each in side.signatures[0][0]] for side in (before, now))
    if [each for each in new if each in old] != old:
        return mismatch
    added = [name for name, mode, required in new if required and (name, mode, required) not in old]
    return _describe_missing(added) if added else mismatch
