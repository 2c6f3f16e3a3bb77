"""Tells the files of the test suites, with their helpers and data, from the product's."""

import re
from collections import defaultdict
from collections.abc import Collection, Iterator

from codegraph.graph.file_kinds import is_in_test_folder
from codegraph.graph.graph import Graph
from codegraph.selection.suite import Suite

_FOR_TESTS = (
    r"(?:\w+[_.-])?(?:[Tt]ests?|[Tt]esting|specs?|test[_-]?(?:utils?|helpers?|suite))"
    r"|tests[_-]\w+|test[_-](?:e2e|integration|unit)"
)
_MIN_TEST_SHARE = 0.25


def find_suite_files(graph: Graph) -> set[str]:
    """Return the tests that the runners know, and all else in the folders that serve only them.

    A folder's name is not enough: `django/test/` holds almost no tests, and the product uses it.
    """
    suite, files = Suite(graph), graph.files
    found = {*filter(suite.has_only_tests, suite.tests), *files.named("conftest.py")}
    by_folder: dict[str, list[str]] = defaultdict(list)
    for path in files.paths:
        for folder in _folders_named_for_tests(path):
            by_folder[folder].append(path)
    code = {
        folder: [p for p in paths if files.is_source(p) and not p.endswith("/__init__.py")]
        for folder, paths in by_folder.items()
    }
    for folder, paths in code.items():
        tests = [path for path in paths if path in suite.tests and not _has_subject(graph, path)]
        if len(tests) >= _MIN_TEST_SHARE * len(paths):
            found.update(by_folder[folder])
    for paths in by_folder.values():
        if not found.issuperset(paths) and _is_tied_to_tests_alone(graph, paths, found):
            found.update(paths)
    return found


def _folders_named_for_tests(path: str) -> Iterator[str]:
    folder = ""
    for name in path.split("/")[:-1]:
        folder += f"{name}/"
        if re.fullmatch(_FOR_TESTS, name) or is_in_test_folder(f"{name}/"):
            yield folder


def _has_subject(graph: Graph, test: str) -> bool:
    """Return whether a test lies beside the file that it is named for, as it may in any folder."""
    subject = re.sub(r"[._](?:test|spec)(?=\.\w+$)", "", test)
    return subject != test and subject in graph.files


def _is_tied_to_tests_alone(graph: Graph, paths: Collection[str], tests: set[str]) -> bool:
    """Return whether some files import tests or are imported by them, and by nothing else."""
    inside, is_tied = set(paths), False
    outside = tests - inside
    for path in filter(graph.files.is_source, paths):
        users = {site.path for site in graph.importers(path)} - inside
        if users - tests:
            return False
        imported = (module.path for module, _ in graph.linker.imports(path))
        is_tied = is_tied or bool(users) or not outside.isdisjoint(imported)
    return is_tied
