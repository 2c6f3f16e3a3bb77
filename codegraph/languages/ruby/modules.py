"""Finds the file that a `require` loads, and the names that gems may supply."""

import re
from posixpath import basename, dirname

from codegraph.base.memo import memo, memoized
from codegraph.base.regex import lazy_regex
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.names import normalize_name
from codegraph.languages.core.paths import folders_above, join_path
from codegraph.languages.core.protocol import Files
from codegraph.languages.core.values import UNKNOWN, Value
from codegraph.languages.ruby.runtime import LIBRARIES

_TEST_FOLDER = lazy_regex(r"(?:^|/)(?:tests?|specs?|features)/")
_REQUIRE_PATHS = lazy_regex(r"\.require_paths?\s*(?:=|<<)\s*(?:%w)?([^\n#]*)")
_DEPENDENCY = lazy_regex(r"""(?:^[ \t]*gem|\.add_\w*dependency)[\s(]+(?:["']|%q.)([\w-]+)""", re.M)
_RAILS_GEMS = "rails actioncable actioncontroller actiondispatch actionmailer actionview activejob"
_RAILS_GEMS += " activemodel activerecord activestorage activesupport rack i18n"


def is_test_code(path: str) -> bool:
    """Return whether a file is in a test folder that is not inside `lib`."""
    found = _TEST_FOLDER.search(path)
    return found is not None and "lib" not in path[: found.start()].split("/")


def import_key(specifier: str) -> str:
    """Return the form of a file's or a constant's name under which the two match."""
    return normalize_name(basename(specifier).removesuffix(".rb"))


class LoadPath:
    """Ruby's load path, as far as the gemspecs and the usual folders show it."""

    def __init__(self, files: Files) -> None:
        self._files = files
        self._found: dict[tuple[str, str], Value] = memo()

    @memoized
    def roots(self) -> list[str]:
        """Return the folders that the repository's gems put on the load path."""
        found = []
        for spec in self._files.ending_with(".gemspec"):
            text = " ".join(_REQUIRE_PATHS.findall(self._files.text(spec) or ""))
            folders = re.findall(r"[\w./-]+", text.replace(".freeze", ""))
            found += [join_path(dirname(spec), each) for each in (*folders, "lib")]
        return found

    @memoized
    def _gems(self) -> set[str]:
        """Return the required gems' names, whole and in parts.

        The gem `rack-session` is required as `rack/session`.
        """
        manifests = self._files.ending_with(".gemspec", "Gemfile")
        names = {n for path in manifests for n in _DEPENDENCY.findall(self._files.text(path) or "")}
        names.update(_RAILS_GEMS.split() if names & {"rails", "railties"} else ())
        return {normalize_name(part) for name in names for part in (name, *name.split("-"))}

    def find(self, importer: str, specifier: str) -> Value:
        """Resolve a `require`. A specifier that starts with a dot is relative to the importer."""
        key = (dirname(importer), specifier)
        if key not in self._found:
            self._found[key] = self._search(importer, specifier)
        return self._found[key]

    def _search(self, importer: str, specifier: str) -> Value:
        file = specifier.removesuffix(".rb") + ".rb"
        if specifier.startswith("."):
            path = join_path(dirname(importer), file)
            if path in self._files:
                return Value(values.MODULE, path)
            # The file may be built from a grammar or from C.
            # A MISSING value with no path is reported only if the file existed before.
            is_built = self._files.starting_with(path.removesuffix("rb"))
            return UNKNOWN if is_built else Value(values.MISSING, "", specifier, via="module")
        own = ("lib", "test", "spec") if is_test_code(importer) else ("lib",)
        usual_roots = [join_path(above, each) for above in folders_above(importer) for each in own]
        for root in (*usual_roots, *self.roots):
            if join_path(root, file) in self._files:
                return Value(values.MODULE, join_path(root, file))
        top = specifier.partition("/")[0]
        return Value(values.EXTERNAL, "" if top in LIBRARIES else f"pkg:gem/{top}", specifier)

    def may_load(self, specifier: str) -> bool:
        """Return whether a gem, or a folder added to the load path at run time, may have a file."""
        file = f"/{specifier.removesuffix('.rb')}.rb"
        if any(f"/{path}".endswith(file) for path in self._files.named(basename(file))):
            return True
        return any(normalize_name(part) in self._gems for part in specifier.split("/"))

    def may_supply(self, constant: str) -> bool:
        """Return whether a gem, or a required external file, is named like a constant."""
        key = normalize_name(constant)
        if key in self._gems:
            return True
        importers = self._files.mentioning(facts.IMPORTS_KEY + key)
        for path in (each for each in importers if each.endswith((".rb", ".rake"))):
            for use in self._files.outline(path).imports:
                specifier = ex.split_import(use.expression)[0]
                is_named = key in map(import_key, specifier.split("/"))
                if is_named and self.find(path, specifier).kind == values.EXTERNAL:
                    return True
        return False
