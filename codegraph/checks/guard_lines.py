"""Reads the lines of a function as a guard's judge needs them, and tells what a new line does.

A new line may do the work of a guard that goes: it tests the same value, falls back from it, hands
it to a checker, or handles the failure of the code that uses it.
"""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import pairwise, takewhile
from typing import NamedTuple

from codegraph.base.regex import lazy_regex
from codegraph.base.text import indent_of
from codegraph.languages.core.conventions import Conventions
from codegraph.traces.fingerprints import (
    CONDITIONS,
    EXITS,
    TOKENS_PER_FINGERPRINT,
    fingerprint_tokens,
    line_shape,
    line_tokens,
)

_MAX_TO_ALIGN = 90_000  # The lines of one side times those of the other.
_MAX_EXIT_LINES = 8
_TESTS = frozenset("assert case elif elsif if match switch unless when while".split())  # noqa: SIM905
_OTHER_WAYS_OUT = EXITS | {"abort", "die", "elif", "else", "exit", "Exit", "panic"}
_HANDLERS = frozenset(("catch", "except", "rescue", "suppress"))
_GUARDS = frozenset(
    """assert catch defer elif elsif ensure except finally if lock raise rescue synchronized throw
    try unless using with""".split()  # noqa: SIM905
)
# Ways to test a value, or to fall back from it, that need no statement of their own.
_FALLBACKS = frozenset("? | & and or get getattr max min filter".split())  # noqa: SIM905
_RECEIVERS = frozenset(("self", "this", "cls", "$this"))
_CONSTANTS = frozenset(("None", "null", "nil", "undefined", "True", "true", "False", "false"))
_STRING = lazy_regex(r""""(?:\\.|[^"\\])*+"|'(?:\\.|[^'\\])*+'""")
# Ruby needs no brackets for a call that starts a statement.
_CALL = lazy_regex(r"""(?<![\w$.])([\w$.]++)[!?]?\(|^\s*+([\w.]++)[!?]? +[\w@:"']""")
_OPENS_TRANSACTION = lazy_regex(
    r"(?i)\.\$?\w{0,5}(?:transaction|synchronize|_lock)\b.*(?: do\b|\{\s*$)"
)
_LOGS = lazy_regex(
    r"(?i)\s*+(?:(?:self|this)\.)?_?(?:console\.|log(?:ger|ging)?\.|print\w*\(|puts )"
)
_CHECKING_NAME = lazy_regex(
    r"(?i)abort|assert|check|clamp|clean|coerce|ensure|escape|guard|invariant|must|no[nt]_?null"
    r"|normali|precondition|require|safe|saniti|valid|verif"
)


class Line(NamedTuple):
    """A line of code. `names` are its words, without the language's own.

    `code` are its tokens outside strings, and the keyword of the test that it continues.
    """

    number: int
    text: str
    tokens: tuple[str, ...]
    shape: tuple[str, ...]
    names: frozenset[str]
    code: frozenset[str]

    @property
    def is_guarding(self) -> bool:
        """Whether it tests, raises, handles a failure, or holds a resource."""
        return bool(self.code & _GUARDS or _OPENS_TRANSACTION.search(self.text[:200]))

    @property
    def only_leaves(self) -> bool:
        """Whether it is a bare exit, such as `return False`, and too short for a fingerprint."""
        return self.tokens[0] in EXITS and len(self.tokens) < TOKENS_PER_FINGERPRINT

    @property
    def assigned(self) -> set[str]:
        """The tokens before its first `=`, unless that is in a call's arguments."""
        target, equals, _ = self.text.partition("=")
        is_assignment = equals and "=" in self.tokens and "(" not in target
        return set(self.tokens[: self.tokens.index("=")]) if is_assignment else set()

    @property
    def only_names_a_value(self) -> bool:
        """Whether it only defines a variable. `text = escape(text)` does more."""
        names = self.assigned & self.names
        is_plain = bool(names) and self.assigned.isdisjoint((".", "[", "@", ">"))
        return is_plain and all(self.tokens.count(name) == 1 for name in names)

    def is_cut_from(self, other: "Line") -> bool:
        """Return whether it is the other line with some tokens left out."""
        rest = iter(other.tokens)
        return len(self.tokens) < len(other.tokens) and all(each in rest for each in self.tokens)


