"""Finds the hints that mark a file as having HTTP routes or requests.

They come from a quick search of its bytes. A wrong hint only means that a file is parsed in vain.
Each pattern starts with a literal, which keeps it quick.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from typing import TYPE_CHECKING, Any

from codegraph.languages.core.facts import CONSUMES, HINT, Key, Use

if TYPE_CHECKING:
    from codegraph.languages.keys.source import KeySource

SERVES_KEY, URL_KEY, INCLUDES_KEY = "serves http", "url ", "includes "
REQUEST_KEY = "request:"
"""The key of a request outside code. Its detail is the method and the URL."""

NEXTJS_ENDINGS = (".js", ".jsx", ".mjs", ".ts", ".tsx")

Uses = Mapping[str, Sequence[tuple[Any, ...]]]

# A captured group is a name that the code must use on that line. That rules out comments.
_ROUTE_PATTERNS = {
    "python": (
        rb"@[\w.]+\.(route|api_route|get|post|put|delete|head|options|(?<!mock\.)patch)\(",
        rb"@[\w.]++\(\s*+\w++\.(route|api_route|get|post|put|patch|delete)\s*+,",
        rb"\.(include_router|register_blueprint|mount)\(",
        # Code that only passes a path on, or takes it from an object, names no route.
        rb"""\.(add_url_rule|add_api_route)\((?!\s*(?:[a-z_]+,|f["']\{self\.))""",
        rb"\.(add_resource)\(",
        rb"(APIRouter)\(",
        rb"(Blueprint)\((?<!class Blueprint\()",
        rb"urlpatterns\b",
        rb"rest_framework(?:\.| import )routers",
    ),
    "typescript": (
        rb"""\.(get|post|put|patch|delete|all)\(\s*(?:["'`\[][^\n,]*|[\w.]+),""",
        rb"""\.(on)\(\s*\[?["'](?i:get|post|put|patch|delete)["']""",
        rb"\.(use|route|basePath)\(",
        rb"export\b[^\n(=]*\b(?:GET|POST|PUT|PATCH|DELETE|HEAD|OPTIONS)\b",
    ),
    "go": (
        rb"(?:gin-gonic/gin|go-chi/chi|gofiber/fiber)",
        rb"\.(?:GET|POST|PUT|PATCH|DELETE|Group)\(",
        rb"\.(Handle|HandleFunc|NewServeMux|NewRouter)\(",
    ),
    "java": (rb"@(?:Get|Post|Put|Patch|Delete|Request)Mapping\b",),
}
# Most Python files have none of the names that its patterns need, and are spared them.
_PYTHON_VERBS = frozenset(("get", "post", "put", "patch", "delete", "head", "options"))
_PYTHON_ROUTE_NAMES = frozenset(
    ("route", "api_route", "include_router", "register_blueprint", "mount", "add_url_rule")
) | {"add_api_route", "add_resource", "APIRouter", "Blueprint"}
_URL_PATTERNS = (
    rb"""= ?["'`]([\w-]+/[^\s"'`]{0,200})""",  # A constant that is relative to a base.
    rb"""URL\(\s*+["'`]([\w-]++/[^\s"'`]{0,200})""",  # As in `new URL("api/me", base)`.
    # After a base that ends in the slash.
    rb"""\}([a-z][^\s"'`]{0,200})""",
    rb"""\+ ?["'`]([a-z][^\s"'`]{0,200})""",
    rb"""/(?<=["'`}]/)[^\s"'`]{0,200}""",
    rb"""://(?:localhost|127\.|0\.0\.|\[|\$?\{|[\w-]+[:/])[^\s"'`]{0,200}""",
    rb"""\.(?:get|post|put|patch|delete)(?:<[^\n(]*>)?\(\s*f?["'`]([\w-]+/[^\s"'`]{0,200})""",
)
_MAY_REQUEST = rb"href|action|hx-|<script|curl|wget|urlopen|fetch|\.get\(|httpGet|healthCheckPath"
_INCLUDE_PATTERN = rb"""include\(\s*\(?\s*["']([\w.]+)["']"""


def serves_by_name(path: str) -> bool:
    """Return whether a file's path alone may make it a route, as in Next.js."""
    is_handler = "app/" in path and path.rpartition(".")[0].endswith("/route")
    return (is_handler or "pages/api/" in path) and path.endswith(NEXTJS_ENDINGS)


def find_keys(file: "KeySource") -> Iterator[Key]:
    if file.is_code:
        yield from (Key(name, HINT) for name in _hints(file.source, file.format, file.facts.uses))
    elif re.search(_MAY_REQUEST, file.source):
        from codegraph.languages.keys.http_requests import find_requests

        for method, url, line, *_ in find_requests(file):
            yield Key(REQUEST_KEY, CONSUMES, line, (method, *url))
            yield from (Key(URL_KEY + word, HINT) for word in words_in(url.path) or [""])


def _hints(source: bytes, language: str, uses: Uses) -> Iterator[str]:
    """Yield the hints of a file's routes, its included URL modules and the words of its URLs."""
    patterns = _ROUTE_PATTERNS[language] if _may_serve(source, language, uses) else ()
    if any(_is_code(m, uses) for pattern in patterns for m in re.finditer(pattern, source)):
        yield SERVES_KEY
        yield from (INCLUDES_KEY + name.decode() for name in re.findall(_INCLUDE_PATTERN, source))
    paths = {found for pattern in _URL_PATTERNS for found in re.findall(pattern, source)}
    if any(re.fullmatch(rb"(?:://[^/]*/?|/)(?:\?.*)?", each) for each in paths):
        yield URL_KEY
    yield from {URL_KEY + word for word in words_in(b" ".join(paths).decode(errors="replace"))}


def _may_serve(source: bytes, language: str, uses: Uses) -> bool:
    return (
        language != "python"
        or any(name in uses for name in _PYTHON_ROUTE_NAMES)
        or (b"@" in source and any(name in uses for name in _PYTHON_VERBS))
        or any(word in source for word in (b"urlpatterns", b"rest_framework"))
    )


def _is_code(match: re.Match[bytes], uses: Uses) -> bool:
    """Return whether a match is code, and not text in a comment or a string."""
    if not match.lastindex:
        return True
    lines = {Use(*use).line for use in uses.get(match[1].decode(), ())}
    return bool(lines) and match.string.count(b"\n", 0, match.start(1)) + 1 in lines


def words_in(path: str) -> list[str]:
    return re.findall(r"[\w-]+", path)
