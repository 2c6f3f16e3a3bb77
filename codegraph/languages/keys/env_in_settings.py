"""Finds the environment variables that configuration and scripts set or use."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegraph.languages.core.facts import CONSUMES, PROVIDES, Key
from codegraph.languages.formats import DOTENV
from codegraph.languages.keys import dotenv
from codegraph.languages.keys.env import NEEDED, PASSED_ON, reads, sets
from codegraph.languages.keys.source import KeySource

if TYPE_CHECKING:
    from codegraph.languages.keys.yaml_entries import Entry

_NAME = r"[A-Z][A-Z\d_]*+(?!\w)"
# `$A`, `${A:-b}`, and the spellings of Make, uWSGI, supervisord, GitHub Actions and Caddy.
_USE = rf"(?:\$[{{(]?|%\(ENV_|\benv\.|if-(?:not-)?env ?= ?)({_NAME})(:?[-+=]|:(?!\?))?"
_WORD = r"""(?:"[^"\n]*+"|'[^'\n]*+'|\$\([^()\n]*+\)|[^\s;&|"'`()])*+"""
_ASSIGNMENTS = rf"(?:\w++={_WORD}(?:[ \t]|\\\n)*+)++"
_STATEMENT = (
    r"""(?m)(?:^[ \t]*+@?|[;&|(] ?|: "?|\b(?:then|do|else|sudo|RUN|CMD) )"""
    r"(?P<keyword>(?:export|env|cross-env|local|readonly|declare(?: -\w++)?) ++)?"
    rf"(?P<assignments>{_ASSIGNMENTS})(?P<command>[\w./$])?"
)
_EXPORTING = ("export", "env", "cross-env", "declare -x")
_OTHER_LOCAL = rf"\b(?:for|read(?: -\w++)*+) ({_NAME})"
_OTHER_SETTER = (
    rf"""(?m)(?:\s(?:-e|--env|--build-arg)[ =]["']?|^[ \t]*+export |^Environment="?"""
    rf"""|echo ["']?(?=.{{0,300}}GITHUB_ENV))({_NAME})(?:(?= ?[:?]?=)|(?P<bare>)(?=\s|$))"""
)
_MAKE_VARIABLE = rf"(?m)^(?:export )?({_NAME})[ \t]*+([:+!?]?)="
_DOCKER_INSTRUCTION = r"(?mi)^[ \t]*+(ENV|ARG)[ \t]++((?:[^\\\n]++|\\[ \t]*+\n\s*+|\\.)*+)"
_TABLE = {
    "toml": r"(?m)^\[(?:[\w.-]+\.)?(?:env|environment|vars)\]((?:\n(?!\[).*)*+)",
    "json": r'"(?:env|containerEnv|remoteEnv|environmentVariables)": ?\{((?:[^{}]|\{\w*+\})*+)',
}
# These images run the project's own code.
_RUNTIMES = ("python", "node", "golang", "ruby", "php", "rust", "openjdk", "alpine", "ubuntu")
_YAML_HOLDERS = ("environment", "env", "variables", "env_variables")


def find_in_settings(file: KeySource) -> Iterator[Key]:
    if file.format == DOTENV:
        keys = list(_dotenv(file))
    else:
        keys = [*_yaml(file), *_dockerfile(file), *_tables(file), *_commands(file)]
    # What is read and set on one line is only handed on, unless the line gives it a default.
    read = {(k.name, k.line): k.detail for k in keys if k.role == CONSUMES}
    both = {(k.name, k.line) for k in keys if k.role == PROVIDES}.intersection(read)
    for key in keys:
        is_passed = (key.name, key.line) in both and (
            key.role == CONSUMES or read[key.name, key.line]
        )
        yield key._replace(detail=key.detail | PASSED_ON) if is_passed else key


def _dotenv(file: KeySource) -> Iterator[Key]:
    for name, value, line in dotenv.assignments(file.text):
        yield sets(name, line)
        # Only with braces, since a password may have a `$` before any letters.
        uses = () if value.startswith("'") else re.findall(rf"\$\{{({_NAME})([:}}-])", value)
        yield from (reads(used, line, NEEDED if end == "}" else 0) for used, end in uses)


