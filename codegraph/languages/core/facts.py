"""The facts of one file, which depend on its content alone, not on its path or on other files.

Facts are stored with `marshal`, which takes only built-in types. So the small records are plain
tuples, and the named ones are wrapped when they are loaded.
"""

from typing import Any, NamedTuple

from tree_sitter import Node

# Parameter: name, how it is passed, whether it is required, an expression for its type.
Parameter = tuple[str, str, bool, str]
POSITIONAL, EITHER, KEYWORD, REST, KEYWORDS = "positional", "either", "keyword", "*", "**"
WITHDRAWN = "withdrawn"  # A record's inherited field that its constructor no longer takes.
# Signature: parameters, and an expression for the result.
Signature = tuple[tuple[Parameter, ...], str]
# Arguments: how many are passed by position, and the keywords.
Arguments = tuple[int, tuple[str, ...]]
# Span: first byte, first byte after the header, end byte, first line, last line.
Span = tuple[int, int, int, int, int]

# Flags of a definition.
STATIC = 1
CLASS_METHOD = 2
UNCHECKED = 4  # Its signatures may not be what callers see.
TRANSPARENT = 8  # As a decorator, it keeps the signature of what it wraps.
TRANSPARENT_FACTORY = 16  # Called, it returns such a decorator.
RECORD = 32  # A class whose constructor is made from its fields.
OPEN = 64  # It may have members that the source does not show.
FIXTURE = 128
AUTOUSE = 256
ALSO_FIELD = 512  # A method that shares its name, and so its id, with a field.
PARTIAL = 1024  # A type whose members are spread over several declarations.
REQUIRED = 1 << 11  # A field that a literal of its type, or a model's constructor, must be given.
ASYNC = 1 << 12  # Its result must be awaited.
FIELD = 1 << 13  # A class variable that a constructor from a library may take as a keyword.
COLUMN = 1 << 14  # Such a field that a library's base class does not have itself.
LENIENT = 1 << 15  # A model whose constructor may take other names than those of its fields.
STRUCT = 1 << 16  # A class whose literals are compared with its REQUIRED fields.
SETS_ANY = 1 << 17  # A function that gives another object attributes whose names are computed.
PRIVATE = 1 << 18  # A member that subclasses do not inherit.

OTHER_NAMES = "#other names"  # In `Definition.fields`: what else a framework calls the symbol.


class Definition(NamedTuple):
    """A symbol. Overloads, accessors and conditional definitions of one name are merged.

    `kind` is function, method, property, variable, class, interface, type, enum or namespace.
    `value` is an expression for what a variable holds or a function returns. `fields` are the
    attributes that methods assign, which are not symbols. An entry whose key starts with `#` is
    instead something that a framework is told about the symbol.
    """

    name: str
    kind: str
    line: int
    spans: tuple[Span, ...]
    signatures: tuple[Signature, ...]
    value: str
    bases: tuple[str, ...]
    decorators: tuple[str, ...]
    fields: dict[str, str]
    flags: int

    @property
    def owner(self) -> str:
        return self.name.rpartition(".")[0]

    @property
    def short_name(self) -> str:
        return self.name.rpartition(".")[2]


# Flags of a use.
QUALIFIER = 1  # It comes before a dot.
STORE = 2  # It is assigned to.
GUARDED = 4  # The code expects that the name may be missing.
SCRIPT = 8  # It runs only when the file is the program, not when it is imported.
ALIAS = 16  # Other files can reach the same thing under the name in `detail`.
STAR = 32
MAY_MISMATCH = 64  # The code expects, or its language allows, that the call does not fit.
DEFERRED = 128  # It is in a function, so does not run when the file is loaded.
AWAITED = 1 << 11
RESULT_COUNT = 1 << 12  # Times the number of results that are taken from a call, at most 15.

# Two notes on the code are stored as uses of these names, with no expression. The `detail` of the
# first is the expression whose type a test narrows, and that of the second a `Literal`.
NARROWED, LITERAL = "(narrowed)", "(literal)"
# Literal: an expression for its type, or for the component that takes it; whether it is a
# component's props; each key with its distance in lines; and the keys that spreads add, if known.
# A struct's keys are uses of its members, so they stand with the last.
Literal = tuple[str, bool, tuple[tuple[str, int], ...], tuple[str, ...] | None]

# The names that uses of a whole module, and of its default export, are indexed under.
WHOLE_MODULE, DEFAULT = "*", "default"


class Use(NamedTuple):
    """A place in the source that refers to a name.

    `name` is its index key. `scope` is the enclosing symbol, or "" in top-level code. `kind` is
    import, export, call, reference, inherit or fixture. `detail` is a call's `Arguments` (None
    where they cannot be counted), or the name that an import or export binds.
    """

    name: str
    expression: str
    scope: str
    line: int
    kind: str
    flags: int
    detail: Any