class LineEdit(NamedTuple):
    """What an edit does to the lines of a symbol.

    `gone` and `kept` are lines of the older side. `added` are among `new`, all of the newer side.
    """

    gone: list[Line]
    kept: list[Line]
    added: list[Line]
    new: list[Line]

    @classmethod
    def between(cls, old: list[Line], new: list[Line]) -> "LineEdit":
        # Lines that stay in place pair up first, then equal ones, then those that differ only in
        # variables.
        left, right = _unaligned(old, new)
        gone, added = _unpaired(left, right, "tokens"), _unpaired(right, left, "tokens")
        names = names_in(new)
        renamed = [line for line in gone if not line.names <= names]
        gone = [line for line in gone if line.names <= names]
        gone = sorted(gone + _unpaired(renamed, added, "shape"))
        numbers = {line.number for line in gone}
        kept = [line for line in old if line.number not in numbers]
        return cls(gone, kept, _unpaired(added, renamed, "shape"), new)


Helpers = Callable[[str], Iterable[list[Line]]]
"""A function that yields the lines of each definition that a call by some name may reach."""


def read_lines(numbered: Iterable[tuple[int, str]], conventions: Conventions) -> Iterator[Line]:
    """Yield the lines that have code."""
    common = conventions.keywords | _RECEIVERS | _CONSTANTS
    depth, opened_by = 0, frozenset[str]()
    for number, text in numbered:
        if tokens := line_tokens(text, conventions):
            bare = _STRING.sub('""', text[:1000])
            code = frozenset(line_tokens(bare, conventions)) | opened_by
            depth = depth * bool(opened_by) + bare.count("(") - bare.count(")")
            opened_by = code & _TESTS if depth > 0 and tokens[-1] != "{" else frozenset()
            names = frozenset(t for t in tokens if t.lstrip("$").isidentifier()) - common
            yield Line(number, text, tokens, line_shape(text, conventions), names, code)


def fingerprints_of_tests(lines: Iterable[str], conventions: Conventions) -> list[set[int]]:
    """Return the fingerprints of each line that has an `if` or an `unless`."""
    every = (line_tokens(line, conventions) for line in lines)
    tests = (tokens for tokens in every if not CONDITIONS.isdisjoint(tokens))
    return [found for tokens in tests if (found := set(fingerprint_tokens(tokens)))]


def early_exits(lines: list[Line], among: list[Line]) -> Iterator[list[Line]]:
    """Yield the lines of each short `if` that leaves early, if all of it is `among` these."""
    for at, line in enumerate(lines):
        if line in among and line.code & CONDITIONS and line.tokens[0] != "else":
            depth = indent_of(line.text)
            inside = [indent_of(each.text) > depth for each in lines[at + 1 : at + _MAX_EXIT_LINES]]
            block = lines[at : at + 1 + [*inside, False].index(False)]
            if not all(inside) and block[-1].code & EXITS and set(block) <= set(among):
                yield block


def inverted_exits(edit: LineEdit) -> list[Line]:
    """Return the negated tests that lose their early exit, and return without the negation.

    That is how `if not x: return` becomes an `if x:` around the rest.
    """
    added = {line.tokens for line in edit.added}
    tests = (block[0] for block in early_exits(sorted((*edit.gone, *edit.kept)), edit.gone))
    return [
        test
        for test in tests
        if tuple(token for token in test.tokens if token not in ("not", "!")) in added
    ]


def subjects_of(guard: list[Line], edit: LineEdit) -> frozenset[str]:
    """Return the names that a guard tests, of those that the rest of its symbol has too."""
    tests = [line for line in guard if line.is_guarding]
    return names_in(tests or guard) & names_in(
        line for line in (*edit.kept, *edit.gone) if line not in guard
    )


def is_rewritten(guard: list[Line], edit: LineEdit, helpers: Helpers) -> bool:
    """Return whether a line that is new in the symbol may do the guard's work."""
    subjects, others = subjects_of(guard, edit), [line for line in edit.gone if line not in guard]
    if any(_handles(line, subjects, edit, others) for line in edit.added):
        return True
    # A line that names only other things of the symbol cannot be about the guard's subject.
    unrelated = names_in((*edit.kept, *others)) - names_in(guard)
    added = [
        line for line in edit.added if not (subjects and line.names and line.names <= unrelated)
    ]
    if not all(_LOGS.match(line.text) for line in guard):
        added = [line for line in added if not _LOGS.match(line.text)]
    if repeats(guard, added, apart_from=subjects):
        return True
    if all(line.only_leaves for line in guard):
        # Where the test before it goes too, a new test may lead past the code instead.
        loses_test = any(line.code & CONDITIONS for line in others)
        signs = _OTHER_WAYS_OUT | CONDITIONS if loses_test else _OTHER_WAYS_OUT
        return any(line.code & signs for line in added)
    if not subjects and all(any(line.is_guarding for line in each) for each in (guard, added)):
        return True
    results = frozenset(name for line in guard for name in line.assigned & line.names)
    for line in added:
        is_about_it = not subjects.isdisjoint(line.names)
        if is_about_it and _tests_or_replaces(line, subjects | results, edit, others):
            return True
        for callee in (found[1] or found[2] for found in _CALL.finditer(line.text[:1000])):
            if is_about_it and _CHECKING_NAME.search(callee):
                return True
            for helper in helpers(callee.rpartition(".")[2]):
                has_test = any(each.is_guarding or each.code & _FALLBACKS for each in helper)
                takes_over = not (subjects or names_in(guard)).isdisjoint(line.names)
                if repeats(guard, helper) or (takes_over and has_test):
                    return True
    return False


