"""A runner loads its settings and set-up files for every test, though no test imports them."""

import re
from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from posixpath import dirname

from codegraph.base.wildcards import glob_matcher
from codegraph.graph.schema import Link, split_id
from codegraph.languages import family_of
from codegraph.languages.core import facts
from codegraph.languages.core.paths import BuildProjects
from codegraph.selection.runners.runner import Runner, SetupFile
from codegraph.selection.ways.way import Way

# Files that other tools load by their names, such as Mocha, Karma, Cypress and Python itself.
_BY_NAME = (
    r"(?:^|/)(?:__mocks__/.*|cypress/support/.*|\.mocharc\.\w+|(?:karma|wdio)\.conf\.\w+"
    r"|(?:cypress|babel|vite)\.config\.\w+|(?:jest|vitest|mocha|test)[-_.]?[sS]etup\.\w+"
    r"|setup[-_]?[tT]ests?\.\w+|(?:site|user)customize\.py|config/(?:initializers/.*"
    r"|environments/test|application|environment|boot)\.rb)$"
)
_FOR_A_WHOLE_ASSEMBLY = ("SetUpFixture", "AssemblyInitialize", "ModuleInitializer")
_PROJECT_FILES = ("package.json", "pyproject.toml", "setup.py", "Gemfile", ".csproj")


class SetupFiles(Way):
    KIND = "setup"

    def watches(self, path: str) -> bool:
        return path in self._named_in_settings or self._is_loaded_by_name(path)

    def guess(self, node: str, signs: Collection[str]) -> Iterable[Link]:
        path = split_id(node)[0]
        if not self._runs_unasked(node):
            return ()
        return self.to_tests(self._tests_loading(path), node, f"their runner loads {path} for each")

    def _runs_unasked(self, node: str) -> bool:
        definition = self.graph.definition(node)
        if definition is None or family_of(split_id(node)[0]) != "python":
            return True
        return bool(definition.flags & facts.AUTOUSE) or "pytest_" in definition.name

    def _tests_loading(self, path: str) -> Iterator[str]:
        for runner, (_, folder, globs) in self._named_in_settings.get(path, ()):
            tests = filter(runner.collects, self.suite.tests_below(folder, runner.FAMILY))
            yield from filter(glob_matcher(folder, globs), tests) if globs else tests
        if path not in self._named_in_settings:
            yield from self.suite.tests_below(self._projects.folder_of(path), family_of(path))

    def _is_loaded_by_name(self, path: str) -> bool:
        if path.endswith(".cs"):
            return any(self.files.mentions(path, f"{e}Attribute") for e in _FOR_A_WHOLE_ASSEMBLY)
        return re.search(_BY_NAME, path) is not None or path in self._required_by_mocha

    @cached_property
    def _projects(self) -> BuildProjects:
        return BuildProjects(self.files, _PROJECT_FILES)

    @cached_property
    def _named_in_settings(self) -> dict[str, list[tuple[Runner, SetupFile]]]:
        """The runners that load each file."""
        found: dict[str, list[tuple[Runner, SetupFile]]] = {}
        for runner in self.suite.runners.values():
            for each in dict.fromkeys(runner.setup_files()):
                found.setdefault(each.path, []).append((runner, each))
        return found

    @cached_property
    def _required_by_mocha(self) -> set[str]:
        """The files that Mocha's settings name, or that a package's scripts preload."""
        own = self.files.named(
            *(f".mocharc.{each}" for each in ("js", "cjs", "json", "yml", "yaml"))
        )
        patterns = dict.fromkeys(own, r"[\w.-]*+(?:/[\w.-]++)++|\w++\.[cm]?[jt]s")
        preloaded = r"(?:--require|--import|--file|--preload| -r)[= ]([\w./-]++)"
        patterns |= dict.fromkeys(self.files.named("package.json"), preloaded)
        return {
            self.graph.linker.evaluator("_.ts")
            .resolver.module(f"{dirname(path) or '.'}/_.ts", f"./{each}")
            .path
            for path, pattern in patterns.items()
            for each in re.findall(rf"(?<![\w./-])(?:{pattern})", self.suite.text(path))
        }
