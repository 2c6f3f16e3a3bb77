"""Searches the newer side of a change for retired names, and judges each line that has one."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from posixpath import basename, dirname

from codegraph.checks.retired import kinds, roles
from codegraph.checks.retired.definitions import RetiredName, is_test_file
from codegraph.checks.retired.text import Mention, Text
from codegraph.git import grep
from codegraph.git.repository import Repository
from codegraph.graph.file_kinds import example_folder_of
from codegraph.graph.keyed.kind import StaleUse, describe_retirement
from codegraph.impact.diff import Diff
from codegraph.languages import family_of, language_name
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values

MAX_NAMES, MAX_FILES = 300, 1000
# No compiler checks a member of a value whose type is not written down.
_DYNAMIC = (".py", ".rb", ".php", ".js", ".jsx", ".mjs", ".cjs")


class Search:
    """One search. `gaps` says what it left out to stay quick."""

    def __init__(self, diff: Diff, repository: Repository) -> None:
        self._diff, self._repository = diff, repository
        self._texts: dict[str, Text] = {}
        self.gaps: list[str] = []

    def stale_uses(self, retired: Sequence[RetiredName]) -> list[StaleUse]:
        """Return the uses of the names that no file defines any more."""
        by_name: dict[str, list[RetiredName]] = defaultdict(list)
        for each in sorted(retired, key=lambda each: (not each.new_name, not each.symbol)):
            by_name[each.name].append(each)
        wanted = list(by_name)[:MAX_NAMES]
        paths_of = self._find_files([n for n in wanted if not all(e.folder for e in by_name[n])])
        for each in (each for name in wanted for each in by_name[name] if each.folder):
            files = self._diff.written
            below = filter(roles.role_of, files.starting_with(f"{each.folder}/"))
            having = (path for path in below if each.name in (files.text(path) or ""))
            paths_of.setdefault(each.name, set()).update(having)
        found, searched = list[StaleUse](), 0
        for name in sorted(paths_of, key=lambda name: len(paths_of[name])):
            if len(self._texts.keys() | paths_of[name]) <= MAX_FILES:
                searched += 1
                texts = list(map(self._text, sorted(paths_of[name])))
                found += [use for each in by_name[name] for use in self._uses(each, texts)]
        if left := len(by_name) - searched:
            self.gaps.append(f"{left:,} of {len(by_name):,} removed names were not searched for")
        paths = {use.path for use in found}
        generated = grep.marked_as_generated(self._repository, paths) if paths else ()
        return [use for use in found if use.path not in generated]

    def _find_files(self, names: list[str]) -> dict[str, set[str]]:
        if not names:
            return {}
        files = self._diff.written
        hits, unstored = grep.find_stored_files(
            self._repository, files.snapshot, names, roles.SKIPPED_PATTERNS
        )
        for path in filter(roles.role_of, unstored):
            text = files.text(path) or ""
            hits += [(path, name) for name in names if name in text]
        paths_of: dict[str, set[str]] = {name: set() for name in names}
        # The match of a longer name hides that of a name which it starts with or contains.
        within = {name: [each for each in names if each in name] for name in names}
        for path, match in hits:
            for name in within.get(match, ()) if roles.role_of(path) else ():
                paths_of[name].add(path)
        return paths_of

    def _text(self, path: str) -> Text:
        if path not in self._texts:
            self._texts[path] = Text(path, self._diff.written.text(path) or "")
        return self._texts[path]

    def _uses(self, retired: RetiredName, texts: Sequence[Text]) -> list[StaleUse]:
        """Return a name's uses, or none if any file shows that it still has a meaning."""
        found, name = [], retired.name
        # Such a use is on a variable named after its class, so most namesakes do not matter.
        names_its_class = retired.kind.needs_unknown_type
        for text in texts:
            if retired.folder and not text.path.startswith(f"{retired.folder}/"):
                continue
            if text.role == roles.LIBRARY and not names_its_class and text.has(name):
                return []
            if text.role in (None, roles.LIBRARY):
                continue
            # Tests imitate libraries and assert that things are gone, so they prove little.
            is_test = is_test_file(self._diff.new, text.path)
            if not is_test and example_folder_of(text.path, self._diff.new.files):
                continue
            counts = not is_test or retired.kind.counts_in_tests
            if retired.symbol and self._is_from_library(retired, text):
                return []
            for mention in text.mentions(name):
                if counts and retired.is_defined_by(text, mention):
                    return []
                if _is_qualified(retired, text, mention) or (
                    counts and self._is_use(retired, text, mention)
                ):
                    message = _describe(retired)
                    found.append(StaleUse(text.path, mention.number, name, message, retired.cause))
        return found

    def _meanings(self, path: str, name: str) -> Iterator[tuple[facts.Use, values.Value]]:
        graph = self._diff.new
        for use in graph.files.uses(path, name) if graph.files.is_source(path) else ():
            yield use, graph.linker.target(path, use)

    def _is_from_library(self, retired: RetiredName, text: Text) -> bool:
        """Return whether a file has a library's namesake, which a use elsewhere may mean too."""
        lines = {
            use.line
            for use, meant in self._meanings(text.path, retired.name)
            if _is_in_package(meant)
            or (meant is values.UNKNOWN and self._is_on_library_result(retired, text, use))
        }
        if not (lines and retired.kind.needs_unknown_type):
            return bool(lines)
        mentions = (each for each in text.mentions(retired.name) if each.number in lines)
        return any(form.matches(text, each) for each in mentions for form in retired.kind.used_by)

    def _is_on_library_result(self, retired: RetiredName, text: Text, use: facts.Use) -> bool:
        """Return whether a Python member is read from what a call such as `requests.get()` gave.

        A file that names the member's class may have asked the library for one of those.
        """
        owner = retired.symbol.rpartition(".")[0].rpartition(".")[2]
        root, *steps = use.expression.split(ex.STEP)
        if not (owner and text.path.endswith(".py") and ex.CALL in steps[:2]):
            return False
        graph = self._diff.new
        start = graph.linker.target(text.path, use._replace(expression=root))
        return _is_in_package(start) and not graph.files.mentions(text.path, owner)

    def _is_use(self, retired: RetiredName, text: Text, mention: Mention) -> bool:
        if text.role == roles.CODE and retired.symbol:
            if family_of(text.path) != family_of(retired.cause.path):
                return False
            if self._is_untyped_use(retired, text.path, mention):
                return True
            if retired.kind.needs_unknown_type and not self._is_unknown(
                retired, text.path, mention
            ):
                return False
        forms = (form for form in retired.kind.used_by if retired.new_name or not form.needs_rename)
        return any(form.matches(text, mention) for form in forms)

    def _is_untyped_use(self, retired: RetiredName, path: str, mention: Mention) -> bool:
        """Return whether a line reads a renamed member from a value of an unknown type."""
        if not (retired.new_name and retired.kind is kinds.MEMBER and path.endswith(_DYNAMIC)):
            return False
        is_member = language_name(path) == "ruby" or re.search(r"(?:\.|->|::)§", mention.line)
        return bool(is_member) and self._is_unknown(retired, path, mention)

    def _is_unknown(self, retired: RetiredName, path: str, mention: Mention) -> bool:
        return any(
            use.line == mention.number and meant is values.UNKNOWN and not use.flags & facts.GUARDED
            for use, meant in self._meanings(path, retired.name)
        )


