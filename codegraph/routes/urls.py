"""One spelling for the routes of every framework, and whether a URL leads to one."""

import re
from functools import lru_cache
from typing import NamedTuple

from codegraph.model import Certainty

HOLE = "\x01"
"""Stands in a text for a part that is only known when the code runs."""

UNMOUNTED = "/{unmounted...}"
"""The prefix of a route that is served nowhere, or by a way that does not show."""

ANY = "ANY"
VERBS = ("get", "post", "put", "patch", "delete", "head", "options")

_UNKNOWN_PREFIX = "{...}"
_BRACED = r"\{(?P<star>\*?)(?P<braced>\w*)(?P<rule>:(?:[^{}]|\{[^{}]*\})*|\.\.\.|\?)?\}"
_PARAMETER = re.compile(
    rf"{_BRACED}|<(?:(?P<converter>[^<>:]+):)?(?P<angled>\w+)>"
    r"|(?<!\w):(?P<colon>\w+)(?:\{(?:[^{}]|\{[^{}]*\})*\}|\([^()]*\))?(?P<mark>[?*+]?)"
    r"|\*+(?P<rest>\w*)"
)
_ORIGIN = re.compile(r"(?:(?:https?|\x01):)?//([^/]*)")
_OWN_HOST = re.compile(r"(?:[\w-]+|127\.0\.0\.1|0\.0\.0\.0|\[::1\]|\x01)(?::.*|\x01)?")
_GATEWAY = re.compile(r"api|rest|v\d+(?:\.\d+)?")


class Url(NamedTuple):
    """The path of a request. If it `is_open`, an unknown base may come before it."""

    path: str
    is_open: bool


def joined(*parts: str) -> str:
    return "/" + "/".join(each for part in parts for each in part.split("/") if each)


def spelled(route: str) -> str:
    """Parameters become `{name}`, `{name?}` if optional, or `{name...}` if they take the rest."""

    def parameter(found: re.Match[str]) -> str:
        name = found["braced"] or found["angled"] or found["colon"] or found["rest"] or ""
        mark = found["rule"] or found["mark"]
        takes_rest = found["star"] or found["rest"] is not None or found["converter"] == "path"
        if takes_rest or mark in (":path", "...", "*", "+"):
            return f"{{{name}...}}"
        return f"{{{name}?}}" if mark == "?" else f"{{{name}}}"

    path = joined(_PARAMETER.sub(parameter, route))
    return re.sub(rf"^/{HOLE}(?=/|$)", f"/{_UNKNOWN_PREFIX}", path).replace(HOLE, "{}")


def shape(route: str) -> str:
    """What stays the same when a parameter is renamed."""
    return re.sub(r"\{\w*", "{", route)


def fixed_parts(route: str) -> list[str]:
    return [part for part in route.split("/") if part and "{" not in part]


def url_in(text: str, *, is_open: bool) -> Url | None:
    """None for what is no path, or is on somebody else's host."""
    text = re.split(r"[?#]", text)[0]
    if origin := _ORIGIN.match(text):
        if not _OWN_HOST.fullmatch(origin[1]):
            return None
        text, is_open = text[origin.end() :] or "/", origin[1].endswith(HOLE)
    elif text.startswith(HOLE):
        text, is_open = text.lstrip(HOLE), True
    elif not text.startswith("/"):
        is_open = True
    if "/" not in text or " " in text:
        return None
    return Url(joined(re.sub(r"\{\w*\}|(?<=/):\w+|%[sdv]", HOLE, text)), is_open)


@lru_cache(maxsize=4096)
def _matcher(route: str) -> re.Pattern[str]:
    def part(written: str) -> str:
        if written.endswith("...}"):
            return "(?:/.*)?"
        body = "[^/]+".join(map(re.escape, re.split(r"\{[^{}]*\}", written)))
        return f"(?:/{body})?" if written.endswith("?}") else f"/{body}"

    # What is appended to the last word is most likely a query string.
    return re.compile("".join(map(part, route[1:].split("/"))) + f"{HOLE}?")


def leads_to(url: Url, route: str) -> Certainty | None:
    if not fixed_parts(route):
        # `/{slug}` and a catch-all would take every request.
        return "inferred" if route == url.path == "/" and not url.is_open else None
    if _matcher(route).fullmatch(url.path):
        return "possible" if route.startswith(UNMOUNTED) else "inferred"
    parts = route[1:].split("/")
    for skipped in range(1, len(parts) if url.is_open else 0):
        rest = joined(*parts[skipped:])
        if fixed_parts(rest) and _matcher(rest).fullmatch(url.path):
            return "inferred" if all(map(_GATEWAY.fullmatch, parts[:skipped])) else "possible"
    # A proxy in front of the server often takes `/api` off.
    first, _, rest = url.path[1:].partition("/")
    return "possible" if first == "api" and _matcher(route).fullmatch(f"/{rest}") else None


def allows(served: str, asked: str) -> bool:
    return ANY in (served, asked) or served == asked or (served, asked) == ("GET", "HEAD")
