"""Lets a LangChain program vote on traces, and turn them into rules and skills."""

import asyncio
import threading

from codegraph.agents.middleware.backend import Backend
from codegraph.agents.middleware.steps import Outcome, take_outcome
from codegraph.model.traces import Trace


class Lifecycle:
    """Votes on and evolves the memory that the agent can see. Bad input raises `UserError`.

    One `evolve` promotes traces, prunes them and builds skills. Each method that calls it therefore
    does all three, and saves the results that the other methods have yet to report.
    """

    def __init__(self, _backend: Backend) -> None:
        self._backend, self._lock = _backend, threading.Lock()
        self._unreported: dict[str, str] = {}

    def validate_trace(self, trace_id: str, success: bool, evidence: str | None = None) -> Trace:
        """Vote on a trace, and return it.

        Each piece of evidence counts once. Without evidence, the agent has one vote.
        """
        return self._backend.validate(trace_id, success, evidence).result()

    def synthesize_rules(self) -> list[str]:
        """Evolve memory, and return the ids of the traces that became rules."""
        return self._evolve("promoted")

    def prune_failures(self) -> list[str]:
        """Evolve memory, and return the ids of the traces that became anti-patterns."""
        return self._evolve("pruned")

    def synthesize_skills(self) -> list[str]:
        """Evolve memory, and return the names of all skills."""
        return self._evolve("skills")

    async def avalidate_trace(
        self, trace_id: str, success: bool, evidence: str | None = None
    ) -> Trace:
        return await asyncio.to_thread(self.validate_trace, trace_id, success, evidence)

    async def asynthesize_rules(self) -> list[str]:
        return await asyncio.to_thread(self.synthesize_rules)

    async def aprune_failures(self) -> list[str]:
        return await asyncio.to_thread(self.prune_failures)

    async def asynthesize_skills(self) -> list[str]:
        return await asyncio.to_thread(self.synthesize_skills)

    def _evolve(self, outcome: Outcome) -> list[str]:
        with self._lock:
            return take_outcome(self._backend.evolve().result(), outcome, self._unreported)
