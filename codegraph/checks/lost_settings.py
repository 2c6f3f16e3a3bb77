"""Tells whether a change drops lines that a fix put into a template, a script or configuration.

Such a file has no functions to reason about. So the lines are lost only if those around them stay,
and no new line in any edited file speaks of the same things.
"""

from collections import Counter
from collections.abc import Iterable, Sequence

from codegraph.base.regex import lazy_regex
from codegraph.languages.core.conventions import Conventions
from codegraph.traces.fingerprints import line_tokens
from codegraph.traces.matching import PieceMatch

_NEIGHBOURS = 2
# Lines about quite different things share these words of package managers, SQL and HTML.
_COMMON = frozenset(
    """add apk apt cache exists get hidden href id if input install is name no npm null pip script
    src type update value y yarn""".split()  # noqa: SIM905
)
_SETTING = lazy_regex(r"""(\s*+(?:(?:ENV|ARG|export) )?["']?[\w.-]++)["']?(?: ?[:=]| \S++;)""")


def drops_lines(
    old: Sequence[str], new: Sequence[str], match: PieceMatch, conventions: Conventions
) -> bool:
    """Return whether the matched lines of `old` are gone from `new`, while their place stays.

    A setting that gets another value is not gone.
    """
    before = [line_tokens(line, conventions) for line in old]
    gone = Counter(before) - Counter(line_tokens(line, conventions) for line in new)
    own = [before[number - 1] for number in match.lines]
    above = [*filter(None, before[: min(match.lines) - 1])][-_NEIGHBOURS:]
    below = [*filter(None, before[max(match.lines) :])][:_NEIGHBOURS]
    is_gone = all(line and line in gone for line in own)
    if not is_gone or any(line in gone for line in (*above, *below)):
        return False
    keys = _keys(old[number - 1] for number in match.lines)
    return not keys or bool(keys & (_keys(old) - _keys(new)))


def is_replaced(lines: Iterable[str], added: set[str], conventions: Conventions) -> bool:
    """Return whether the `added` tokens, in lower case, have half of the names in these lines."""
    tokens = (token.lower() for line in lines for token in line_tokens(line, conventions))
    names = {token for token in tokens if token.isidentifier()} - conventions.keywords
    names = names - _COMMON or names
    return 2 * len(names & added) >= len(names)


def _keys(lines: Iterable[str]) -> Counter[str]:
    """Count the settings by their names, with the indentation that tells their level."""
    return Counter(found[1] for line in lines if (found := _SETTING.match(line)))
