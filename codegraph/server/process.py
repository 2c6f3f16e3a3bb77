"""One server process."""

import logging
import socket
from collections.abc import Callable
from importlib.util import find_spec

import uvicorn

from codegraph.errors import UserError, how_to_install
from codegraph.search.embedding import DEFAULT_MODEL
from codegraph.server.access import Limits
from codegraph.server.preparation import prepared

_MODEL_LIBRARIES = ("onnxruntime", "tokenizers", "huggingface_hub")


def serve(
    url: str, host: str, port: int, limits: Limits, model: str | None, say: Callable[[str], None]
) -> None:
    """It listens once the database is ready. `model` is None for the default, or "off"."""
    model = _model(model)
    prepared(url).close()
    from codegraph.server.app import Service  # Slow to import, so a refusal comes first.

    logging.basicConfig(format="codegraph: %(message)s", level=logging.WARNING)
    logging.getLogger("psycopg.pool").setLevel(logging.ERROR)  # It tells of each attempt.
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=1024)
    except (OSError, OverflowError) as error:
        raise UserError(f"Cannot listen on {host}, port {port}: {error}.") from None
    # Or an answer's body would wait for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    config = uvicorn.Config(
        Service(url, limits, model).app(),
        log_config=None,
        access_log=False,
        server_header=False,
        ws="none",
        timeout_keep_alive=75,
        timeout_graceful_shutdown=10,
    )
    say(f"http://{f'[{host}]' if ':' in host else host}:{listener.getsockname()[1]}")
    uvicorn.Server(config).run([listener])


def _model(named: str | None) -> str | None:
    is_installed = all(map(find_spec, _MODEL_LIBRARIES))
    if named is None:
        return DEFAULT_MODEL if is_installed else None
    if named != "off" and not is_installed:
        raise UserError("Search by meaning is not installed.", hint=how_to_install("semantic"))
    return None if named == "off" else named
