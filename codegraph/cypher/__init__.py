"""Runs Cypher over a given graph, with the Ladybug engine in a separate process.

`guard` validates a query, `scope` finds what it can match, `subgraph` takes that from the graph,
`projection` lays it out as tables, `dialect` rewrites the query for them, `worker` runs it, and
`values` converts the answer to JSON. None of them fully parses Cypher. The database is in memory
and lasts for one query, so nothing of a reader's memory is ever on disk.
"""
