"""The versions that one manifest asks for. A broken one gives what its lines still show."""

import json
import re
import tomllib
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import Any, NamedTuple
from xml.parsers import expat

Pairs = Iterable[tuple[str, str]]

_REQUIREMENT = re.compile(r"\s*([A-Za-z0-9][\w.-]*)\s*((?:[\[(<>=~!;@].*)?)")
_TABLE = re.compile(r"(?:ependencies|^packages|^dev-packages|^require(?:-dev)?|^overrides)$")
_LISTS = ("dependencies", "optional-dependencies", "dependency-groups", "dev-dependencies")


class Versions(NamedTuple):
    """`wanted` has all that is asked of each package. `problem` says why it may not be all."""

    wanted: dict[str, set[str]]
    problem: str | None


@lru_cache(maxsize=16)
def versions(path: str, text: str, ecosystem: str) -> Versions:
    name, problem = path.rpartition("/")[2], None
    try:
        pairs = list(_reader(name, ecosystem)(text))
    except (ValueError, RecursionError, expat.ExpatError) as error:
        pairs, problem = list(_salvaged(text)), str(error)
    wanted: dict[str, set[str]] = {}
    for package, version in pairs:
        key = re.sub(r"[-_.]+", "-", package).lower() if ecosystem == "pypi" else package
        wanted.setdefault(key, set()).add("".join(version.split()))
    return Versions(wanted, problem)


def _reader(name: str, ecosystem: str) -> Callable[[str], Pairs]:
    if name.endswith(".json"):
        return _compiler_settings if name.startswith(("tsconfig", "jsconfig")) else _json
    if name.startswith("Gemfile"):
        return _gems
    if name.endswith((".toml", ".lock", "Pipfile")):
        return _catalogue if ecosystem == "maven" else _toml
    if name.endswith((".xml", ".csproj", ".props")):
        return _xml
    if ecosystem == "pypi":
        return _quoted_requirements if name == "setup.py" else _requirements
    return _go if ecosystem == "go" else _gradle


def _table(value: Any) -> dict[str, Any]:
    return value if isinstance(value, dict) else {}


def _json(text: str) -> Pairs:
    document = _table(json.loads(text))
    if "lockfileVersion" not in document:
        return _declared(document)
    locked = _table(document.get("packages")).items()
    folder = "node_modules/"
    return (
        (key.removeprefix(folder), str(_table(value).get("version")))
        for key, value in locked
        if key.startswith(folder)
    )


def _compiler_settings(text: str) -> Pairs:
    """They ask for no package, but may be broken. Comments and trailing commas are allowed."""
    for loose in (r"//[^\n]*|/\*[\s\S]*?\*/", r",(?=\s*[}\]])"):
        text = re.sub(
            rf'("(?:\\.|[^"\\])*")|{loose}', lambda m: m[1] or "\n" * m[0].count("\n"), text
        )
    json.loads(text if text.strip() else "{}")
    return ()


def _toml(text: str) -> Pairs:
    document = tomllib.loads(text)
    if isinstance(locked := document.get("package"), list):
        return ((str(each.get("name")), str(each.get("version"))) for each in map(_table, locked))
    return _declared(document)


def _declared(table: dict[str, Any], *, is_listing: bool = False) -> Iterator[tuple[str, str]]:
    for key, value in table.items():
        if isinstance(value, list) and (is_listing or key in _LISTS):
            yield from _requirements("\n".join(each for each in value if isinstance(each, str)))
        elif isinstance(value, dict) and _TABLE.search(key) and key != "optional-dependencies":
            yield from (
                (name, json.dumps(v, sort_keys=True, default=str)) for name, v in value.items()
            )
        elif isinstance(value, dict):
            yield from _declared(value, is_listing=key in _LISTS)


def _requirements(text: str) -> Pairs:
    lines = (re.sub(r"\s*(?:#|--hash|\\$).*", "", line) for line in text.splitlines())
    return ((found[1], found[2]) for found in map(_REQUIREMENT.fullmatch, lines) if found)


