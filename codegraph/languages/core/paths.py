"""Paths inside a repository, and the projects that its build files define.

A path is relative to the root, which is "", and has forward slashes.
"""

import posixpath
import re
from collections.abc import Iterator
from posixpath import basename, dirname

from codegraph.base.memo import memo, memoized
from codegraph.languages.core.protocol import Files


def join_path(folder: str, relative: str) -> str:
    """Join and normalize a folder and a relative path."""
    path = posixpath.normpath(posixpath.join(folder, relative))
    return "" if path == "." else path


def folders_above(path: str) -> Iterator[str]:
    """Yield the folders that contain a path, from its own up to the root."""
    while path:
        path = path.rpartition("/")[0]
        yield path


def count_shared_folders(path: str, other: str) -> int:
    """Count the folders that contain both paths."""
    return len(set(folders_above(path)).intersection(folders_above(other)))


class BuildProjects:
    """The projects in a repository.

    Each is a folder with a file whose name has one of `endings`.
    """

    def __init__(self, files: Files, endings: tuple[str, ...]) -> None:
        self._files, self._endings = files, endings
        self._words: dict[str, set[str]] = memo()

    @memoized
    def _build_files_by_folder(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for path in self._files.ending_with(*self._endings) if self._endings else ():
            found.setdefault(dirname(path), []).append(path)
        return found

    def folder_of(self, path: str) -> str:
        """Return the folder of the project that a file belongs to."""
        return next(
            (each for each in folders_above(path) if each in self._build_files_by_folder), ""
        )

    def choose_files(self, path: str, candidates: list[str]) -> tuple[list[str], bool]:
        """Choose among the files that define one name, and say whether the choice is certain.

        Files in the project of `path` come first, then those in a project that its build file
        names.
        """
        if len(candidates) < 2:
            return candidates, True
        own = self.folder_of(path)
        folders = {candidate: self.folder_of(candidate) for candidate in candidates}
        chosen = [candidate for candidate in candidates if folders[candidate] == own]
        chosen = chosen or [
            candidate
            for candidate in candidates
            if basename(folders[candidate]) in self._words_in_build_files(own)
        ]
        chosen = chosen or candidates
        return chosen, len({folders[candidate] for candidate in chosen}) == 1

    def _words_in_build_files(self, folder: str) -> set[str]:
        if folder not in self._words:
            texts = (
                self._files.text(path) or "" for path in self._build_files_by_folder.get(folder, ())
            )
            self._words[folder] = {word for text in texts for word in re.findall(r"[\w.-]+", text)}
        return self._words[folder]
