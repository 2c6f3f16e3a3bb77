"""Puts the middleware, the tools and the lifecycle together on one warm index."""

import logging
import os
from functools import lru_cache, partial
from typing import Any, Self

from langchain.agents.middleware import AgentMiddleware
from langchain_core.language_models import BaseChatModel
from langchain_core.messages import HumanMessage, SystemMessage
from langchain_core.tools import BaseTool

from codegraph.langchain.config import ContextGraphConfig
from codegraph.langchain.lifecycle import Lifecycle
from codegraph.langchain.middleware import ContextGraphMiddleware
from codegraph.langchain.tools import tools_for
from codegraph.workspace import Workspace, options
from codegraph.workspace.desk import Desk
from codegraph.workspace.distilling import distil
from codegraph.workspace.place import Fittings
from codegraph.workspace.readers import reader_for

_log = logging.getLogger("codegraph")


class ContextGraph:
    """Make one with `create_context_graph`. Any number of runs may use it at once."""

    def __init__(self, _desk: Desk, _middleware: ContextGraphMiddleware) -> None:
        self.middleware: list[AgentMiddleware[Any, Any]] = [_middleware]
        self.tools: list[BaseTool] = tools_for(_desk)
        self.lifecycle = Lifecycle(_desk)
        self._open_desks = [_desk]

    def close(self) -> None:
        """Wait for pending writes, and let go of the index. A program that ends need not."""
        while self._open_desks:
            self._open_desks.pop().close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


def create_context_graph(config: ContextGraphConfig) -> ContextGraph:
    """Raises `UserError` for a wrong option, repository or `codegraph.toml`."""
    agent = config.agent
    if agent is None:
        agent = reader_for(os.fspath(config.repository), None, "langchain")
    workspace, fittings = Workspace.open(config.repository, agent), _fittings(config)
    options.admit(workspace, config.tenant, config.project)
    # Each model call would repeat what is wrong with the settings.
    desk = Desk(config.repository, workspace.agent, fittings, lru_cache(100)(_warn))
    desk.submit(Workspace.index)  # So that the first model call need not.
    distilling = partial(distil, observer=fittings.observer)
    return ContextGraph(desk, ContextGraphMiddleware(desk, config, distilling, _warn))


def _warn(warning: str) -> None:
    _log.warning("codegraph: %s", warning)


def _fittings(config: ContextGraphConfig) -> Fittings:
    narrowing = options.narrowing(config.context_sharing, config.allowed_agents)
    fittings = Fittings(narrowing=narrowing, tenant=config.tenant, project=config.project)
    if (model := config.observer) is not None:
        observer = options.observer(
            _name_of(model), partial(_ask, model), config.observer_timeout, _warn
        )
        fittings = fittings._replace(observer=observer)
    if embedding := config.embedding:
        # Two calls may be slow, and leave time to go by keywords.
        provider, seconds = embedding.provider, config.timeout / 3
        embedder = options.embedder(_name_of(provider), provider, embedding.dimensions, seconds)
        fittings = fittings._replace(embedder=embedder)
    return fittings


def _ask(model: BaseChatModel, instructions: str, data: str) -> str:
    return str(model.invoke([SystemMessage(instructions), HumanMessage(data)]).text)


def _name_of(model: object) -> str:
    """Integrations do not agree on what to call the model's name."""
    given = (getattr(model, key, None) for key in ("model", "model_name", "model_id", "deployment"))
    return " ".join(
        dict.fromkeys((type(model).__name__, *(n for n in given if isinstance(n, str))))
    )
