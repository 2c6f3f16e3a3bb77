"""Finds which export in a database belongs to a repository and a reader, and guards its writes.

Each export has one `CodegraphExport` node, which says whose it is and counts its transactions.
"""

import os
from collections.abc import Mapping
from pathlib import Path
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
    RETURN e.name, e.addresses, e.first_commit, e.last_clone, e.version
"""
_REGISTER = """
    MERGE (e:CodegraphExport {name: $name})
    SET e.reader = $reader, e.addresses = $addresses, e.first_commit = $first_commit,
        e.last_clone = $last_clone
"""
_NEXT_VERSION = """
    MATCH (e:CodegraphExport {name: $name})
    SET e.version = coalesce(e.version, 0) + 1
    RETURN e.version
"""


class Identity(NamedTuple):
    """How a clone is known. It has at least an `address` or a `first_commit`, as its siblings do.

    `clone` is its alone. `upstream` is the address of the repository that it is a fork of.
    """

    address: str | None
    first_commit: str | None
    clone: str | None = None
    upstream: str | None = None


class _Owner(NamedTuple):
    """Whose an export is. It has several addresses if the repository has moved."""

    addresses: list[str]
    first_commit: str | None
    last_clone: str | None


def identify(repository: Repository) -> Identity:
    """Return where the repository is hosted, its first commit, and which clone this is.

    `upstream` is not its address: projects that began as clones of one template may all have it.
    """
    remotes = (repository.try_git("remote") or "").split()
    address = _address_of(repository, remotes[0] if len(remotes) == 1 else "origin")
    first_commit = None
    if not repository.is_shallow and (head := repository.head()):
        first_commit = repository.git("rev-list", "--first-parent", "--max-parents=0", head).strip()
    if not address and not first_commit:
        raise UserError(
            "This repository has no hosted `origin` and no first commit to be known by.",
            hint="Add that remote, make a commit, or run `git fetch --unshallow`.",
        )
    clone = _clone_id(repository.data_dir / "clone-id")
    return Identity(address, first_commit, clone, _address_of(repository, "upstream"))


def _address_of(repository: Repository, remote: str) -> str | None:
    hosted = parse_remote(repository.try_git("remote", "get-url", "--", remote) or "")
    if not hosted:
        return None
    # The scheme and the port differ between a clone over ssh and one over https.
    host = hosted.site.partition("://")[2].partition(":")[0]
    return f"{host}/{hosted.project.lower()}"


def _clone_id(file: Path) -> str | None:
    """Return a random name for this clone, or None if it cannot be kept.

    The inode is part of it, so a folder that is moved keeps its name and a copy gets another.
    """
    try:
        if not file.exists():
            file.parent.mkdir(exist_ok=True)
            file.write_bytes(os.urandom(16))
        return f"{file.read_bytes()[:16].hex()}-{file.stat().st_ino:x}"
    except OSError:
        return None


def open_exports(session: "Session", identity: Identity, reader: str) -> list["Export"]:
    """Return the exports that a clone keeps up to date: its repository's first, and rarely more.

    An export follows the clone that last wrote it to a new address. Otherwise nothing would ever
    take forgotten text out of it. If the new address already has an export, both are kept up.
    """
    owners, versions = {}, {}
    for name, addresses, first_commit, last_clone, version in read(
        session, _EXPORTS, reader=reader
    ):
        owners[name], versions[name] = _Owner(addresses or [], first_commit, last_clone), version
    followed = sorted(name for name, owner in owners.items() if _follows(owner, identity))
    main = _find_same_repository(identity, owners, followed)
    if not main:
        main = f"{identity.address or identity.first_commit} {reader}"
        for statement in _INDEXES:
            read(session, statement)
    stored = owners.get(main, _Owner([], None, None))
    addresses = sorted(filter(None, {*stored.addresses, identity.address}))
    owner = _Owner(addresses, identity.first_commit or stored.first_commit, identity.clone)
    if owner != stored:
        read(session, _REGISTER, name=main, reader=reader, **owner._asdict())
    names = dict.fromkeys((main, *followed))
    return [Export(session, name, versions.get(name) or 0) for name in names]


class Export:
    """One repository's and one reader's part of a database, as it was at `version`."""

    def __init__(self, session: "Session", name: str, version: int) -> None:
        self.session, self.name, self._version = session, name, version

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


def _follows(owner: _Owner, identity: Identity) -> bool:
    """Return whether this clone last wrote an export, and has not since become a fork of it."""
    is_last = identity.clone is not None and owner.last_clone == identity.clone
    return is_last and identity.upstream not in owner.addresses


def _find_same_repository(
    identity: Identity, known: Mapping[str, _Owner], followed: list[str]
) -> str | None:
    """Compare addresses where both are known, then clones, and otherwise first commits.

    So forks stay apart, and a repository keeps its export when it gains a remote or moves.
    """
    address, first_commit = identity.address, identity.first_commit
    if same := [name for name, each in known.items() if address in each.addresses] or followed:
        return min(same)
    related = [
        name for name, each in known.items() if first_commit and each.first_commit == first_commit
    ]
    if unhosted := [name for name in related if not known[name].addresses]:
        return min(unhosted)
    if address or not related:
        return None
    if len(related) > 1:
        raise UserError(
            "Several repositories in the database began with the same commit as this one.",
            hint="Set the remote `origin` to where this one is hosted.",
        )
    return related[0]
