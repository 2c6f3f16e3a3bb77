"""The options that both SDKs share. docs/langchain.md describes each one."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Literal

from codegraph.base.errors import UserError


@dataclass(frozen=True, kw_only=True)
class AgentOptions:
    """The options for one agent that are plain values."""

    agent: str | None = None
    tenant: str | None = None
    project: str | None = None
    domain: str | None = None
    agent_description: str | None = None
    base_system_prompt: str | None = None
    context_sharing: Literal["shared", "selective", "isolated"] | None = None
    allowed_agents: Sequence[str] | None = None
    budget: int = 6000
    timeout: float = 30
    observer_timeout: float = 20

    def __post_init__(self) -> None:
        if type(self.budget) is not int or self.budget < 0:
            raise UserError(f"budget is {self.budget!r}, but must be a whole number, 0 or more.")
        for name in ("timeout", "observer_timeout"):
            seconds = getattr(self, name)
            if not isinstance(seconds, int | float) or not 0 < seconds < math.inf:
                raise UserError(f"{name} is {seconds!r}, but must be a number above 0.")
