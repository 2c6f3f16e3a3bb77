"""Source in a language that codegraph does not read."""

from codegraph.languages import extension_of, language_name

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
_NAMES = {extension: name for name, known in _EXTENSIONS.items() for extension in known.split()}


def unsupported_language(path: str) -> str | None:
    return None if language_name(path) else _NAMES.get(extension_of(path))
