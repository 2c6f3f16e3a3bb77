"""Builds the middleware, the tools and the lifecycle, which share one open index."""

import logging
from functools import partial
from typing import Any, Self

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import BaseTool

from codegraph.agents.middleware.backend import CheckoutBackend, Models
from codegraph.agents.middleware.steps import Steps
from codegraph.langchain.backlog import Backlog
from codegraph.langchain.config import ContextGraphConfig
from codegraph.langchain.lifecycle import Lifecycle
from codegraph.langchain.middleware import ContextGraphMiddleware
from codegraph.langchain.tools import build_tools

_log = logging.getLogger("codegraph")


class ContextGraph:
    """The middleware, tools and lifecycle of one agent.

    Make one with `create_context_graph`. Any number of runs may use it at once.
    """

    def __init__(self, _backend: CheckoutBackend, _steps: Steps) -> None:
        self._backlog = Backlog(partial(_log.error, "codegraph: %s"))
        middleware = ContextGraphMiddleware(_steps, self._backlog, _warn)
        self.middleware: list[AgentMiddleware[Any, Any]] = [middleware]
        self.tools: list[BaseTool] = build_tools(_steps)
        self.lifecycle = Lifecycle(_backend)
        self._open_backends = [_backend]

    def close(self) -> None:
        """Wait for pending writes, and release the index. A program that exits can skip this."""
        self._backlog.close()
        while self._open_backends:
            self._open_backends.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def create_context_graph(config: ContextGraphConfig) -> ContextGraph:
    """Create the `ContextGraph` of one agent, and start indexing its repository.

    Raise `UserError` for an invalid option, repository or `codegraph.toml`.
    """
    backend = CheckoutBackend(config.repository, config, _models_in(config), _warn)
    backend.admit()
    backend.start_indexing()
    return ContextGraph(backend, Steps(backend, config))


def _warn(warning: str) -> None:
    _log.warning("codegraph: %s", warning)


def _models_in(config: ContextGraphConfig) -> Models:
    model, embedding = config.observer, config.embedding
    return Models(
        observer=None if model is None else (_model_name(model), partial(_ask_model, model)),
        embedding=None
        if embedding is None
        else (_model_name(embedding.provider), embedding.provider, embedding.dimensions),
    )


def _ask_model(model: BaseChatModel, instructions: str, data: str) -> str:
    return str(model.invoke([SystemMessage(instructions), HumanMessage(data)]).text)


def _model_name(model: object) -> str:
    """Return a model's class and name. Integrations keep the name in different attributes."""
    names = (getattr(model, key, None) for key in ("model", "model_name", "model_id", "deployment"))
    return " ".join(
        dict.fromkeys((type(model).__name__, *(n for n in names if isinstance(n, str))))
    )
