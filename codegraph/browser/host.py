"""The native messaging host, which the browser starts to hand over an address.

Each message is JSON, after its length in four bytes. A request is `{address, done}`, and a reply is
`{done, error}`. `done` lists the clones that have the item, so that a retry leaves them alone.
"""

import json
import struct
import sys
from pathlib import Path
from typing import IO

from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.text import shorten
from codegraph.browser.clones import find_clone, is_opted_in, read_clones
from codegraph.operations.browsing import observe_page
from codegraph.session.context import RepoContext

_LENGTH = struct.Struct("=I")
_MAX_MESSAGE_BYTES = 100_000
_MAX_ERROR_LENGTH = 2000


def encode(message: object) -> bytes:
    body = json.dumps(message).encode()
    return _LENGTH.pack(len(body)) + body


def serve(folder: Path, requests: IO[bytes], replies: IO[bytes]) -> None:
    """Answer each message, until the browser closes the pipe or sends one that is too long."""
    while len(header := requests.read(_LENGTH.size)) == _LENGTH.size:
        (length,) = _LENGTH.unpack(header)
        is_too_long = length > _MAX_MESSAGE_BYTES
        replies.write(encode(_answer(folder, b"" if is_too_long else requests.read(length))))
        replies.flush()
        if is_too_long:
            return


def _answer(folder: Path, body: bytes) -> dict[str, object]:
    try:
        address, done = _parse(body)
        clones = read_clones(folder)
    except UserError as error:
        return {"error": str(error)}
    errors = []
    for root, project in clones.items():
        if root in done or not address.lower().startswith(f"{project.lower()}/"):
            continue
        try:
            _observe_in(root, address)
            done.append(root)
        except (CodegraphError, OSError) as error:
            errors.append(f"{root}: {error}")
        except Exception as error:
            errors.append(f"{root}: Internal error: {type(error).__name__}: {error}")
    return {"done": done, "error": shorten("\n".join(errors), _MAX_ERROR_LENGTH) or None}


def _parse(body: bytes) -> tuple[str, list[object]]:
    try:
        message = json.loads(body)
    except (ValueError, RecursionError):
        message = None
    match message:
        case {"address": str(address), "done": list(done)}:
            return address, done
    raise UserError(
        "codegraph does not understand the extension's message.",
        hint="Run `codegraph init --browser`, and reload the extension.",
    )


def _observe_in(root: str, address: str) -> None:
    if (repository := find_clone(root)) is None:
        raise UserError(
            "This clone was moved or deleted.",
            hint="Run `codegraph init --browser` where it is now, or in any other observed clone.",
        )
    if is_opted_in(repository):
        observe_page(RepoContext(repository, repository.root, None), address)


if __name__ == "__main__":
    serve(Path(sys.argv[1]), sys.stdin.buffer, sys.stdout.buffer)
