"""What Java and Kotlin share. Either may define what the other names."""

from itertools import takewhile

from codegraph.languages import language_name, values
from codegraph.languages.kit import names
from codegraph.languages.kit.rules import PackageRules
from codegraph.languages.values import UNKNOWN, Value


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
