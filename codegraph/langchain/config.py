"""The options of `create_context_graph`. docs/langchain.md describes each one."""

import os
from dataclasses import dataclass

from langchain_core.embeddings import Embeddings
from langchain_core.language_models import BaseChatModel

from codegraph.agents.middleware.options import AgentOptions
from codegraph.base.errors import UserError


@dataclass(frozen=True)
class EmbeddingConfig:
    """A model for search by meaning, and the length of its vectors."""

    provider: Embeddings
    dimensions: int

    def __post_init__(self) -> None:
        if not all(hasattr(self.provider, name) for name in ("embed_documents", "embed_query")):
            raise UserError("The embedding provider must be a LangChain Embeddings.")
        if type(self.dimensions) is not int or self.dimensions < 1:
            raise UserError(f"dimensions is {self.dimensions!r}, but must be 1 or more.")


@dataclass(frozen=True, kw_only=True)
class ContextGraphConfig(AgentOptions):
    """The options for one agent in one repository.

    `budget` is in characters, and the timeouts are in seconds. `context_sharing` and
    `allowed_agents` can narrow what the settings allow, but never widen it.
    """

    repository: str | os.PathLike[str] = "."
    embedding: EmbeddingConfig | None = None
    observer: BaseChatModel | None = None

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.observer is not None and not hasattr(self.observer, "invoke"):
            raise UserError("The observer must be a chat model.", hint="init_chat_model makes one.")
        if self.embedding is not None and not isinstance(self.embedding, EmbeddingConfig):
            raise UserError("embedding must be an EmbeddingConfig(provider, dimensions).")
