"""Checks the choices of a program that embeds codegraph, and builds its `EmbedOptions` values."""

import json
import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from typing import Protocol, TypeVar

from codegraph.base.errors import UserError, install_hint
from codegraph.base.files import write_atomically
from codegraph.base.sqlite import file_lock
from codegraph.knowledge.new_entries import as_sequence, checked_text
from codegraph.memory.sharing.policy import agent_name
from codegraph.rules.observer import Chat, NoAnswer, Observer
from codegraph.search import vectors
from codegraph.search.embedding import ProvidedEmbedder
from codegraph.session.context import RepoContext
from codegraph.settings import SHARING, TEAM, AgentSettings

T = TypeVar("T")

_OBSERVER_PAUSE_SECONDS = 60


class EmbeddingProvider(Protocol):
    """An embedding model with LangChain's interface."""

    def embed_documents(self, texts: list[str]) -> list[list[float]]: ...

    def embed_query(self, text: str) -> list[float]: ...


def make_narrowing(
    sharing: str | None, allowed: Sequence[str] | None
) -> Callable[[AgentSettings], AgentSettings] | None:
    """Return a function that restricts an agent's sharing, or None if nothing is restricted.

    A list of allowed agents restricts by itself, whatever `sharing` is.
    """
    if sharing not in (None, *SHARING):
        raise UserError(
            f"context_sharing is {sharing!r}, but must be one of: {', '.join(SHARING)}."
        )
    if sharing == "isolated":
        return lambda own: own._replace(sharing="isolated")
    if allowed is not None:
        names = frozenset(map(agent_name, as_sequence(allowed)))
        return lambda own: own._replace(sharing="selective", allowed_agents=names)
    return (lambda own: own._replace(sharing="selective")) if sharing == "selective" else None


def make_observer(name: str, chat: Chat, seconds: float, warn: Callable[[str], None]) -> Observer:
    """Wrap the program's chat model as an observer, with a time limit for each question."""

    def ask(instructions: str, data: str) -> str:
        try:
            return _call_with_timeout(seconds, lambda: chat(instructions, data))
        except Exception as error:
            raise NoAnswer(type(error).__name__) from None  # Its message may hold an API key.

    return Observer(name, ask, warn, _OBSERVER_PAUSE_SECONDS)


def make_embedder(
    name: str, provider: EmbeddingProvider, dimensions: int, seconds: float
) -> ProvidedEmbedder:
    """Wrap the program's embedding model, with a time limit for each request."""
    if not vectors.can_store():
        raise UserError(
            "`embedding` needs LanceDB, to keep vectors in.", hint=install_hint("semantic")
        )
    return ProvidedEmbedder(
        name,
        dimensions,
        lambda texts: _call_with_timeout(seconds, lambda: provider.embed_documents(texts)),
        lambda text: _call_with_timeout(seconds, lambda: provider.embed_query(text)),
    )


def _call_with_timeout(seconds: float, call: Callable[[], T]) -> T:
    """Wait for a call for so long. A late one cannot be stopped, but does not hold up the exit."""
    outcome: Future[T] = Future()

    def run() -> None:
        try:
            outcome.set_result(call())
        except Exception as error:
            outcome.set_exception(error)

    threading.Thread(target=run, daemon=True).start()
    return outcome.result(seconds)


def admit_agent(context: RepoContext, tenant: str | None, project: str | None) -> None:
    """Refuse an agent whose writes would fail or go astray, at start-up where someone sees it."""
    refuse_team(context.reader)
    if context.logins:
        context.options = context.options._replace(tenant=tenant, project=project)
        context.memory().require_accepted_token()
        return
    context.policy(context.settings()).refuse_typo(context.reader)
    given = {"tenant": tenant, "project": project}
    names = {key: checked_text(name, key, 200) for key, name in given.items() if name is not None}
    if names:
        _claim_repository(context, names)


def refuse_team(reader: str) -> None:
    if reader == TEAM:
        raise UserError("`team` stands for people.", hint="Give the agent a name of its own.")


def _claim_repository(context: RepoContext, names: dict[str, str]) -> None:
    """Tie the repository to the first tenant and project that are named, as it has one memory."""
    file = context.repository.data_dir / "project.json"
    with file_lock(file.with_suffix(".lock")):
        try:
            stored = dict(json.loads(file.read_bytes())) if file.exists() else {}
        except (TypeError, ValueError):
            raise UserError(f"{file} is damaged.", hint="Delete it.") from None
        for key, name in names.items():
            if stored.get(key, name) != name:
                raise UserError(
                    f"This repository's {key} is {stored[key]!r}, and not {name!r}.",
                    hint=f"Give each {key} a clone of its own. To rename this one, edit {file}.",
                )
        if names.keys() - stored.keys():
            write_atomically(file, json.dumps(stored | names).encode())
