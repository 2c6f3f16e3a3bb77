"""A plain cache would hide reads from the stored graph, which would then keep outdated links."""

import re

import pytest

from codegraph.api import context_of
from codegraph.graph.graph import Graph
from codegraph.graph.stored.dependents import ListDependents
from codegraph.graph.stored.listing import ListLinks
from codegraph.graph.stored.overlay import StoredGraph
from codegraph.graph.stored.reads import FIRST_TASK
from codegraph.graph.stored.tasks import Runner
from codegraph.graph.stored.uses import LinkUses, ListModuleUses
from codegraph.languages.core import evaluator
from codegraph.selection.stored_ways import FindSigns, RefineLinks, ScanFiles, SurveyFiles
from codegraph.session import retry
from support.linked_projects import PROJECTS
from support.repo import PROJECT

LINKING = (
    *("graph/*.py", "graph/keyed/*.py", "graph/fields/*.py", "graph/templates/*.py"),
    *("languages/*/resolver.py", "languages/*/modules.py", "languages/*/manifests.py"),
    *("languages/python/orm*.py", "languages/core/evaluator.py", "languages/core/routes/*.py"),
)
PLAIN = r"self\.(_\w+): dict\[.*\] = \{\}|@(?:cached_property|cache)\n\s+def (\w+)\(self"
# These last for one evaluation, rest on one syntax tree, or are no part of a stored graph.
HARMLESS = {"_provisional", "_active", "_scopes", "reader.py _texts", "_recorded"}
KINDS = (LinkUses, ListModuleUses, ListDependents, RefineLinks, ListLinks)
KINDS += (ScanFiles, SurveyFiles, FindSigns)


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


def reads_by_task(pairs):
    """Return the reads that each task rests on, itself or through memos."""
    direct = {}
    for pair in memoryview(pairs).cast("Q"):
        direct.setdefault(pair % (1 << 32), set()).add(pair >> 32)

    def reads_of(number):
        return set().union(*map(reads_of, direct[number])) if number in direct else {number}

    return {number: reads_of(number) for number in direct if number >= FIRST_TASK}


@retry.on_tree
def tasks_with_hidden_reads(session):
    """Return the tasks that read something alone on which they do not rest among the others."""
    graph, found = Graph(session.graph.files), []
    stored = StoredGraph(graph, session.indexer)
    for kind in KINDS:
        stored.update(kind)
        subjects = (each for f in graph.code_files() for each in kind.subjects_in(graph, f.path))
        tasks = list(enumerate(subjects, FIRST_TASK))
        together = reads_by_task(Runner(kind, graph.files, stored.tables).run(tasks)[1])
        for number, subject in tasks:
            outcome = Runner(kind, graph.files, stored.tables).run([(number, subject)])
            if not reads_by_task(outcome[1])[number] <= together[number]:
                found.append((kind.__name__, subject))
    return found


@pytest.mark.parametrize("project", PROJECTS)
def test_no_cache_hides_a_read(make, project):
    assert tasks_with_hidden_reads(context_of(make(PROJECTS[project]).workspace)) == []


def test_a_plain_cache_is_noticed(make, monkeypatch):
    monkeypatch.setattr(evaluator, "memo", dict)
    assert tasks_with_hidden_reads(context_of(make(PROJECTS["python"]).workspace))
