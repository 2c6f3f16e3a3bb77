"""Lists the scalars of a YAML file, each with the keys that lead to it and its line."""

import re
from collections.abc import Iterator
from typing import NamedTuple

import yaml

ITEM = "-"
"""What stands in `Entry.keys` for an item of a list."""

_MAX_DEPTH = 100
_LOADER = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_TEMPLATE_LINE = r"(?m)^[ \t]*\{[{%#].*"
_TEMPLATE_VALUE = r"(?<!\$)\{\{[^{}\n]*+\}\}"


class Entry(NamedTuple):
    """A scalar, and the lines on which its text starts and ends. An alias has the value `*NAME`.

    `anchors` are the names of the anchors on the scalar and on what holds it.
    """

    keys: tuple[str, ...]
    value: str
    line: int
    anchors: tuple[str, ...]
    last_line: int


class InvalidYaml(Exception):
    """Raised for a text that is not YAML. If `is_template`, it may become YAML when rendered."""

    def __init__(self, line: int, *, is_template: bool = False) -> None:
        self.line, self.is_template = line, is_template


class _Open:
    """A mapping or a list that has started. `key` is None while a mapping waits for its next."""

    def __init__(self, keys: tuple[str, ...], anchors: tuple[str, ...], *, is_list: bool) -> None:
        self.keys, self.anchors, self.is_list = keys, anchors, is_list
        self.key: str | None = ITEM if is_list else None


def read_entries(text: str) -> list[Entry]:
    """Return the scalars of all documents. The tags of Helm and Jinja count as plain words."""
    plain = re.sub(_TEMPLATE_VALUE, "_", re.sub(_TEMPLATE_LINE, "", text))
    for attempt in dict.fromkeys((text, plain)):
        try:
            return list(_entries(attempt))
        except yaml.YAMLError as error:
            mark = getattr(error, "problem_mark", None)
            line = min(mark.line + 1, text.rstrip().count("\n") + 1) if mark else 1
    raise InvalidYaml(line, is_template=plain != text)


def _entries(text: str) -> Iterator[Entry]:
    # Events build no objects and expand no alias, so a hostile file costs no more than its size.
    stack = [_Open((), (), is_list=True)]
    for event in yaml.parse(text, _LOADER):
        if isinstance(event, yaml.CollectionEndEvent):
            stack.pop()
        if not isinstance(event, yaml.NodeEvent):
            continue
        holder, is_alias = stack[-1], isinstance(event, yaml.AliasEvent)
        value = f"*{event.anchor}" if is_alias else getattr(event, "value", "")
        line = (event.start_mark.line if event.start_mark else 0) + 1
        key, keys = holder.key, (*holder.keys, holder.key or "") if len(stack) > 1 else ()
        anchors = (*holder.anchors, *([event.anchor] if event.anchor and not is_alias else ()))
        if not holder.is_list:
            holder.key = value if key is None else None
        if isinstance(event, yaml.CollectionStartEvent):
            if len(stack) > _MAX_DEPTH:
                raise InvalidYaml(line)
            stack.append(_Open(keys, anchors, is_list=isinstance(event, yaml.SequenceStartEvent)))
        elif key is not None:
            is_block = getattr(event, "style", None) in ("|", ">")
            end = event.end_mark  # That of a block is at the start of the next line.
            last_line = end.line + bool(end.column) if end else line
            yield Entry(keys, value, line + is_block, anchors, last_line)
