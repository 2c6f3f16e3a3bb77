"""A server's token. It names its agent, so the reader is known while the server is down."""

import os
import re
from typing import NamedTuple


class Login(NamedTuple):
    """`urls` are those of one server's processes. `tenant` and `project` are what is expected."""

    urls: tuple[str, ...]
    token: str
    tenant: str | None = None
    project: str | None = None


def new_token(agent: str) -> str:
    return f"cgt_{agent.encode().hex()}_{os.urandom(24).hex()}"


def agent_in(token: str) -> str | None:
    """What the token says of itself. Only the server knows whether it is true."""
    found = re.fullmatch(r"cgt_((?:[0-9a-f]{2})+)_\w+", token)
    return bytes.fromhex(found[1]).decode(errors="replace") if found else None
