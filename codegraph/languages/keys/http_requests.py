"""Finds the HTTP requests in templates, scripts and configuration."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegraph.languages import language_for_extension
from codegraph.languages.core.routes.declared import Request
from codegraph.languages.core.routes.urls import ANY, HOLE, VERBS, parse_url, truncate
from codegraph.languages.keys.source import KeySource, NoOtherFiles

if TYPE_CHECKING:
    from codegraph.languages.keys.yaml_entries import Entry

# Each of these runs to the end of the text if it is not closed, which keeps the search linear.
_COMMENT = r"(?s)<!--.*?(?:-->|\Z)|\{#[^\n]{0,2000}?#\}|\{% comment\b.*?(?:endcomment %\}|\Z)"
_SCRIPT = r"(?is)<script\b[^<>]*+>(.*?)(?:</script|\Z)"
_TEMPLATE_TAG = r"\{\{[^{}]*+\}\}|\{%[^{}]*+\}"
_ELEMENT = r"""<([a-zA-Z][\w-]*+)(\s(?:"[^"<]*+"|'[^'<]*+'|[^<>"'])*+)"""
_ATTRIBUTE = r"""(?<![\w:.@-])([\w-]++)\s*+=\s*+(?:"([^"]*+)"|'([^']*+)'|([^\s"']++))"""
_CLIENT_IN_SCRIPT = r"fetch|axios|\$\.|[rR]equest"

_COMMAND = r"\b(?:curl|wget|urlopen|fetch|httpx?\.get|requests\.get)\b(?:[^\n\\;|]++|\\\n?)*+"
_VARIABLE = r"\$\{\{[^{}\n]*+\}\}|\$\$?(?:\{[^{}\n]*+\}|\([^()\n]*+\)|\w++)"
_URL = (
    rf"""(?<![^\s"'(])(?:https?://|(?=localhost[:/]|127\.0\.0\.1[:/]|{HOLE}[^\s"'/]*+/))"""
    r"""[^\s"',)]++"""
)
_URL_VARIABLE = r"(?i)url|host|base|api|endpoint|server|domain|addr"
_METHOD_OPTION = r"""(?:-[a-zA-Z]*X|--request|--method)[\s="',]*+([A-Za-z]++)"""
_BODY_OPTION = r"""[\s"'](?:-d|-F|--data[\w-]*|--form|--json|--post-(?:data|file))(?![\w-])"""
_PROBES = (("httpGet", "path"), ("healthCheckPath",))


def find_requests(file: KeySource) -> Iterator[Request]:
    found = _in_markup(file) if file.format == "template" else _in_commands(file)
    return (request for request in found if request)


def _request(method: str, text: str, line: int) -> Request | None:
    url = parse_url(truncate(re.sub(f"{HOLE}+", HOLE, text)))
    return Request(method, url, line) if url else None


def _filled(pattern: str, filler: str, text: str) -> str:
    """Overwrite each match with a filler, so that no offset or line moves."""
    return re.sub(pattern, lambda m: "\n".join(filler * len(e) for e in m[0].split("\n")), text)


def _in_markup(file: KeySource) -> Iterator[Request | None]:
    """Yield the requests of forms, links, htmx and inline scripts."""
    text = _filled(_TEMPLATE_TAG, HOLE, _filled(_COMMENT, " ", file.text))
    for element in re.finditer(_ELEMENT, text):
        if "/" not in element[2]:
            continue
        found = list(re.compile(_ATTRIBUTE).finditer(text, *element.span(2)))
        values = {each[1].lower(): each[each.lastindex or 0] for each in found}
        for each in found:
            method = _method_of(element[1].lower(), each[1].lower(), values)
            url = each[each.lastindex or 0].strip()
            # A path without the first slash is relative to a page whose own URL is unknown.
            if method and re.match(rf"{HOLE}*+/|https?:", url):
                yield _request(method, url, file.line_at(each.start()))
    for script in re.finditer(_SCRIPT, text):
        if re.search(_CLIENT_IN_SCRIPT, script[1]):
            yield from _in_script(script[1], file.line_at(script.start(1)))


def _method_of(element: str, attribute: str, values: dict[str, str]) -> str | None:
    """Return the method with which a browser asks for an attribute's URL, if it does."""
    if (element, attribute) == ("a", "href"):
        return "GET"
    if (element, attribute) == ("form", "action"):
        # A script that sends the form may use any method, and a hidden field may override POST.
        return "GET" if values.get("method", "").lower() == "get" else ANY
    verb = re.sub(r"^(?:data-)?hx-", "", attribute)
    if verb != attribute and verb in VERBS:
        return verb.upper()
    return ANY if attribute == "formaction" else None


def _in_script(script: str, first_line: int) -> Iterator[Request]:
    language = language_for_extension("js")
    # A tag that stands for a whole value or statement has to be a name for the script to parse.
    outside_strings = rf"""("[^"\n]*+"|'[^'\n]*+'|`[^`]*+`)|{HOLE}++"""
    source = re.sub(outside_strings, lambda found: found[1] or "_", script)
    encoded = re.sub(f"{HOLE}+", HOLE, source).encode()
    if reader_class := language.route_reader():
        reader = reader_class("", encoded, language.parse(encoded, "js").root_node, NoOtherFiles())
        yield from (each._replace(line=each.line + first_line - 1) for each in reader.requests)


def _in_commands(file: KeySource) -> Iterator[Request | None]:
    """Yield the requests of curl and its like, and those of health checks."""
    entries = file.entries
    foreign = _lines_of_foreign_services(entries)
    # A command may be a list with one word on each line.
    code = file.code
    if file.format == "yaml":
        code = re.sub(r"""\n(?= *+(?:- ++)?["']?(?:-\w|--\w|https?://))""", "\r", code)
    for command in re.finditer(_COMMAND, code):
        text = _filled(_VARIABLE, HOLE, command[0])
        named = re.search(_METHOD_OPTION, text)
        method = named[1].upper() if named else "POST" if re.search(_BODY_OPTION, text) else "GET"
        is_plain = text.startswith(("curl", "wget")) and method.lower() in VERBS
        for url in re.finditer(_URL, text):
            line = file.line_at(command.start() + url.start())
            base = command[0][url.start() : url.end()].partition("/")[0]
            # Any other variable before a path is most likely a folder.
            if line not in foreign and (url[0][0] != HOLE or re.search(_URL_VARIABLE, base)):
                has_origin = url[0].startswith(("http", HOLE))
                yield _request(
                    method if is_plain else ANY, url[0] if has_origin else f"//{url[0]}", line
                )
    for keys, value, line, *_ in entries:
        if value.startswith("/") and any(keys[-len(probe) :] == probe for probe in _PROBES):
            yield _request("GET", value, line)


def _lines_of_foreign_services(entries: "list[Entry]") -> set[int]:
    """Return the lines of the Compose services that run the image of another project.

    Each has its own `/health`. Where the file builds nothing, there is no telling which is ours.
    """
    services = [each for each in entries if each.keys[:1] == ("services",)]
    built = {each.keys[1] for each in services if each.keys[2:3] == ("build",)}
    images = {each.keys[1]: each.value for each in services if each.keys[2:] == ("image",)}
    own = {images.get(name) for name in built}
    foreign = {name for name, image in images.items() if built and image not in own}
    return {each.line for each in services if not foreign.isdisjoint(each.keys[1:2])}
