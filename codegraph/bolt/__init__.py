"""Brings a live graph database up to date with an exported graph, over the Bolt protocol.

`connection` talks to the database, `owner` finds which of its data is this repository's and this
reader's, and `update` sends the difference. All Cypher here is valid on Neo4j 5 and later.
"""
