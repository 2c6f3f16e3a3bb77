"""Reads and cleans a test's own data in a live graph database, which may hold other data too."""

import os
from collections import Counter

from neo4j import GraphDatabase

from codegraph.base.sqlite import escape_surrogates
from codegraph.cypher.rows import edge_rows, node_rows


class LiveDatabase:
    """`mark` is unique to the test. Give it to each foreign node as its property `test`."""

    def __init__(self, url):
        self.url, self.mark, self._first_commits = url, os.urandom(6).hex(), []
        password = os.environ.get("NEO4J_PASSWORD")
        login = (os.environ.get("NEO4J_USERNAME", "neo4j"), password) if password else None
        self._driver = GraphDatabase.driver(url, auth=login)
        self._name = os.environ.get("NEO4J_DATABASE")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self._driver:
            self.clear()

    def own(self, repo):
        """Give a repository of one commit a history that no other test has."""
        repo.git("commit", "--quiet", "--amend", "-m", f"Start {os.urandom(6).hex()}")
        self._first_commits.append(repo.git("rev-parse", "HEAD"))
        return repo

    def ask(self, query, **parameters):
        found = self._driver.execute_query(
            query, {"mark": self.mark, **parameters}, database_=self._name
        )
        return [tuple(record) for record in found.records]

    def clear(self):
        exports = """
            MATCH (e:CodegraphExport) WHERE e.first_commit IN $commits OR e.name CONTAINS $mark
        """
        for (name,) in self.ask(f"{exports} RETURN e.name", commits=self._first_commits):
            self.ask("MATCH (n:CodegraphNode {codegraph_export: $name}) DETACH DELETE n", name=name)
        self.ask(f"{exports} DELETE e", commits=self._first_commits)
        self.ask("MATCH (n:Ticket {test: $mark}) DETACH DELETE n")

    def contents(self, name, *, with_state=False):
        """Count an export's nodes and their edges, in the form of `expected`."""

        def shown(values):
            kept = (k for k in values if with_state or not k.startswith("codegraph_"))
            return repr(sorted((key, values[key]) for key in kept))

        ours = "MATCH (n:CodegraphNode {codegraph_export: $name})"
        nodes = self.ask(f"{ours} RETURN labels(n), properties(n)", name=name)
        edges = self.ask(f"{ours}-[r]->(m) RETURN type(r), n.id, m.id, properties(r)", name=name)
        tickets = f"{ours}<-[r]-(t:Ticket) RETURN type(r), t.id, n.id, properties(r)"
        edges += self.ask(tickets, name=name)
        return Counter(
            [(*sorted({*labels} - {"CodegraphNode"}), shown(values)) for labels, values in nodes]
            + [(*names, shown(values)) for *names, values in edges]
        )


def expected(graph):
    """Count the nodes and edges that the exported files have."""

    def text(value):
        return escape_surrogates(value) if isinstance(value, str) else value

    def shown(values):
        return repr(sorted((key, text(value)) for key, value in values.items()))

    return Counter(
        [(*row.names, shown({"id": row.ids[0], **row.values})) for row in node_rows(graph)]
        + [(row.names[0], *map(text, row.ids), shown(row.values)) for row in edge_rows(graph)]
    )
