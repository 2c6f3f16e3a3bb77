"""Connects to a graph database with the Neo4j driver, and explains the driver's errors."""

import logging
import os
import re
import ssl
from collections.abc import Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Any
from urllib.parse import urlsplit

from codegraph.base.errors import UserError, install_hint
from codegraph.base.text import one_line, shorten

if TYPE_CHECKING:
    from neo4j import Session

_URL = re.compile(
    r"(?:bolt|neo4j)(?:\+s|\+ssc)?://"
    r"(?:[\w-]{1,63}(?:\.[\w-]{1,63})*\.?|\[[0-9a-f:.]+\])(?::\d{1,5})?/?",
    re.IGNORECASE | re.ASCII,
)
_VARIABLES = "NEO4J_USERNAME, NEO4J_PASSWORD and NEO4J_DATABASE"
_CONNECT_SECONDS = 5
_RETRY_SECONDS = 5

# Without a handler, Python prints the driver's log of retries and notices to standard error.
logging.getLogger("neo4j").addHandler(logging.NullHandler())


@contextmanager
def connect(url: str) -> Iterator["Session"]:
    """Open a session. The driver's errors, also those of the block, become a `UserError`."""
    _require_plain_url(url)
    try:
        from neo4j import GraphDatabase
        from neo4j.exceptions import DriverError, Neo4jError
    except ImportError:
        raise UserError("The Neo4j driver is not installed.", hint=install_hint("neo4j")) from None

    user, password, database = map(_variable, ("USERNAME", "PASSWORD", "DATABASE"))
    try:
        with (
            GraphDatabase.driver(
                url,
                auth=(user or "neo4j", password) if password else None,
                connection_timeout=_CONNECT_SECONDS,
                connection_acquisition_timeout=_CONNECT_SECONDS,
                max_transaction_retry_time=_RETRY_SECONDS,
                telemetry_disabled=True,
            ) as driver,
            driver.session(database=database) as session,
        ):
            # Unlike a transaction this is not retried, so a bad address fails at once.
            session.run("RETURN 1").consume()
            yield session
    except (DriverError, Neo4jError) as error:
        raise _explain(error, url, [user, password, database]) from None
    except ValueError as error:
        # The driver raises this for a failed look-up of the host that it thinks is permanent.
        if not isinstance(error.__cause__, OSError):
            raise
        raise _explain_lost_connection(error, url) from None


def read(session: "Session", query: str, **parameters: Any) -> list[list[Any]]:
    """Return a query's rows. It runs on a cluster's leader, since the others may lag behind."""
    return session.execute_write(lambda transaction: transaction.run(query, parameters).values())


def _require_plain_url(url: str) -> None:
    """Refuse all but a scheme, a host and a port. No message repeats what may be a password."""
    if "@" in url:
        raise UserError(
            "The database's URL must not hold a user or a password.", hint=f"Set {_VARIABLES}."
        )
    try:
        is_valid = _URL.fullmatch(url) is not None and urlsplit(url).port != 0
    except ValueError:  # The port is too high, or the IPv6 address is wrong.
        is_valid = False
    if not is_valid:
        raise UserError(
            "The database's URL must be like bolt://HOST:PORT, with nothing after the port.",
            hint=f"It may also start with neo4j://, bolt+s:// or neo4j+s://. Set {_VARIABLES}.",
        )


def _variable(suffix: str) -> str | None:
    value = os.environ.get(f"NEO4J_{suffix}")
    if value and not value.isprintable():
        raise UserError(f"NEO4J_{suffix} holds a line break or another unprintable character.")
    return value or None


def _explain(error: Exception, url: str, secrets: list[str | None]) -> UserError:
    from neo4j.exceptions import DriverError

    if isinstance(error, DriverError):
        return _explain_lost_connection(error, url)
    code = getattr(error, "code", None) or ""
    if code.endswith("Security.CredentialsExpired"):
        return UserError(f"The password for {url} has expired.", hint="Change it in the database.")
    if code.endswith("Security.Forbidden"):
        return UserError(
            f"{url} does not allow this user to make the export.",
            hint="The user must be able to read, write, and create indexes and constraints.",
        )
    if ".Security." in code:
        return UserError(
            f"{url} refused the user or the password.",
            hint="Check NEO4J_USERNAME and NEO4J_PASSWORD.",
        )
    if code.endswith("DatabaseNotFound"):
        return UserError(f"{url} has no database of that name.", hint="Check NEO4J_DATABASE.")
    message = one_line(getattr(error, "message", None) or "")
    for secret in sorted(filter(None, secrets), key=len, reverse=True):
        message = message.replace(secret, "***")
    hint = "Run the export again when that is mended, and it will finish the work."
    if code.endswith("ConstraintValidationFailed"):
        hint = "If `--format cypher` or `csv` filled this database, drop its constraints on `id`."
    return UserError(f"{url} refused the export: {shorten(message, 300)} ({code})", hint=hint)


def _explain_lost_connection(error: BaseException, url: str) -> UserError:
    causes = list(_causes(error))
    if any(isinstance(cause, ssl.SSLCertVerificationError) for cause in causes):
        return UserError(
            f"The certificate of {url} is not trusted.",
            hint="Set SSL_CERT_FILE to the certificate of the authority that signed it.",
        )
    reasons = [cause.strerror for cause in causes if isinstance(cause, OSError) and cause.strerror]
    reason = one_line(reasons[-1] if reasons else str(causes[-1])).rstrip(".")
    return UserError(
        f"The database at {url} cannot be reached: {shorten(reason, 200)}.",
        hint="Check that it is running, that this is its Bolt port, and whether it needs +s for "
        "TLS. The next export finishes what this one began.",
    )


def _causes(error: BaseException) -> Iterator[BaseException]:
    yield error
    if isinstance(error, BaseExceptionGroup):
        yield from _causes(error.exceptions[0])
    elif error.__cause__:
        yield from _causes(error.__cause__)
