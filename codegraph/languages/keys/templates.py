"""Finds the keys of Django's and Jinja's templates, and of the Python code that serves them."""

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from codegraph.languages.core.expressions import CALL, STEP
from codegraph.languages.core.facts import PROVIDES, Definition, Key

if TYPE_CHECKING:
    from codegraph.languages.keys.source import KeySource

_INLINE_TAG = rb"\{% (?:include|extends|load|url) "
_FOLDER_AND_HOLE = rb"""/\{\w+\}["']"""
_ENDING = (
    rb"""\.(?:html?|txt|text|xml|json|js|css|md|rst|csv|svg|eml|ics|vcf|tex|sql|ya?ml|mjml|tpl"""
    rb"""|j2|jinja2?|djhtml)(?=["'])"""
)
# The ends of the names of what may supply a template's variables.
_SUPPLYING = (
    "context",
    "context_data",
    "ctx",
    "context_object_name",
    ".form_class",
)
_OF_GENERIC_VIEWS = (".model", ".queryset", ".get_queryset")
# A project's own helpers count too, as in `absolute_reverse`.
_REVERSING = r"\w*(?:reverse(?!d)|redirect|url_for|url_path_for|resolve_url)\w*"
# By a part that they share, so that one search rules several out.
_URL_SETTINGS = {
    b"": ("view_name", "viewname", "pattern_name", "next_page", "endpoint"),
    b"login_": ("login_url", "login_view"),
    b"LOG": ("LOGIN_URL", "LOGIN_VIEW", "LOGIN_REDIRECT_URL", "LOGOUT_REDIRECT_URL"),
}
_FLASK = frozenset(
    ("route", "api_route", "add_url_rule", "register_blueprint", "as_view", "Blueprint", "Flask")
)
_DJANGO = frozenset(("path", "re_path", "url"))
_DJANGO_TAGS = frozenset(("filter", "tag", "simple_tag", "simple_block_tag", "inclusion_tag"))
_FLASK_TAGS = frozenset(
    f"{start}template_{kind}"
    for start in ("", "app_", "add_", "add_app_")
    for kind in ("filter", "global", "test")
)
_JINJA_TABLES = frozenset(("filters", "globals", "tests"))
_VERB_CALLS = tuple(f"{STEP}{verb}{STEP}{CALL}" for verb in ("get", "post", "put", "delete"))


def find_keys(file: "KeySource") -> Iterator[Key]:
    # Each reader is loaded late, since most files need none.
    if not file.is_code:
        from codegraph.languages.templates.reader import read_template

        keys, errors = read_template(file.text)
        for line in errors:
            file.report_syntax_error(line)
        yield from keys
    else:
        yield from _templates(file)
        yield from _inline_templates(file)
        yield from _url_uses(file)
        yield from _routes(file)
        yield from _offers(file)


def _has(file: "KeySource", *words: bytes) -> bool:
    return any(word in file.source for word in words)


def _templates(file: "KeySource") -> Iterator[Key]:
    is_rendering = _has(file, b"render", b"emplate", b"django", b"flask", b"jinja", b".html")
    patterns = (_ENDING, _FOLDER_AND_HOLE) if is_rendering else ()
    endings = [found.start() for each in patterns for found in re.finditer(each, file.source)]
    definitions = file.facts.outline.definitions
    is_generic = _has(file, b"views.generic", b"import generic", b"View):")
    wanted = (*_SUPPLYING, *_OF_GENERIC_VIEWS) if is_generic else _SUPPLYING
    supplies = any(each.endswith(wanted) for each in definitions)
    if (endings or supplies) and file.reader:
        from codegraph.languages.templates.python_renders import render_keys

        yield from render_keys(file.reader, file.facts.outline, endings)


def _inline_templates(file: "KeySource") -> Iterator[Key]:
    offsets = [found.start() for found in re.finditer(_INLINE_TAG, file.source)]
    if offsets and file.reader:
        from codegraph.languages.templates.python_renders import inline_keys

        yield from inline_keys(file.reader, offsets)


def _url_uses(file: "KeySource") -> Iterator[Key]:
    likely = (each for each in file.facts.uses if "rev" in each or "redi" in each or "url" in each)
    functions = [each for each in likely if re.fullmatch(_REVERSING, each)]
    settings = [
        each
        for common, words in _URL_SETTINGS.items()
        if common in file.source
        for each in words
        if each.encode() in file.source
    ]
    if (functions or settings) and file.reader:
        from codegraph.languages.templates.python_urls import url_uses

        yield from url_uses(file.reader, functions, settings)


def _routes(file: "KeySource") -> Iterator[Key]:
    used = file.facts.uses
    is_listing = "urlpatterns" in file.facts.outline.definitions
    has_patterns = is_listing or (not _DJANGO.isdisjoint(used) and _has(file, b"django.urls"))
    has_view_sets = ("register" in used or "action" in used) and _has(
        file, b"rest_framework", b"ViewSet"
    )
    decorators = (each for d in file.facts.outline.definitions.values() for each in d.decorators)
    is_serving = not _FLASK.isdisjoint(used) or any(d.endswith(_VERB_CALLS) for d in decorators)
    has_endpoints = is_serving and not has_patterns and not _has(file, b"django")
    if (has_patterns or has_view_sets or has_endpoints) and file.reader:
        from codegraph.languages.templates import names, python_urls

        declared = [
            *(python_urls.django_routes(file.reader) if has_patterns else ()),
            *(python_urls.view_set_routes(file.reader) if has_view_sets else ()),
            *(python_urls.flask_routes(file.reader) if has_endpoints else ()),
        ]
        yield from declared
        if any(key.namespace == names.URL for key in declared):
            yield Key(names.ROUTES_KEY, PROVIDES)


def _offers(file: "KeySource") -> Iterator[Key]:
    used = file.facts.uses
    has_library = ("Library" in used or "register" in used) and not _DJANGO_TAGS.isdisjoint(used)
    has_library |= not _FLASK_TAGS.isdisjoint(used)
    has_environment = not _JINJA_TABLES.isdisjoint(used) and _has(file, b"env", b"inja")
    has_processor = (
        "context_processor" in used
        or "app_context_processor" in used
        or (
            any(map(_takes_only_a_request, file.facts.outline.definitions.values()))
            and not _has(file, b"render(", b"Response")
        )
    )
    if (has_library or has_environment or has_processor) and file.reader:
        from codegraph.languages.templates import python_tags

        yield from python_tags.library_keys(file.reader) if has_library else ()
        yield from python_tags.environment_keys(file.reader) if has_environment else ()
        yield from python_tags.processor_keys(file.reader) if has_processor else ()


def _takes_only_a_request(function: Definition) -> bool:
    parameters = function.signatures[0][0] if function.kind == "function" else ()
    return len(parameters) == 1 and parameters[0][0].endswith("request")
