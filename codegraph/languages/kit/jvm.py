"""What Java and Kotlin share. Either may define what the other names."""

import re
from itertools import takewhile

from codegraph.languages import language_name, values
from codegraph.languages.kit import names
from codegraph.languages.kit.rules import PackageRules
from codegraph.languages.protocol import Files
from codegraph.languages.values import UNKNOWN, Value

_TEST_MARKS = ("Test", "ParameterizedTest", "RepeatedTest", "TestFactory", "RunWith")


class JvmRules(PackageRules):
    """No link leads to the other language, but a class that is ported to it is not missing."""

    def declared(self, path: str, package: str, name: str) -> Value | None:
        found = super().declared(path, package, name)
        return found or (UNKNOWN if self._in_either(names.declares_key(package, name)) else None)

    def _in_either(self, key: str) -> bool:
        return any(language_name(path) in ("java", "kotlin") for path in self.files.mentioning(key))

    def external(self, importer: str, specifier: str) -> Value:
        # Source does not say which artifact has a package, so the package stands for it.
        package = list(takewhile(lambda part: not part[:1].isupper(), specifier.split(".")))
        if self._in_either(names.package_key(".".join(package))):
            return UNKNOWN
        is_runtime = not package or package[0] in self.runtime_packages
        return Value(
            values.EXTERNAL, "" if is_runtime else f"pkg:maven/{'.'.join(package)}", specifier
        )


def has_tests(path: str, files: Files, test_name: re.Pattern[str]) -> bool:
    if any(path in files.mentioning(mark) for mark in _TEST_MARKS):
        return True
    # Inherited tests, and those of JUnit 3, Kotest and Spek, have no annotation but a base class.
    definitions = files.outline(path).definitions.values() if test_name.search(path) else ()
    return any(each.bases and not each.owner for each in definitions)
