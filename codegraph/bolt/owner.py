"""Finds which export in a database belongs to a repository and a reader, and guards its writes.

Each export has one `CodegraphExport` node, which says whose it is and counts its transactions.
"""

from typing import TYPE_CHECKING, Any, NamedTuple

from codegraph.base.errors import UserError
from codegraph.bolt.connection import read
from codegraph.git.remotes import parse_remote
from codegraph.git.repository import Repository

if TYPE_CHECKING:
    from neo4j import ManagedTransaction, Session

# The names are given so that they cannot be taken for somebody else's.
_INDEXES = (
    "CREATE CONSTRAINT codegraph_export_name IF NOT EXISTS "
    "FOR (e:CodegraphExport) REQUIRE e.name IS UNIQUE",
    "CREATE CONSTRAINT codegraph_node_key IF NOT EXISTS "
    "FOR (n:CodegraphNode) REQUIRE n.codegraph_key IS UNIQUE",
    "CREATE INDEX codegraph_node_export IF NOT EXISTS "
    "FOR (n:CodegraphNode) ON (n.codegraph_export)",
)
_EXPORTS = """
    MATCH (e:CodegraphExport {reader: $reader})
    RETURN e.name, e.address, e.first_commit, e.version
"""
_REGISTER = """
    MERGE (e:CodegraphExport {name: $name})
    SET e.reader = $reader, e.address = $address, e.first_commit = $first_commit
"""
_NEXT_VERSION = """
    MATCH (e:CodegraphExport {name: $name})
    SET e.version = coalesce(e.version, 0) + 1
    RETURN e.version
"""


class Identity(NamedTuple):
    """What the clones of a repository have in common. At least one of the two is known."""

    address: str | None
    first_commit: str | None


def identify(repository: Repository) -> Identity:
    """Return where the repository is hosted, and its first commit.

    `upstream` does not count: projects that began as clones of one template may all have it.
    """
    remotes = (repository.try_git("remote") or "").split()
    remote = remotes[0] if len(remotes) == 1 else "origin"
    hosted = parse_remote(repository.try_git("remote", "get-url", "--", remote) or "")
    address = None
    if hosted:
        # The scheme and the port differ between a clone over ssh and one over https.
        host = hosted.site.partition("://")[2].partition(":")[0]
        address = f"{host}/{hosted.project.lower()}"
    first_commit = None
    if not repository.is_shallow and (head := repository.head()):
        first_commit = repository.git("rev-list", "--first-parent", "--max-parents=0", head).strip()
    if not address and not first_commit:
        raise UserError(
            "This repository has no hosted `origin` and no first commit to be known by.",
            hint="Add that remote, make a commit, or run `git fetch --unshallow`.",
        )
    return Identity(address, first_commit)


class Export:
    """One repository's and one reader's part of a database."""

    def __init__(self, session: "Session", identity: Identity, reader: str) -> None:
        self.session = session
        known = {
            name: (Identity(address, first_commit), version or 0)
            for name, address, first_commit, version in read(session, _EXPORTS, reader=reader)
        }
        found = _find_same_repository(identity, {name: each for name, (each, _) in known.items()})
        self.name = found or f"{identity.address or identity.first_commit} {reader}"
        stored, self._version = known.get(self.name, (Identity(None, None), 0))
        if not found:
            for statement in _INDEXES:
                read(session, statement)
        merged = Identity(*(new or old for new, old in zip(identity, stored, strict=True)))
        if merged != stored:
            read(session, _REGISTER, name=self.name, reader=reader, **merged._asdict())

    def read(self, query: str, **parameters: Any) -> list[list[Any]]:
        return read(self.session, query, export=self.name, **parameters)

    def write(self, statement: str, rows: list[Any]) -> None:
        """Run a statement in one transaction, unless another run has written since this one began.

        What this run has read would then be out of date, and it might create an edge twice.
        """

        def work(transaction: "ManagedTransaction") -> None:
            if transaction.run(_NEXT_VERSION, name=self.name).value() != [self._version + 1]:
                raise UserError(
                    "Another export of this repository is writing to the database.",
                    hint="Run this one again when that has finished.",
                )
            transaction.run(statement, export=self.name, rows=rows).consume()

        self.session.execute_write(work)
        self._version += 1


def _find_same_repository(identity: Identity, known: dict[str, Identity]) -> str | None:
    """Compare addresses where both are known, and otherwise first commits.

    So forks stay apart, and a repository keeps its export when it gains a remote.
    """
    address, first_commit = identity
    if address and (same := [name for name, each in known.items() if each.address == address]):
        return min(same)
    related = [
        name for name, each in known.items() if first_commit and each.first_commit == first_commit
    ]
    if unhosted := [name for name in related if not known[name].address]:
        return min(unhosted)
    if address or not related:
        return None
    if len(related) > 1:
        raise UserError(
            "Several repositories in the database began with the same commit as this one.",
            hint="Set the remote `origin` to where this one is hosted.",
        )
    return related[0]
