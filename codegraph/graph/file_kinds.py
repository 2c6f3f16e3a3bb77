"""Tells from a path whether a file is documentation, an example, or unsupported source."""

import re
from posixpath import dirname

from codegraph.base.regex import lazy_regex
from codegraph.languages import extension_of, language_name
from codegraph.languages.core.protocol import Files

_EXTENSIONS = {
    "Astro": "astro",
    "Clojure": "clj cljs cljc",
    "CoffeeScript": "coffee",
    "CUDA": "cu",
    "Cython": "pyx pxd",
    "Dart": "dart",
    "Elixir": "ex exs",
    "Elm": "elm",
    "Erlang": "erl hrl",
    "F#": "fs fsx",
    "Fortran": "f f90",
    "GraphQL": "graphql gql",
    "Groovy": "groovy",
    "Haskell": "hs",
    "Julia": "jl",
    "Lua": "lua",
    "Nim": "nim",
    "Objective-C": "m mm",
    "OCaml": "ml mli",
    "Perl": "pl pm",
    "PowerShell": "ps1",
    "Protocol Buffers": "proto",
    "R": "r R",
    "Scala": "scala",
    "Shell": "sh bash zsh",
    "Solidity": "sol",
    "SQL": "sql",
    "Swift": "swift",
    "Terraform": "tf",
    "Visual Basic": "vb",
    "Zig": "zig",
}
_LANGUAGE_BY_EXTENSION = {
    extension: name for name, known in _EXTENSIONS.items() for extension in known.split()
}

_PROSE = r"(?i)\.(?:md|markdown|mdx|rst|adoc|asciidoc)$"
_NOTICE = (
    r"(?:^|/)(?:AUTHORS|CHANGE(?:S|LOG)|CODEOWNERS|CONTRIBUT\w+|COPYING|HISTORY|LICEN[CS]E|NEWS"
    r"|NOTICE|README|THANKS)(?:[.-][\w.-]+)?$"
)
_IN_MANUAL = r"(?:^|/)(?:docs?|documentation)/"
_READ_BY_CODE = (
    r"(?:^|/)(?:tests?|__tests__|fixtures|testdata|__snapshots__|templates|prompts)/|prompt[^/]*$"
)
_EXAMPLE_FOLDER = (
    r"(?<![^/])(?:(?:\w+[-_])?tests?|__tests__|e2e|testdata|docs_src"
    r"|(?P<noun>fixtures|examples?|samples?|demos?|benchmarks?|docs?|playground))/(?=([^/]+/)?)"
)
_ROUTES_FOLDER = (
    r"(?:^|/)(?:app|pages|src)/(?:[^/]+/)?(?:api|routes|routers|controllers)/(?:v\d+/)?$"
    r"|(?:^|/)(?:templates|views)/$"
)
_TEST_FOLDER = r"(?:^|/)(?:tests?|__tests__|spec|e2e|cypress|testdata|__fixtures__|__mocks__)/"
_GENERATED = r"(?i)@generated|do not edit|auto-?generated|generated (?:by|from|using)"
_JAVA_PACKAGES = r"(?<=src/main/)(?:java|kotlin)/.*"

_SAMPLES = lazy_regex(r"(?:^|/)(?:_*fixtures_*|testdata|templates?|tests?/[^/]+/[^/]+)/")


def unsupported_language(path: str) -> str | None:
    """Return the name of a file's language, if it is one that codegraph does not read."""
    return None if language_name(path) else _LANGUAGE_BY_EXTENSION.get(extension_of(path))


def is_documentation(path: str, files: Files) -> bool:
    """Return whether a file is prose for people, which no code is likely to read."""
    if language_name(path) or unsupported_language(path):
        return False
    if re.search(_NOTICE, path):
        return True
    # What lies in a Python package ships with it.
    if re.search(_READ_BY_CODE, path) or f"{dirname(path)}/__init__.py" in files:
        return False
    return bool(re.search(_PROSE, path) or re.search(_IN_MANUAL, path))


def is_generated(text: str) -> bool:
    """Return whether the first lines of a file say that a tool wrote it."""
    return bool(re.search(_GENERATED, text[:400]))


def example_folder_of(path: str, files: Files) -> str:
    """Return the folder of the example or test application that holds a file, or "".

    A Django app, routes or pages are part of the product, even if it is called `samples`.
    """
    path = re.sub(_JAVA_PACKAGES, "", path)  # `com/example/demo` is no example.
    for found in re.finditer(_EXAMPLE_FOLDER, path):
        above, folder = path[: found.start()], path[: found.end()]
        if not (
            found["noun"] and (f"{folder}apps.py" in files or re.search(_ROUTES_FOLDER, above))
        ):
            return folder + (found[2] or "")
    return ""


def is_in_test_folder(path: str) -> bool:
    """Return whether a file lies among tests, as their helpers, templates and data do."""
    return re.search(_TEST_FOLDER, path) is not None


def is_test_data(path: str) -> bool:
    """Return whether a file lies among samples, where it may be broken on purpose."""
    return _SAMPLES.search(path) is not None