def _yaml(file: KeySource) -> Iterator[Key]:
    """Yield what Compose, CI workflows and Kubernetes set."""
    entries = file.entries
    merged = {
        each.value[1:]
        for each in entries
        if each.value.startswith("*") and not {*each.keys[-3:]}.isdisjoint(_YAML_HOLDERS)
    }
    official = _services_with_official_images(entries)
    for keys, value, line, anchors, _ in entries:
        if keys[-3:] in (("env", "-", "name"), ("envVars", "-", "key")):
            name, has_value = value, True
        elif len(keys) > 1 and (
            keys[-2] in _YAML_HOLDERS
            or keys[-3:-1] == ("build", "args")
            or keys[:-1] in (("data",), ("stringData",))
            or not merged.isdisjoint(anchors)
        ):
            is_item = keys[-1] == "-"
            name = value.partition("=")[0] if is_item else keys[-1]
            has_value = "=" in value if is_item else bool(value) or keys[-2] != "environment"
        else:
            continue
        if re.fullmatch(r"[A-Z]\w*", name):
            yield sets(name, line, 0 if has_value else PASSED_ON)
            if keys[:2] in official:
                # The image reads it. The line of the service keeps that from looking passed on.
                yield reads(name, official[keys[:2]])


def _services_with_official_images(entries: "list[Entry]") -> dict[tuple[str, ...], int]:
    """Return the Compose services that run an image such as `postgres:17`, with its line."""
    built = {each.keys[:2] for each in entries if each.keys[2:3] == ("build",)}
    return {
        keys[:2]: line
        for keys, value, line, *_ in entries
        if keys[:1] + keys[2:] == ("services", "image") and keys[:2] not in built
        if re.fullmatch(r"[a-z-]+:\d[\w.-]*", value) and value.partition(":")[0] not in _RUNTIMES
    }


def _dockerfile(file: KeySource) -> Iterator[Key]:
    found = re.finditer(_DOCKER_INSTRUCTION, file.code) if file.format == "dockerfile" else ()
    for instruction in found:
        words = list(re.compile(rf"(\w++)(=?){_WORD}").finditer(file.code, *instruction.span(2)))
        is_argument = instruction[1].upper() == "ARG"
        # The older form, `ENV NAME a value`, sets one variable.
        for word in words if is_argument or (words and words[0][2]) else words[:1]:
            is_passed = is_argument and not word[2]
            yield sets(word[1], file.line_at(word.start()), PASSED_ON if is_passed else 0)


def _tables(file: KeySource) -> Iterator[Key]:
    """Yield what a table such as `[env]` sets, in TOML or JSON."""
    for table in re.finditer(_TABLE[file.format], file.code) if file.format in _TABLE else ():
        names = re.compile(rf'(?m)(?:^[ \t]*+|")({_NAME})(?:" ?:| ?=)')
        for found in names.finditer(file.code, *table.span(1)):
            yield sets(found[1], file.line_at(found.start(1)))


def _commands(file: KeySource) -> Iterator[Key]:
    """Yield what shell commands export, and the variables that they use without assigning them."""
    code = file.code
    assigned: dict[str, int] = {}  # The offset from which each name has a value of the file's own.

    def assign(name: str, offset: int) -> None:
        assigned[name] = min(offset, assigned.get(name, offset))

    for statement in re.finditer(_STATEMENT, code) if "=" in code else ():
        is_exported = (statement["keyword"] or "").strip() in _EXPORTING or statement["command"]
        for found in re.compile(rf"(\w++)={_WORD}").finditer(code, *statement.span("assignments")):
            if not is_exported:
                # A function may use it further up. But `A=${A:-1}` takes it from outside.
                is_own = file.format == "shell" and found[0].count(found[1]) == 1
                assign(found[1], 0 if is_own else found.end())
            elif found[1].isupper():
                yield sets(found[1], file.line_at(found.start()))
    for found in re.finditer(_OTHER_LOCAL, code):
        assign(found[1], found.end())
    for found in re.finditer(_MAKE_VARIABLE, code) if file.format == "make" else ():
        assign(found[1], 0)
        if found[2] == "?":
            yield reads(found[1], file.line_at(found.start()))
    for found in re.finditer(_OTHER_SETTER, code):
        is_passed = found["bare"] is not None and found[1] not in assigned
        yield sets(found[1], file.line_at(found.start(1)), PASSED_ON if is_passed else 0)
    tested = set(re.findall(rf"""-[nzv] ["']?\$?\{{?({_NAME})""", code))
    for found in re.finditer(_USE, code):
        if found.start() < assigned.get(found[1], len(code)):
            is_optional = found[2] or found[1] in tested or found[0].startswith("if-")
            yield reads(found[1], file.line_at(found.start()), 0 if is_optional else NEEDED)
