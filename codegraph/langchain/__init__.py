"""Middleware, tools and the lifecycle for LangChain agents.

The names in `__all__` are the public API. Every submodule is private.
"""

try:
    from langchain.agents.middleware import ExtendedModelResponse as _  # noqa: F401
except ImportError as error:
    raise ImportError(
        "codegraph.langchain needs LangChain 1.7 or later. "
        "Install the extra: pip install 'codegraph-context[langchain]'"
    ) from error

from codegraph.langchain.config import ContextGraphConfig, EmbeddingConfig
from codegraph.langchain.context_graph import ContextGraph, create_context_graph
from codegraph.langchain.lifecycle import Lifecycle

__all__ = [
    "ContextGraph",
    "ContextGraphConfig",
    "EmbeddingConfig",
    "Lifecycle",
    "create_context_graph",
]