def _quoted_requirements(text: str) -> Pairs:
    return _requirements("\n".join(re.findall(r"""["']([\w.\[\],-]+ *[<>=~!]=?[^"'\n]+)""", text)))


def _go(text: str) -> Pairs:
    text = re.sub(r"//.*", "", text)
    if text.count("(") != text.count(")"):
        raise ValueError("its brackets do not match")
    if not re.search(r"^\s*module[ \t]+\S", text, re.MULTILINE):
        raise ValueError("it names no module")
    return re.findall(r"([\w.-]+\.[\w./~-]+)[ \t]+((?:v\d|=>).*)", text)


def _xml(text: str) -> Iterator[tuple[str, str]]:
    expat.ParserCreate().Parse(text.lstrip(), True)
    text = re.sub(r"<!--.*?-->", "", text, flags=re.DOTALL)
    yield from _maven(text)
    yield from re.findall(r'<Package\w+\s+Include="([^"]+)"\s+Version="([^"]+)"', text)


def _maven(text: str) -> Iterator[tuple[str, str]]:
    def elements(part: str) -> dict[str, str]:
        return dict(re.findall(r"<([\w.-]+)>\s*([^<]*?)\s*</\1>", part)[::-1])

    properties = elements(text)
    for _, block in re.findall(r"<(dependency|parent)>(.*?)</\1>", text, re.DOTALL):
        said = elements(block)
        name = f"{said.get('groupId')}:{said.get('artifactId')}"
        yield name, _filled(said.get("version", ""), properties)


def _filled(version: str, variables: dict[str, str]) -> str:
    return re.sub(r"\$\{?([\w.-]+)\}?", lambda found: variables.get(found[1], found[0]), version)


def _gradle(text: str) -> Pairs:
    code = re.sub(r""""(?:\\.|[^"\n])*"|'[^'\n]*'|//.*|/\*[\s\S]*?\*/""", "", text)
    if code.count("{") != code.count("}"):
        raise ValueError("its braces do not match")
    return _coordinates(text)


def _coordinates(text: str) -> Pairs:
    variables = dict(re.findall(r"""(\w+)\s*=\s*["']([^"'\n]+)["']""", text))
    found = re.findall(r"""["']([\w.-]+:[\w.-]+):([^"'\n]+)["']""", text)
    found += [
        (f"{group}:{name}", version)
        for group, name, version in re.findall(
            r"""group\W+([\w.-]+)\W+name\W+([\w.-]+)\W+version\s*[:=]\s*["']([^"']+)""", text
        )
    ]
    return ((name, _filled(version, variables)) for name, version in found)


def _catalogue(text: str) -> Iterator[tuple[str, str]]:
    document = tomllib.loads(text)
    yield from _coordinates(text)
    for each in filter(None, map(_table, _table(document.get("libraries")).values())):
        version = each.get("version")
        shared = _table(document.get("versions")).get(str(_table(version).get("ref")))
        name = each.get("module") or f"{each.get('group')}:{each.get('name')}"
        yield str(name), str(shared or version)


def _gems(text: str) -> Pairs:
    listed = re.findall(r"""^\s*gem\s+["']([\w.-]+)["']([^#\n]*)""", text, re.MULTILINE)
    return [*listed, *re.findall(r"^ {4}([\w.-]+) \((.*)\)", text, re.MULTILINE)]


def _salvaged(text: str) -> Iterator[tuple[str, str]]:
    """Each is spelled as the reader of a sound file spells it, so that the two can be compared."""
    yield from re.findall(r"""([@\w./-]+)"?\s*[:=]\s*("[\^~<>=]*\d[^"\n]*")""", text)
    yield from re.findall(r"([\w.-]+\.[\w./~-]+)[ \t]+(v\d\S*)", text)
    yield from (*_quoted_requirements(text), *_maven(text), *_coordinates(text))
