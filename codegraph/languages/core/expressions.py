"""Expressions: strings that say what a piece of source refers to, before other files are known.

An expression is a root and then steps, joined by `STEP`. After `from shop import Cart`,
`Cart().total` is the root `@shop` with the steps `Cart`, `()` and `total`. Local variables are
already replaced by what they hold, so an expression means the same wherever it stands in its file.
"""

STEP = "\t"

# Roots. Any other root is a name in the file's top-level scope.
UNKNOWN = "?"
PLAIN = "'"  # A string, number or other built-in value, whose members are never the project's.
IMPORT = "@"  # Followed by a module specifier.
DEFINITION = "="  # Followed by the qualified name of a symbol in this file.
SHAPE = "&"  # Followed by an index into `Outline.shapes`.
PROVIDED = "%"  # Followed by a name that a framework supplies, such as a pytest fixture.
ONE_OF = "|"  # Followed by expressions, any of which may hold.

# Steps. Any other step is a member's name.
CALL = "()"
SELF = "."  # The instance that a method of this class runs on.
SUPER = "^"
INSTANCE = ":"  # A value of this type.
GUESS = "~"  # The same value, but reached through a variable: no longer certain.
ASSUMED = "~?"  # The same, but its type may be wider or another, as with one member of a union.
PARTLY = "~-"  # The same, but it may lack fields that its type requires.
LIST_OF = "["
MAP_OF = "{"
ITEM = "[]"
EACH = ">"
ENTER = "!"  # What a `with` statement binds.
FRAMEWORK = "#"  # Followed by text that the language's resolver interprets.
PARAMETER = "<"  # Followed by a position: a value of that parameter's type.

_NOT_KNOWN = frozenset((UNKNOWN, PLAIN, ""))
_MAX_STEPS, _MAX_CHOICES = 16, 4
_BETWEEN_CHOICES, _STEP_IN_CHOICE = "\x1f", "\x1e"


def step(expression: str, name: str) -> str:
    """Append a step to an expression.

    The result is UNKNOWN if the expression is, or is too long.
    """
    if expression in _NOT_KNOWN or expression.count(STEP) >= _MAX_STEPS:
        return UNKNOWN
    return f"{expression}{STEP}{name}"


def guess(expression: str) -> str:
    """Mark an expression as uncertain."""
    if expression in _NOT_KNOWN or expression.endswith((GUESS, INSTANCE, ASSUMED)):
        return expression
    return f"{expression}{STEP}{GUESS}"


def assumed(expression: str) -> str:
    """Mark an expression's type as only the likeliest, so that it proves no member absent."""
    if expression in _NOT_KNOWN or expression.endswith(ASSUMED):
        return expression
    return f"{expression}{STEP}{ASSUMED}"


def one_of(one: str, other: str) -> str:
    """Return an expression for either of two. It is UNKNOWN if one is, or if there are too many."""
    if not one or not other or one == other:
        return one or other
    options = list(dict.fromkeys((*choices(one), *choices(other))))
    if len(options) > _MAX_CHOICES or not all(is_known(e) and e[0] != ONE_OF for e in options):
        return UNKNOWN
    return ONE_OF + _BETWEEN_CHOICES.join(options).replace(STEP, _STEP_IN_CHOICE)


def choices(expression: str) -> list[str]:
    """Split an expression that `one_of` made into its alternatives."""
    if not expression.startswith(ONE_OF):
        return [expression]
    root, separator, steps = expression[1:].partition(STEP)
    return [
        c.replace(_STEP_IN_CHOICE, STEP) + separator + steps for c in root.split(_BETWEEN_CHOICES)
    ]


def is_known(expression: str) -> bool:
    return expression not in _NOT_KNOWN


def is_name(expression: str) -> bool:
    """Return whether an expression is a plain or dotted name, with no call or other step."""
    root, *steps = expression.split(STEP)
    is_named = root.startswith(IMPORT) or root.partition(" ")[0].isidentifier()
    return is_named and all(each.isidentifier() for each in steps)


def imported(specifier: str, name: str = "") -> str:
    """Return the expression for a module, or for a name in it."""
    root = IMPORT + specifier.replace(STEP, " ")
    return f"{root}{STEP}{name}" if name else root


def split_import(expression: str) -> tuple[str, str]:
    """Return the specifier and the name of an expression that `imported` made."""
    specifier, _, name = expression[1:].partition(STEP)
    return specifier, name
