"""Hides the values that a script or a file of settings gives to environment variables.

The terminal, the page, search and the agents' tools all quote such files through this module.
"""

import re
from collections.abc import Collection, Iterator

from codegraph.languages.keys.dotenv import HIDDEN, without_value_of

Setter = tuple[str, int]
"""The name of a variable, and a line that sets it."""

_QUOTED = r'''"""[\s\S]*?(?:"""|\Z)|'{3}[\s\S]*?(?:'{3}|\Z)|"(?:[^"\\]++|\\[\s\S])*+"?|'[^']*+'?'''
# What follows a name in JSON, TOML or a shell. A backslash may continue the line.
_ASSIGNED = (
    r"""(?:"\s*+:\s*+(?=")|[ \t]*+[:?]?=[ \t]*+(?:\\\n\s*+)?)"""
    rf"""(?:{_QUOTED}|(?:\\[\s\S]|[^\s"'\\;&|])*+)"""
)
# In a Dockerfile's `ENV NAME a value`, the value is the rest of the instruction.
_REST_OF_INSTRUCTION = r"[ \t](?:\\[\s\S]|[^\\\n])*+"
_LISTED_VALUES = (("env", "-", "value"), ("envVars", "-", "value"))


def lines_without_values(text: str, setters: Collection[Setter], *, is_yaml: bool) -> list[str]:
    """Return the lines of a file, with each value hidden on every line that holds some of it."""
    lines = text.split("\n")
    labelled, further = list(setters), set(_continued_lines(text, setters))
    for label, first, last in _yaml_values(text, setters) if is_yaml else ():
        if first <= len(lines) and re.search(rf"""{label}["']?\s*+[=:]""", lines[first - 1]):
            labelled.append((label, first))
            first += 1
        further.update(range(first, last + 1))
    for label, at in labelled:
        if 0 < at <= len(lines):
            lines[at - 1] = without_value_of(label, lines[at - 1])
    return [
        line.removesuffix(line.lstrip()) + HIDDEN if at in further and line.strip() else line
        for at, line in enumerate(lines, 1)
    ]


def _continued_lines(text: str, setters: Collection[Setter]) -> Iterator[int]:
    """Yield the lines onto which a value runs, within quotes or after a backslash."""
    line, counted, end_of_value = 1, 0, 0
    for name in re.finditer(r"\w++", text):
        start = name.start()
        line, counted = line + text.count("\n", counted, start), start
        if start < end_of_value or (name[0], line) not in setters:
            continue
        value = re.compile(_ASSIGNED).match(text, name.end())
        if not value and text.endswith("ENV ", 0, start):
            value = re.compile(_REST_OF_INSTRUCTION).match(text, name.end())
        if value:
            end_of_value = value.end()
            yield from range(line + 1, line + 1 + value[0].count("\n"))


def _yaml_values(text: str, setters: Collection[Setter]) -> Iterator[tuple[str, int, int]]:
    """Yield the word before each value, with the value's first and last line."""
    from codegraph.languages.keys.yaml_entries import ITEM, InvalidYaml, read_entries

    try:
        entries = read_entries(text)
    except InvalidYaml:
        return
    for each in entries:
        key = each.keys[-1] if each.keys else ""
        label = each.value.partition("=")[0] if key == ITEM and "=" in each.value else key
        if (label, each.line) in setters or each.keys[-3:] in _LISTED_VALUES:
            yield label, each.line, each.last_line
