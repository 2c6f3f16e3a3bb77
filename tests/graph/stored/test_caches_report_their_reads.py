"""A plain cache would hide reads from the stored graph, which would then keep outdated links."""

import re

from support.repo import PROJECT

LINKING = (
    *("graph/*.py", "graph/keyed/*.py", "graph/fields/*.py", "graph/templates/*.py"),
    *("languages/*/resolver.py", "languages/*/modules.py", "languages/*/manifests.py"),
    *("languages/python/orm*.py", "languages/core/evaluator.py", "languages/core/routes/*.py"),
)
PLAIN = r"self\.(_\w+): dict\[.*\] = \{\}|@(?:cached_property|cache)\n\s+def (\w+)\(self"
# These last for one evaluation, rest on one syntax tree, or are no part of a stored graph.
HARMLESS = {"_provisional", "_active", "_scopes", "reader.py _texts", "_recorded"}


def test_linking_caches_only_in_memos():
    files = (file for pattern in LINKING for file in (PROJECT / "codegraph").glob(pattern))
    plain = {
        f"{file.name} {name}"
        for file in files
        if file.name not in ("changes.py", "whole.py")  # No task runs these.
        for name in map("".join, re.findall(PLAIN, file.read_text("utf-8")))
        if name not in HARMLESS
    }
    assert plain <= HARMLESS
