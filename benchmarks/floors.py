"""Does the least work that any tool on Python and tree-sitter must, as a baseline for times."""

import subprocess
import sys

from tree_sitter import Language, Parser
from tree_sitter_python import language


def git_paths(*git_args: str) -> list[bytes]:
    return subprocess.check_output(["git", *git_args]).split(b"\0")[:-1]


def count_identifiers(path: bytes) -> int:
    with open(path, "rb") as source:
        cursor = Parser(Language(language())).parse(source.read()).walk()
    found, descending = 0, True
    while True:
        if descending:
            found += cursor.node.type == "identifier"
        if (descending and cursor.goto_first_child()) or cursor.goto_next_sibling():
            descending = True
        elif cursor.goto_parent():
            descending = False
        else:
            return found


def parse_everything() -> None:
    from multiprocessing import Pool

    with Pool() as pool:
        print(sum(pool.map(count_identifiers, git_paths("ls-files", "-z", "*.py"), 32)))


def parse_what_is_staged() -> None:
    import json
    import sqlite3

    sqlite3.connect(":memory:").close()
    staged = git_paths("diff", "--staged", "--name-only", "-z", "--diff-filter=d", "--", "*.py")
    print(json.dumps(list(map(count_identifiers, staged))))


if __name__ == "__main__":
    parse_everything() if sys.argv[1] == "index" else parse_what_is_staged()
