"""Compares what the stored graph gives with what a fresh graph links."""

from collections import Counter

from codegraph.api import context_of
from codegraph.graph.fans import links_in
from codegraph.graph.graph import Graph
from codegraph.graph.schema import is_key_node
from codegraph.graph.shares import best_of, share_of
from codegraph.graph.stored.questions import for_walks, whole_graph
from codegraph.graph.walk import Seed, walk_impacts
from codegraph.index.files import IndexedFiles
from codegraph.selection.stored_ways import open_suite
from codegraph.selection.suite import Suite
from codegraph.selection.tests import Selection
from codegraph.selection.ways import WAYS
from codegraph.selection.ways.way import find_signs
from codegraph.session import retry


def assert_as_if_fresh(workspace, chance, questions=("walks", "links", "tests"), walks=3):
    _compare(context_of(workspace), chance, questions, walks)


def _counted(links):
    return Counter((type(link).__name__, *link) for link in links)


@retry.on_tree
def _compare(session, chance, questions, walks):
    files, indexer = session.graph.files, session.indexer
    fresh = Graph(IndexedFiles(files.snapshot, files.loader))
    nodes = [node for file in fresh.code_files() for node in fresh.with_members(file.path)]
    starts = [[Seed(node)] for node in chance.sample(nodes, min(walks, len(nodes)))]
    if "walks" in questions:
        stored = for_walks(session.graph, indexer)
        assert stored.stored
        visits = dict.fromkeys((node, "") for node in nodes)
        for node, home in (waiting := list(visits)):
            links = fresh.dependents(node, home=home)
            assert _counted(stored.dependents(node, home=home)) == _counted(links), node
            keys = {(each.source, each.home) for each in links if is_key_node(each.source)}
            waiting += keys - visits.keys()
            visits |= dict.fromkeys(keys)
        for seeds in starts:
            depth = chance.choice((None, None, 3))
            first, second = (
                [(each.node, each.score, each.chain()) for each in walk_impacts(g, seeds, depth)]
                for g in (stored, fresh)
            )
            assert first == second, seeds
    if "links" in questions:
        shares = [share_of(fresh, file.path) for file in fresh.code_files()]
        linked = best_of(link for each in shares for link in (*each["symbol"], *each["file"]))
        whole = whole_graph(session.graph, indexer)
        assert _counted(whole.links("all")) == _counted(linked)
        defined = Counter(link for each in shares for link in each["definitions"])
        assert Counter(whole.definitions()) == defined
    if "tests" in questions:
        suites = open_suite(session.graph, indexer), Suite(fresh)
        assert suites[0].tests == suites[1].tests
        _compare_refined(*suites, nodes)
        for seeds in starts:
            first, second = (Selection(s, seeds, (), None).report((), None, "") for s in suites)
            assert first == second, seeds


def _compare_refined(stored, fresh, nodes):
    """Compare each node's links as the ways refine them, and all that their guesses rest on.

    A selection shows only a few.
    """
    ways, readers = ([way(suite) for way in WAYS] for suite in (fresh, stored))
    for node in nodes if stored.stored else ():
        if fans := stored.stored.refine(node, stored.graph.fans(node, None)):
            links = fresh.graph.dependents(node)
            for way in ways:
                links = way.refine(node, links)
            assert _counted(links_in(fans)) == _counted(links), node
            assert stored.stored.signs(node, fans[1:]) == find_signs(ways, node, links), node
        for way, reader in zip(ways, readers, strict=True) if node in fresh.files else ():
            assert (reader.scanned(node) or None) == (way.scan(node) or None), node
            assert (reader.surveyed(node) or None) == (way.survey(node) or None), node
