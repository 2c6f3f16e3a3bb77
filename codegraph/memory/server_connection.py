"""A persistent connection to the team server. It uses http.client, which the hook can afford."""

import json
import time
import weakref
import zlib
from http.client import HTTPConnection, HTTPException, HTTPSConnection
from typing import Any
from urllib.parse import urlsplit

from codegraph.base.errors import CodegraphError, TokenRefused, UserError
from codegraph.base.text import one_line, shorten
from codegraph.memory.server_tokens import Login
from codegraph.memory.store import ServerOutage

BRIEF_SECONDS, PATIENT_SECONDS = 3, 60
_WRITE_RETRY_SECONDS = 8  # How long a write is tried again.
_BACKOFF_SECONDS = 10
_skip_until: dict[str, float] = {}  # One hook makes several calls, and can wait only once.


class _Failed(Exception):
    """A request failed. `is_transient` says that sending it again may succeed."""

    def __init__(self, reason: str, *, may_have_arrived: bool, is_transient: bool = True) -> None:
        super().__init__(reason)
        self.may_have_arrived, self.is_transient = may_have_arrived, is_transient


class Connection:
    """A connection for one thread. `timeout` is how many seconds an answer may take."""

    def __init__(self, login: Login) -> None:
        self.timeout: float = PATIENT_SECONDS
        self._token, self._urls = login.token, list(login.urls)
        self._connections = {url: _new_connection(url) for url in self._urls}
        for connection in self._connections.values():
            weakref.finalize(self, connection.close)
        if self._token and not (self._token.isascii() and self._token.isprintable()):
            raise TokenRefused("The server's token contains invalid characters.")

    def read(self, operation: str, **arguments: object) -> Any:
        """Send a request that changes nothing, trying each of the server's addresses."""
        body, reason = json.dumps(arguments).encode(), ""
        # One more than there are addresses, since an idle connection may have been closed.
        for _ in range(len(self._urls) + 1):
            try:
                return self._request(operation, body)
            except _Failed as failure:
                reason = str(failure)
        raise ServerOutage(f"The server at {self._name} {reason}.")

    def write(self, operation: str, **arguments: object) -> Any:
        """Send a write, and retry it for a while. The server applies it only once."""
        body, deadline = json.dumps(arguments).encode(), time.monotonic() + _WRITE_RETRY_SECONDS
        may_be_written, pause = False, 0.05
        while True:
            try:
                return self._request(operation, body)
            except _Failed as failure:
                may_be_written |= failure.may_have_arrived
                if time.monotonic() > deadline or not failure.is_transient:
                    outcome = "Nothing was written."
                    if may_be_written:
                        outcome = "It may have been written: see `codegraph log` before you repeat."
                    message = f"The server at {self._name} {failure}. {outcome}"
                    raise CodegraphError(message) from None
            time.sleep(pause)
            pause = min(1, 2 * pause)

    @property
    def _name(self) -> str:
        return ", ".join(self._connections)

    def _request(self, operation: str, body: bytes) -> Any:
        try:
            status, content = self._exchange(self._urls[0], operation, body)
            return self._parse_response(status, content)
        except _Failed:
            self._connections[self._urls[0]].close()
            self._urls.append(self._urls.pop(0))
            raise

    def _exchange(self, url: str, operation: str, body: bytes) -> tuple[int, bytes]:
        connection, is_sent = self._connections[url], False
        if time.monotonic() < _skip_until.get(url, 0):
            raise _Failed("does not answer in time", may_have_arrived=False)
        headers = {"Content-Type": "application/json", "Accept-Encoding": "gzip"}
        if self._token:
            headers["Authorization"] = f"Bearer {self._token}"
        try:
            if connection.sock is None:
                connection.connect()
            connection.sock.settimeout(self.timeout)
            is_sent = True
            connection.request("POST", f"{urlsplit(url).path}/v1/{operation}", body, headers)
            response = connection.getresponse()
            content = response.read()
            if response.getheader("Content-Encoding") == "gzip":
                content = zlib.decompress(content, wbits=zlib.MAX_WBITS | 16)
            return response.status, content
        except TimeoutError:
            _skip_until[url] = time.monotonic() + _BACKOFF_SECONDS
            raise _Failed("does not answer in time", may_have_arrived=is_sent) from None
        except (OSError, HTTPException, UnicodeError, zlib.error) as error:
            cause = getattr(error, "strerror", None) or type(error).__name__
            raise _Failed(f"cannot be reached ({cause})", may_have_arrived=is_sent) from None

    def _parse_response(self, status: int, content: bytes) -> Any:
        """Return the result in a response, or raise the error that it reports."""
        try:
            answer = json.loads(content)
            if status == 200:
                return answer["result"]
            message = shorten(one_line(answer["error"]), 500)
        except (ValueError, TypeError, KeyError):
            # A proxy answered for a server that is down, or this is not a codegraph server.
            if status != 401:
                reason, is_down = f"does not answer as codegraph (HTTP {status})", status >= 500
                raise _Failed(reason, may_have_arrived=is_down, is_transient=is_down) from None
            message = "The token is refused."
        if status == 401:
            hint = "Set CODEGRAPH_TOKEN to a token from `codegraph token create`."
            raise TokenRefused(f"{self._name}: {message}", hint=hint)
        if status == 429 or status >= 500:
            reason = f"says: {message.rstrip('.')}"
            raise _Failed(reason, may_have_arrived=status != 429, is_transient=status != 500)
        raise UserError(message)


def _new_connection(url: str) -> HTTPConnection:
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and "@" not in parts.netloc:
            kind = HTTPSConnection if parts.scheme == "https" else HTTPConnection
            return kind(parts.hostname, parts.port or kind.default_port, timeout=BRIEF_SECONDS)
    except (ValueError, HTTPException):
        pass
    # The address is not quoted, since it may hold a password.
    raise TokenRefused(
        "The server's address is not valid.",
        hint="Set CODEGRAPH_SERVER as in https://codegraph.example.com, with no user or password.",
    )
