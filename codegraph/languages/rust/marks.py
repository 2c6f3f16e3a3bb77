"""What the extractor tells the rules: the forms of specifiers, and the keys of files."""

HAS_TESTS, EXPANDS_ITEMS = "rust has tests", "rust expands items"
MACRO = "macro"  # What a name before `!` asks for.
TRAIT = "#trait"  # The field of a method that has the trait which it implements.
# A specifier is a dotted path, or starts with one of these.
MODULE, FILE, CRATE = ":", "=", "+"  # `mod name;`, the same with `#[path]`, and `::name`.


def specifier(path: str, inline: str) -> str:
    """`inline` is the dotted name of the `mod` block that the path stands in."""
    return f"{path}|{inline}" if inline else path


def split(specifier: str) -> tuple[str, str]:
    path, _, inline = specifier.partition("|")
    return path, inline


def within(inline: str, name: str) -> str:
    return f"{inline}.{name}" if inline else name


def supplies_key(name: str) -> str:
    """For a name that a macro may define, or that a trait may give to any type."""
    return f"rust supplies {name}"


def opens_key(type_name: str) -> str:
    """For a type that an `impl` gives members which do not show."""
    return f"rust opens {type_name}"


def macro_key(name: str) -> str:
    return f"rust macro {name}"


def loads_key(stem: str) -> str:
    """For a file with a `mod` line that may lead to a file or folder of this name."""
    return f"rust loads {stem}"
