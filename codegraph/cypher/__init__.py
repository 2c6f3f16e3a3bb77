"""Cypher over a graph that is handed in, run by the Ladybug engine in a process of its own.

`guard` admits a query, `projection` lays the graph out as tables, `dialect` words the query for
them, `worker` runs it, and `values` makes the answer plain. None of them parses Cypher.
"""
