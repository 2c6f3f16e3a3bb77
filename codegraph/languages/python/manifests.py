"""Reads Python's manifests for import roots and required packages."""

import posixpath
import re
from typing import Any, NamedTuple

from codegraph.base.regex import lazy_regex
from codegraph.languages.core.documents import from_toml, load, table
from codegraph.languages.core.paths import join_path
from codegraph.languages.core.protocol import Files

BUILDS = ("pyproject.toml", "setup.py", "setup.cfg")
# In `setup.py`, `setup.cfg` and pytest's ini files, which are read as text and never run.
_ROOT_IN_TEXT = lazy_regex(
    r"""(?: package_dir \s*=\s* (?:\{\s*["']{2}\s*:|=) | \bwhere\s*= | \bpythonpath\s*=
          | find_(?:namespace_)?packages\( )
        \s*+ (?: ["']([\w./-]+)["'] | ([\w./ -]++)$ )""",
    re.VERBOSE | re.MULTILINE,
)
_ROOT_SETTINGS = (
    "setuptools.packages.find.where",
    "setuptools.package-dir.",
    "pytest.ini_options.pythonpath",
    "pytest.pythonpath",
    "poetry.packages.from",
    "pdm.build.package-dir",
    "maturin.python-source",
    "uv.build-backend.module-root",
    "hatch.build.targets.wheel.sources",
)
_MAY_SET_ROOT = lazy_regex(
    r"""package-dir|(?:where|pythonpath|from|python-source|module-root|sources|packages)["']? *="""
)
_BROKEN = "\0"  # In place of the roots of a manifest that does not parse.


class Project(NamedTuple):
    """A folder with a manifest, and the folders where its absolute imports start."""

    folder: str
    roots: tuple[str, ...]


def projects(files: Files) -> list[Project]:
    """Find the projects: each folder with a manifest, and always the repository's root."""
    declared: dict[str, list[str]] = {"": []}
    for path in files.named(*BUILDS, "pytest.ini", "tox.ini"):
        folder, name = posixpath.split(path)
        roots = files.derive(find_roots, path, "")
        if roots == [_BROKEN]:
            load(files, path, from_toml)  # This notes the problem.
            roots = []
        if roots or name in BUILDS:
            declared.setdefault(folder, []).extend(roots)
    found = []
    for folder, declared_roots in sorted(declared.items()):
        usual = [] if join_path(folder, "src/__init__.py") in files else ["src"]
        candidates = dict.fromkeys(
            join_path(folder, root) for root in (*declared_roots, ".", *usual)
        )
        found.append(Project(folder, tuple(root for root in candidates if files.has_folder(root))))
    return found


def find_roots(files: Files, path: str, _word: str) -> list[str]:
    """Return the import roots that a manifest sets. A new version or package leaves them alone."""
    text = files.text(path) or ""
    return _roots_in_toml(text) if path.endswith(".toml") else _roots_in_text(text)


def _roots_in_text(text: str) -> list[str]:
    if not any(word in text for word in ("package_dir", "where", "pythonpath", "find_")):
        return []  # Most set no root, and are spared compiling the pattern.
    return [root for pair in _ROOT_IN_TEXT.findall(text) for root in "".join(pair).split()]


def _roots_in_toml(text: str) -> list[str]:
    # Most manifests set no root, and importing the parser is a twentieth of a hook's run.
    if not _MAY_SET_ROOT.search(text):
        return []
    content, problem = from_toml(text)
    if problem:
        return [_BROKEN]
    tools = table(content, "tool")
    roots = [root for setting in _ROOT_SETTINGS for root in _strings(tools, setting.split("."))]
    packages = _strings(tools, ["hatch", "build", "targets", "wheel", "packages"])
    return roots + [posixpath.dirname(package) or "." for package in packages]


def _strings(value: Any, keys: list[str]) -> list[str]:
    if isinstance(value, list):
        return [found for item in value for found in _strings(item, keys)]
    if keys:
        return _strings(value.get(keys[0]), keys[1:]) if isinstance(value, dict) else []
    return [value] if isinstance(value, str) else []


def requires(files: Files, package: str) -> bool:
    """Return whether a manifest or a requirements file lists the package."""
    paths = {*files.named(*BUILDS, "requirements.txt"), *files.starting_with("requirements")}
    return any(files.derive(find_requirement, path, package) for path in sorted(paths))


def find_requirement(files: Files, path: str, package: str) -> list[str]:
    """Return the package if one file lists it, and else nothing."""
    name = re.escape(package).replace("_", "[-_.]")
    listed = re.compile(
        rf"""^[ \t]*{name}\s*(?:$|[\[<>=~!;@#])|(?<!name = )["']{name}\s*["'\[<>=~!;@]""",
        re.IGNORECASE | re.MULTILINE,
    )
    return [package] if listed.search(files.text(path) or "") else []
