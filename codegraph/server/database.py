"""Connections to PostgreSQL, and transactions that run on behalf of a caller."""

import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, NamedTuple, TypeVar

import psycopg
from psycopg import errors
from psycopg.conninfo import conninfo_to_dict
from psycopg_pool import ConnectionPool, PoolTimeout

from codegraph.base.errors import UserError
from codegraph.base.text import one_line
from codegraph.memory.sharing.policy import Policy
from codegraph.memory.store import ServerOutage
from codegraph.settings import TEAM, AgentSettings, Settings

T = TypeVar("T")
Session = psycopg.Connection[tuple[Any, ...]]

_ATTEMPTS = 4
_WAITING_SECONDS = 2


class Project(NamedTuple):
    id: int
    tenant: str
    name: str
    settings: Settings


class Caller(NamedTuple):
    """Whom a transaction runs for. `token` is the token's id, or None for an administrator.

    `narrowing` replaces the agent's settings in a second layer of the policy, to hide more.
    """

    project: Project
    agent: str = TEAM
    token: str | None = None
    narrowing: Callable[[AgentSettings], AgentSettings] | None = None

    @property
    def settings(self) -> Settings:
        """The project's settings with the agent listed, so its name is not taken for a typo."""
        given = self.project.settings
        own = {self.agent: AgentSettings(given.default_sharing)} if self.agent != TEAM else {}
        return given._replace(agents={**own, **given.agents})

    @property
    def policy(self) -> Policy:
        settings = self.settings
        if not self.narrowing:
            return Policy([settings])
        own = {self.agent: self.narrowing(settings.agents[self.agent])}
        return Policy([settings, settings._replace(agents={**settings.agents, **own})])


def set_locally(session: Session, **settings: str) -> None:
    """Set PostgreSQL settings for this transaction only. `__` in a name stands for a dot."""
    session.execute(
        "SELECT count(set_config(name, value, true)) FROM unnest(%s::text[], %s::text[])"
        " AS given (name, value)",
        ([name.replace("__", ".") for name in settings], list(settings.values())),
    )


def find_pgvector(session: Session) -> None:
    """Add pgvector's schema to the end of the search path, until the transaction ends."""
    session.execute(
        "SELECT set_config('search_path', concat_ws(', ',"
        " nullif(current_setting('search_path'), ''), extnamespace::regnamespace), true)"
        " FROM pg_extension WHERE extname = 'vector'"
    )


def act_as(session: Session, caller: Caller) -> None:
    """Make row-level security apply the caller's policy, until the transaction ends."""
    sees, exceptions = caller.policy.visible_owners(caller.agent)
    quoted = (re.sub(r'["\\]', r"\\\g<0>", name) for name in exceptions)
    set_locally(
        session,
        codegraph__tenant=caller.project.tenant,
        codegraph__project=str(caller.project.id),
        codegraph__agent=caller.agent,
        codegraph__sees=str(sees),
        codegraph__exceptions="{" + ",".join(f'"{name}"' for name in quoted) + "}",
        codegraph__steward=str(caller.token is None),
        statement_timeout="60s" if caller.token else "0",
        # Each query walks an index in order, however stale the statistics are.
        enable_seqscan="off",
        enable_bitmapscan="off",
        jit="off",
    )


@contextmanager
def with_hidden_entries(session: Session) -> Iterator[None]:
    """Give access to the project's hidden entries too, as expiry and forgetting need."""
    (before,) = fetch_one(session, "SELECT current_setting('codegraph.steward')")
    set_locally(session, codegraph__steward="True")
    yield  # An error ends the transaction, and the setting with it.
    set_locally(session, codegraph__steward=before)


def fetch_one(session: Session, query: str, *values: object) -> tuple[Any, ...]:
    """Run a query that has exactly one row, and return that row."""
    (row,) = session.execute(query, values or None).fetchall()
    return row


def _options(url: str) -> dict[str, Any]:
    try:
        given = conninfo_to_dict(url)
    except psycopg.Error:
        # Its message would repeat the password.
        hint = "Give it as in postgresql://USER:PASSWORD@HOST:5432/DATABASE."
        raise UserError("The database's URL is not valid.", hint=hint) from None
    defaults = {"connect_timeout": 5, "application_name": "codegraph", "tcp_user_timeout": 30_000}
    return {key: defaults[key] for key in defaults.keys() - given.keys()} | {
        "client_encoding": "UTF8"
    }


def connect(url: str) -> Session:
    try:
        return psycopg.connect(url, **_options(url))
    except psycopg.Error as error:
        cause = one_line(str(error).partition("\n")[0])
        raise UserError(f"The database cannot be reached: {cause}") from None


class Database:
    """A pool of `size` connections, which outlives a restart of PostgreSQL."""

    def __init__(self, url: str, size: int) -> None:
        self._pool: ConnectionPool[Session] = ConnectionPool(
            url,
            kwargs=_options(url),
            min_size=1,
            max_size=size,
            timeout=_WAITING_SECONDS,
            reconnect_timeout=_WAITING_SECONDS,  # Or its pauses would grow to minutes.
            open=True,
        )

    def close(self) -> None:
        self._pool.close()

    def run(self, work: Callable[[Session], T]) -> T:
        """Run `work` in one transaction, and retry it after a conflict or a lost connection."""
        for _ in range(_ATTEMPTS):
            try:
                with self._pool.connection() as session:
                    return work(session)
            except (errors.UniqueViolation, errors.DeadlockDetected):
                continue
            except PoolTimeout:
                break
            except psycopg.OperationalError as error:
                if error.sqlstate and not error.sqlstate.startswith(("08", "57P")):
                    raise ServerOutage(f"Its database failed ({type(error).__name__}).") from error
                self._pool.check()
        raise ServerOutage("Its database does not answer.")
