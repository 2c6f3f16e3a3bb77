"""Applies each project's retention period once a day, in whichever process comes first."""

import threading
from contextlib import suppress

from codegraph.errors import CodegraphError
from codegraph.memory.policy import from_plain
from codegraph.server.access import audit
from codegraph.server.database import Caller, Database, Project, Session, set_locally
from codegraph.server.served import AdministeredMemory

_AUDIT_DAYS = 400
_PAUSE_SECONDS = 600


def expire(session: Session, caller: Caller) -> int:
    """For an administrator. Returns how many entries were erased."""
    if erased := len(AdministeredMemory(session, caller).expire(caller.settings.retention_days)):
        audit(session, caller, "expire", f"{erased:,} entries")
    return erased


def keep_up(database: Database, stopping: threading.Event) -> None:
    """For a thread of its own."""
    while not stopping.is_set():
        with suppress(CodegraphError):
            while database.run(_tend_one):
                pass
        stopping.wait(_PAUSE_SECONDS)


def _tend_one(session: Session) -> bool:
    set_locally(session, codegraph__admin="True")
    found = session.execute(
        """UPDATE projects SET tended = now() WHERE id = (
            SELECT id FROM projects WHERE tended < now() - interval '1 day'
            LIMIT 1 FOR NO KEY UPDATE SKIP LOCKED
        ) RETURNING id, tenant, name, policy"""
    ).fetchone()
    if found is None:
        return False
    number, tenant, name, policy = found
    session.execute(
        "DELETE FROM audit WHERE project = %s AND time < now() - %s * interval '1 day'",
        (number, _AUDIT_DAYS),
    )
    caller = Caller(Project(number, tenant, name, from_plain(policy)))
    if caller.settings.retention_days:  # A period of 0 days waits for `expire`.
        expire(session, caller)
    return True