def _is_in_package(value: values.Value) -> bool:
    return value.kind == values.EXTERNAL and bool(value.path)


def _is_qualified(retired: RetiredName, text: Text, mention: Mention) -> bool:
    """Return whether a string or a setting names a symbol together with its module or class."""
    if not retired.symbol:
        return False
    home = retired.cause.path
    owner = retired.symbol.rpartition(".")[0].rpartition(".")[2]
    holders = [owner] if owner else [basename(home).partition(".")[0], basename(dirname(home))]
    for found in re.finditer(r"(?<!\w)(\w++)(?:[.:#@]|::|\\{1,2})§(?![./]\w)", mention.line):
        before = mention.line[: found.start()]
        is_string = re.search(r"""(?<![\w"'])["'][\w.\\]{0,200}$""", before)
        if found[1] in holders and (is_string or text.role in (roles.CONFIG, roles.SCRIPT)):
            return True
    return False


def _describe(retired: RetiredName) -> str:
    subject, home = f"{retired.kind.noun}`{retired.name}`", retired.cause.path
    if retired.kind in (kinds.RAILS_VIEW, kinds.BLADE_VIEW, kinds.BLADE_COMPONENT):
        return f"{subject} no longer exists: {describe_retirement(retired.cause)}"
    if retired.new_name and retired.new_name != retired.name:
        return f"{subject} was renamed to `{retired.new_name}` in {home}"
    return f"{subject} was removed from {home}"
