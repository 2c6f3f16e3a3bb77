"""The observer model at an OpenAI-compatible endpoint, where the user has set one."""

import json
import re
import time
from collections.abc import Callable
from functools import partial

from codegraph.errors import UserError
from codegraph.git.repository import Repository
from codegraph.learning.observer import Observer, Unanswered

_DEFAULT_SECONDS = 20
_MOST_BYTES = 1_000_000


def configured_observer(repository: Repository, warn: Callable[[str], None]) -> Observer | None:
    url = repository.preference("observer", "url")
    if not url:
        return None
    model, key, timeout = (
        repository.preference("observer", n) for n in ("model", "key", "timeout")
    )
    if not model:
        warn(
            "the observer has a URL but no model, so it is not used. Set CODEGRAPH_OBSERVER_MODEL."
        )
        return None
    if timeout and not (re.fullmatch(r"\d{1,4}(?:\.\d+)?", timeout) and float(timeout)):
        raise UserError(f"The observer's timeout is {timeout!r}, but must be 1 to 9999 seconds.")
    return Observer(model, partial(_ask, url, model, key, float(timeout or _DEFAULT_SECONDS)), warn)


def _ask(url: str, model: str, key: str | None, seconds: float, task: str, data: str) -> str:
    import httpx

    from codegraph.forges.transport import client_for, read_body

    messages = [{"role": "system", "content": task}, {"role": "user", "content": data}]
    headers = {"Authorization": f"Bearer {key.strip()}"} if key else {}
    deadline = time.monotonic() + seconds
    try:
        where = httpx.URL(f"{url.rstrip('/').removesuffix('/chat/completions')}/chat/completions")
        with (
            client_for(where, headers, seconds) as http,
            http.stream("POST", where, json={"model": model, "messages": messages}) as response,
        ):
            if response.status_code != 200:
                raise Unanswered(f"HTTP {response.status_code}")
            received = read_body(response, "its answer", _MOST_BYTES, deadline)
    except UserError as error:
        raise Unanswered(error.message.removesuffix(".")) from None
    except httpx.TimeoutException:
        raise Unanswered(f"not within {seconds:g} s") from None
    except (httpx.HTTPError, httpx.InvalidURL, UnicodeError) as error:
        raise Unanswered(type(error).__name__) from None  # Its message may hold the key.
    try:
        return str(json.loads(received)["choices"][0]["message"]["content"])
    except (LookupError, TypeError) as error:
        raise ValueError("not a chat completion") from error
