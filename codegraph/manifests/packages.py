"""From the name that a package is installed under to the names that import it."""

import re
from collections.abc import Iterable

from codegraph.languages.expressions import IMPORT, STEP
from codegraph.languages.facts import Use

_LANGUAGES = {
    "npm": ("typescript", "vue", "svelte"),
    "pypi": ("python",),
    "go": ("go",),
    "maven": ("java", "kotlin"),
    "cargo": ("rust",),
    "nuget": ("csharp",),
    "gem": ("ruby",),
    "composer": ("php",),
}
# Where no rule leads from the one to the other.
_IMPORTED_AS = {
    "attrs": "attr",
    "beautifulsoup4": "bs4",
    "djangorestframework": "rest_framework",
    "grpcio": "grpc",
    "mysqlclient": "mysqldb",
    "opencv-python": "cv2",
    "opencv-python-headless": "cv2",
    "pillow": "pil",
    "protobuf": "google.protobuf",
    "pycryptodome": "crypto",
    "scikit-image": "skimage",
    "scikit-learn": "sklearn",
    "com.google.code.gson:gson": "com.google.gson",
    "com.google.guava:guava": "com.google.common",
    "junit:junit": "org.junit",
    "org.projectlombok:lombok": "lombok",
}


def languages_of(ecosystem: str) -> tuple[str, ...]:
    return _LANGUAGES[ecosystem]


def import_names(ecosystem: str, package: str) -> set[str]:
    names = {_IMPORTED_AS.get(package, package), package}
    if ecosystem == "pypi":
        bare = re.sub(r"^(?:python-|py-?|django-)|-(?:python|py|binary)$", "", package)
        names |= {bare, bare.replace("-", ""), package.replace("-", ".")}
    elif ecosystem == "npm" and package.startswith("@types/"):
        typed = package.removeprefix("@types/")
        names.add(f"@{typed.replace('__', '/')}" if "__" in typed else typed)
    elif ecosystem == "maven":
        group, _, artifact = package.partition(":")
        # `org.apache.commons:commons-lang3` is `org.apache.commons.lang3`, and not all of them.
        is_family = group in ("org.apache.commons", "org.springframework")
        last = artifact.rpartition("-")[2]
        names |= {f"{group}.{last}" if is_family else group, f"{group.rpartition('.')[0]}.{last}"}
    elif ecosystem == "composer":
        names.add(package.partition("/")[0])
    return names


class Packages:
    """Tells which of some packages an import comes from."""

    def __init__(self, ecosystem: str, packages: Iterable[str]) -> None:
        self._is_path = ecosystem in ("npm", "go")
        self.names = {name: each for each in packages for name in import_names(ecosystem, each)}
        self._by_parts = {self._parts(name): each for name, each in self.names.items()}

    def _parts(self, name: str) -> tuple[str, ...]:
        if self._is_path:
            return tuple(name.partition(STEP)[0].split("/"))
        return tuple(re.split(rf"::|[./\\{STEP}]", name.replace("-", "_").lower()))

    def providing(self, use: Use) -> str | None:
        parts = self._parts(use.expression.removeprefix(IMPORT))
        found = (self._by_parts.get(parts[:end]) for end in range(len(parts), 0, -1))
        return next(filter(None, found), None)
