"""Reads the literal values in the settings of Jest, Vite and other tools, without running them."""

import re
from collections.abc import Iterator
from posixpath import join
from typing import Any

from tree_sitter import Node

from codegraph.languages import extension_of, language_name
from codegraph.languages.core import facts
from codegraph.languages.core.collector import named_child, named_children
from codegraph.languages.core.documents import from_jsonc, from_yaml, strings, table
from codegraph.languages.core.paths import join_path
from codegraph.languages.core.protocol import Files
from codegraph.languages.core.source import as_source
from codegraph.languages.core.tokens import descendants, text_of
from codegraph.languages.typescript.grammar import parse

_EXTENSIONS = ("js", "mjs", "cjs", "ts", "mts", "cts", "json")
_PATH_CALL = r"(?i)(?:resolve\w*|join|path\w*|url|\br)$"
_HERE = r"__dirname|import\.meta\.(?:dirname|url)|process\.cwd\(\)|(?i:\w*(?:root|dir)\w*)"
_WRAPPERS = ("parenthesized_expression", "as_expression", "satisfies_expression", "spread_element")
_MAX_DEPTH, _MAX_STEPS = 30, 20_000


class Regex(str):
    """The source of a regular expression that the settings write between slashes."""

    __slots__ = ()


class ToolSettings:
    """The values in one file of settings. One that is computed is None.

    `section` is the key that holds them, in a file that has more, such as `package.json`.
    """

    def __init__(self, files: Files, path: str, section: str = "") -> None:
        self.path, self.folder = path, path.rpartition("/")[0]
        text = files.text(path) or ""
        if not language_name(path):
            content = (from_yaml if path.endswith("ml") else from_jsonc)(text).content
            self._content = table(content, section) if section else content
        elif files.outline(path) is facts.UNREAD:
            self._content = None
        else:
            root = parse(as_source(text.encode(errors="replace")), extension_of(path)).root_node
            self._content = _Literals(root).objects

    def __bool__(self) -> bool:
        return bool(self._content)

    def find(self, *keys: str) -> list[Any]:
        """Return the values at any depth whose last keys are these."""
        entries = _entries(self._content, ())
        return [value for path, value in entries if path[-len(keys) :] == keys]

    def strings(self, *keys: str) -> list[str] | None:
        """Return the strings under some keys, or None if one of them is computed."""
        values = [
            item
            for value in self.find(*keys)
            for item in (value if isinstance(value, list) else [value])
        ]
        return None if None in values else strings(values)

    def literals(self, *keys: str) -> list[str]:
        """Return those strings under some keys that are written out."""
        return [each for value in self.find(*keys) for each in strings(value)]

    @property
    def root(self) -> str:
        """The folder that Jest's `<rootDir>` stands for."""
        return join_path(self.folder, next(iter(self.literals("rootDir")), "."))

    def resolve(self, written: str) -> str:
        """Return the path in the repository of one that the settings have."""
        return join_path(self.root, written.removeprefix("<rootDir>").lstrip("/"))


def config_files(files: Files, *tools: str) -> list[str]:
    """Return files such as `jest.config.js` and `vitest.e2e.config.ts`."""
    endings = [f".config.{extension}" for extension in _EXTENSIONS]
    starts = tuple(f"{tool}{mark}" for tool in tools for mark in ".-")
    return [p for p in files.ending_with(*endings) if p.rpartition("/")[2].startswith(starts)]


def find_json_key(files: Files, path: str, key: str) -> list[str]:
    """Return the key if a JSON file has it at its top level, and else nothing."""
    text = files.text(path) or ""
    return [key] if f'"{key}"' in text and key in table(from_jsonc(text).content) else []


def jest_settings(files: Files) -> list[ToolSettings]:
    """Return all of Jest's settings in a repository."""
    packages = (p for p in files.named("package.json") if files.derive(find_json_key, p, "jest"))
    own = (*config_files(files, "jest"), *files.named("jest.json", "jest-e2e.json"))
    return [
        *(ToolSettings(files, path) for path in own),
        *filter(None, (ToolSettings(files, path, "jest") for path in packages)),
    ]


def _entries(value: Any, above: tuple[str, ...]) -> Iterator[tuple[tuple[str, ...], Any]]:
    if isinstance(value, list):
        for item in value:
            yield from _entries(item, above)
    for key, inner in table(value).items():
        yield (*above, key), inner
        yield from _entries(inner, (*above, key))


class _Literals:
    """The outermost objects of a script, as Python's values."""

    def __init__(self, root: Node) -> None:
        self._steps = 0
        self._constants = {
            text_of(name): value
            for node in descendants(root)
            if node.type == "variable_declarator"
            if (name := node.child_by_field_name("name"))
            if (value := node.child_by_field_name("value"))
        }
        self.objects: list[Any] = []
        waiting = [root]
        for node in waiting:
            if node.type == "object":
                self.objects.append(self._value(node, 0))
            else:
                waiting += node.named_children

    def _value(self, node: Node | None, depth: int) -> Any:
        self._steps += 1  # Constants that repeat one another can make a huge value.
        if node is None or depth > _MAX_DEPTH or self._steps > _MAX_STEPS:
            return None
        kind, text, depth = node.type, text_of(node), depth + 1
        if kind in ("string", "template_string"):
            content = re.sub(rf"^\$\{{(?:{_HERE})\}}", ".", text[1:-1])
            return None if "${" in content else re.sub(r"\\(.)", r"\1", content)
        if kind == "regex":
            return Regex(text[1:].rpartition("/")[0])
        if kind == "array":
            items = (self._value(each, depth) for each in named_children(node))
            return [one for item in items for one in (item if isinstance(item, list) else [item])]
        if kind == "object":
            return self._object(node, depth)
        if kind in _WRAPPERS:
            return self._value(named_child(node), depth)
        if kind in ("call_expression", "new_expression"):
            return self._call(node, depth)
        if kind == "member_expression" and text.endswith((".pathname", ".href")):
            return self._value(named_child(node), depth)
        if text in self._constants and (value := self._value(self._constants[text], depth)):
            return value
        return "." if len(text) < 80 and re.fullmatch(_HERE, text) else None

    def _object(self, node: Node, depth: int) -> dict[str, Any]:
        found: dict[str, Any] = {}
        for child in named_children(node):
            key, value = child.child_by_field_name("key"), child.child_by_field_name("value")
            if key and value:
                name = self._value(key, depth) if key.type == "string" else text_of(key)
                found[name or ""] = self._value(value, depth)
            elif child.type == "shorthand_property_identifier":
                found[text_of(child)] = self._value(child, depth)
            elif child.type == "spread_element":
                found |= table(self._value(child, depth))
        return found

    def _call(self, node: Node, depth: int) -> Any:
        """Return the path that a call builds, or the settings that it only passes through."""
        called = text_of(node.named_children[0])[-40:]
        arguments = named_children(node.child_by_field_name("arguments"))
        values = [self._value(each, depth) for each in arguments]
        if values and re.search(_PATH_CALL, called) and len(strings(values)) == len(values):
            parts = values[:1] if called.endswith("URL") else values
            return join(*(part.lstrip("/") for part in parts))
        return next((each for each in values if isinstance(each, dict)), None)
