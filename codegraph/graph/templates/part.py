"""What the parts of this package share."""

from collections.abc import Iterator
from typing import TYPE_CHECKING, cast

from codegraph.base.memo import memo
from codegraph.graph.keyed.kind import GraphChange, KeyAt
from codegraph.languages import language_name
from codegraph.languages.core.evaluator import Evaluator
from codegraph.languages.core.facts import DEFINES_KEY, Key
from codegraph.languages.core.values import Value

if TYPE_CHECKING:
    from codegraph.graph.keyed.templates import Kind
    from codegraph.languages.python.resolver import PythonResolver


class Part:
    """The links of one group of keys, in one snapshot."""

    def __init__(self, kind: "Kind") -> None:
        self.kind, self.graph, self.files = kind, kind.graph, kind.files
        self._settings: dict[str, str] = memo()

    @property
    def evaluator(self) -> Evaluator:
        return self.graph.linker.evaluator(".py")

    def is_model(self, cls: Value) -> bool:
        return cast("PythonResolver", self.evaluator.resolver).frameworks.models.is_model(cls)

    def consumed(self, path: str, *namespaces: str) -> Iterator[KeyAt]:
        return (KeyAt(path, key) for key in self.kind.consumed(path) if key.namespace in namespaces)

    def provided(self, path: str, *namespaces: str) -> Iterator[KeyAt]:
        return (KeyAt(path, key) for key in self.kind.provided(path) if key.namespace in namespaces)

    def defining(self, name: str) -> list[str]:
        """Return the Python files that define a name, other than tests and migrations."""
        paths = self.files.mentioning(DEFINES_KEY + name)
        return [path for path in paths if self.is_application_code(path)]

    def is_application_code(self, path: str) -> bool:
        is_python = language_name(path) == "python" and "/migrations/" not in f"/{path}"
        return is_python and not self.graph.is_test(path)

    def setting_text(self, name: str) -> str:
        """Return the text of the files that assign a setting such as `TEMPLATES`."""
        if name not in self._settings:
            paths = self.files.mentioning(DEFINES_KEY + name)
            self._settings[name] = "\n".join(self.files.text(path) or "" for path in paths)
        return self._settings[name]

    def is_new_in_test(self, before: "Kind", change: GraphChange, use: KeyAt) -> bool:
        """Return whether the change adds a use to a test, to check that the name is gone."""
        if use.path not in change.paths or not self.graph.is_test(use.path):
            return False
        return _without_line(use.key) not in map(_without_line, before.consumed(use.path))


def _without_line(key: Key) -> Key:
    return key._replace(line=0)
