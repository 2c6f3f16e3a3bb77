"""Compares the links by key that each file lists with those that the lazy search finds."""

from codegraph.api import context_of
from codegraph.graph.schema import is_key_node
from codegraph.session import retry


def assert_links_agree(repo):
    """Assert that both ways give the same links, for every kind, and return those links."""
    return retry.on_tree(_compare)(context_of(repo.workspace))


def _compare(session):
    graph = session.graph
    paths = [file.path for file in graph.code_files()]
    listed = {link for path in paths for link in graph.keyed.listed_under(path)}
    nodes = {node for path in graph.files.paths for node in graph.with_members(path)}
    nodes.update(node for kind in graph.keyed.node_kinds for node in kind.all_nodes())
    found = set()
    for node in nodes:
        uses = graph.dependents(node)
        if is_key_node(node):
            found.update(uses)
        else:
            found.update(graph.keyed.dependents(node, uses, None))
            found.update(each for each in graph.keyed.held_by(node, None) if is_key_node(each[0]))
    listed, found = ({link[:6] for link in links} for links in (listed, found))
    assert listed <= found, f"The search misses {listed - found}"
    # Middleware reaches an endpoint only in a search, as it has no line among the route's.
    unlisted = {link for link in found - listed if not link[0].startswith("http:")}
    assert not unlisted, f"No file lists {unlisted}"
    return listed
