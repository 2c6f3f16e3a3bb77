"""Files that ship with codegraph: hook definitions and sample repositories."""

from pathlib import Path


def bundled(name: str) -> Path:
    """A wheel carries them inside the package; a checkout has them beside it."""
    package = Path(__file__).parent
    packed = package / "_bundled"
    return (packed if packed.is_dir() else package.parent) / name