# Roles of a key. A hint only puts its name in the index, to mark a file as worth parsing.
PROVIDES, CONSUMES, HINT = "provides", "consumes", ""


class Key(NamedTuple):
    """A name that joins files where no import does, such as `env:SMTP_HOST`.

    `detail` belongs to the key's kind.
    """

    name: str
    role: str
    line: int = 0
    detail: Any = None

    @property
    def namespace(self) -> str:
        return self.name.partition(":")[0]

    @property
    def word(self) -> str:
        """The name without its namespace."""
        return self.name.partition(":")[2]


def key_mention(role: str, name: str) -> str:
    """Return the name under which the index lists the files that have a key in a role."""
    return f"{role} {name}" if role else name


class Outline(NamedTuple):
    """The part of a file's facts that other files need: its definitions, imports and exports.

    `bindings` are its imported top-level names, with each expression that one is bound to.
    `exports` is None where every top-level name can be imported; `star_exports` is then what a star
    import takes, if the file says. `hidden_names` are names that may exist though no definition
    shows, and `is_open` says that any name may. `shapes` are the signatures of unnamed function
    types. `packages` has the package of each top-level name, and under "" that of the file.
    `keys` holds plain tuples in the order of `Key`.
    """

    definitions: dict[str, Definition]
    imports: tuple[Use, ...]
    bindings: dict[str, tuple[str, ...]]
    exports: dict[str, str] | None
    star_exports: tuple[str, ...] | None
    hidden_names: frozenset[str]
    is_open: bool
    shapes: tuple[Signature, ...]
    syntax_errors: tuple[int, ...]
    blind_spots: tuple[tuple[int, str], ...]
    packages: dict[str, str]
    contracts: dict[str, tuple[Any, ...]]  # By type, in the order of `contracts.Contract`.
    conversions: tuple[tuple[str, str, int], ...]  # The type expected, the value given, the line.
    blind_bodies: tuple[
        tuple[int, tuple[str, ...]], ...
    ]  # A syntax error's line; its body's words.
    keys: tuple[tuple[Any, ...], ...] = ()

    def symbol_at(self, line: int) -> str:
        """Return the innermost symbol on a line, or "" in top-level code."""
        around = (
            (end - start, definition.name)
            for definition in self.definitions.values()
            for start, _, end, first, last in definition.spans
            if first <= line <= last
        )
        return min(around, default=(0, ""))[1]

    def symbols_by_line(self) -> list[str]:
        """Return what `symbol_at` gives for each line, up to the last that has a symbol."""
        spans = [
            (end - start, definition.name, first, last)
            for definition in self.definitions.values()
            for start, _, end, first, last in definition.spans
        ]
        symbols = [""] * (1 + max((last for *_, last in spans), default=0))
        for _, name, first, last in sorted(spans, reverse=True):
            symbols[first : last + 1] = [name] * (last + 1 - first)
        return symbols

    def local_names(self, name: str) -> list[str]:
        """Return a name and the aliases that the file imports it under."""
        aliases = (use.detail for use in self.imports if use.name == name)
        return [name, *(each for each in aliases if isinstance(each, str) and each != name)]

    @property
    def star_imports(self) -> list[str]:
        """The expressions of the modules that the file star-imports or star-exports."""
        return [use.expression for use in self.imports if use.flags & STAR]


UNREAD = Outline({}, (), {}, None, None, frozenset(), True, (), (), (), {}, {}, (), ())
"""The outline of a file that was not read: it shows nothing, and may hold anything."""

# Besides the names that it uses, a file is indexed under keys with these prefixes.
DEFINES_KEY, GLOBAL_KEY, IMPORTS_KEY, BLIND_SPOT_KEY = "defines ", "global ", "imports ", "is blind"
PASSES_ON_KEY = "passes on "  # Followed by a name that the file inherits from, or gives an alias.
IN_STRING_KEY = "in a string "  # Followed by a name in a dotted path.
ANNOTATES_KEY = "annotates "  # Followed by a name that a query adds to its rows.
UNREAD_WORD_KEY = "unread word "  # For a word in a body that has a syntax error.
LITERAL_KEY, SETS_KEY = "has key ", "sets "  # A literal's key; an attribute that a string names.
SETS_ANY_KEY = "sets any attribute"  # The file has a function with the flag SETS_ANY.


class Facts(NamedTuple):
    """Everything that is extracted from one file.

    `uses` holds plain tuples in the order of `Use`. `mentions` are the file's index keys. `root`
    is the syntax tree that they come from, which is not stored.
    """

    outline: Outline
    uses: dict[str, list[tuple[Any, ...]]]
    mentions: set[str]
    root: Node | None = None