def _tests_or_replaces(
    line: Line, variables: frozenset[str], edit: LineEdit, others: list[Line]
) -> bool:
    """Return whether a new line on the guard's subject tests it, or sets one of its `variables`."""
    # `cart.total = 0` gives `total` a value, and not `cart`.
    left = pairwise(takewhile("=".__ne__, line.tokens))
    targets = line.assigned - {name for name, following in left if following == "."}
    if line.code & (_TESTS | {"using", "with"}) or targets & variables:
        return True
    # A fallback counts where its value reaches the old code, or it leaves the function.
    has_effect = others or line.code & EXITS or line.assigned & names_in(edit.kept)
    return bool(line.code & _FALLBACKS and has_effect)


def _handles(line: Line, subjects: frozenset[str], edit: LineEdit, others: list[Line]) -> bool:
    """Return whether a new line handles the failures of code that the guard protected."""
    if _HANDLERS.isdisjoint(line.code):
        return False
    protected, rewritten = set(subjects), names_in(others) - subjects
    covered = _covered_by(line, edit.new)
    for each in edit.new:
        uses_it = not subjects or not protected.isdisjoint(each.names)
        is_old = each not in edit.added or not rewritten.isdisjoint(each.names)
        if uses_it and is_old and each in covered:
            return True
        if uses_it:
            protected |= each.assigned & each.names
    return False


def _covered_by(handler: Line, lines: list[Line]) -> list[Line]:
    """Return the lines whose failures a handler catches."""
    at, depth = lines.index(handler), indent_of(handler.text)

    def is_inside(line: Line) -> bool:
        return indent_of(line.text) > depth or not _HANDLERS.isdisjoint(line.code)

    if "suppress" in handler.code:
        return [*takewhile(is_inside, lines[at + 1 :])]
    if handler.tokens[0] == ".":  # It ends a chain of calls, which starts further left.
        chain = [*takewhile(lambda line: indent_of(line.text) >= depth, lines[at::-1])]
        return lines[max(0, at - len(chain)) : at + 1]
    return [handler, *takewhile(is_inside, reversed(lines[:at]))]


def repeats(guard: list[Line], lines: list[Line], apart_from: frozenset[str] = frozenset()) -> bool:
    """Return whether some lines have half of the guard's names, or the shapes of all its lines."""
    names = names_in(guard) - apart_from
    has_names = bool(names) and 2 * len(names & names_in(lines)) >= len(names)
    return has_names or {line.shape for line in guard} <= {line.shape for line in lines}


def names_in(lines: Iterable[Line]) -> frozenset[str]:
    return frozenset(name for line in lines for name in line.names)


def _unaligned(old: list[Line], new: list[Line]) -> tuple[list[Line], list[Line]]:
    """Return the lines of each side that a diff would mark. Of equal lines, it knows which goes."""
    start = _count_equal(old, new)
    end = _count_equal(old[start:][::-1], new[start:][::-1])
    if len(old) * len(new) >= _MAX_TO_ALIGN:
        old, new = old[start : len(old) - end], new[start : len(new) - end]
    if len(old) * len(new) >= _MAX_TO_ALIGN:
        return old, new
    from difflib import SequenceMatcher

    matcher = SequenceMatcher(None, [a.tokens for a in old], [b.tokens for b in new], False)
    edits = [op for op in matcher.get_opcodes() if op[0] != "equal"]
    return (
        [line for _, start, end, _, _ in edits for line in old[start:end]],
        [line for _, _, _, start, end in edits for line in new[start:end]],
    )


def _count_equal(old: list[Line], new: list[Line]) -> int:
    """Count the lines that both sides start with."""
    return sum(takewhile(bool, (a.tokens == b.tokens for a, b in zip(old, new, strict=False))))


def _unpaired(lines: Sequence[Line], others: Sequence[Line], field: str) -> list[Line]:
    """Return the lines for which the other side has none that is equal in this field."""
    spare, found = Counter(getattr(line, field) for line in others), []
    for line in lines:
        spare[getattr(line, field)] -= 1
        if spare[getattr(line, field)] < 0:
            found.append(line)
    return found
