"""The repository and the reader of a workspace, which outlast any one call."""

import os
from collections.abc import Callable, Collection
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING

from codegraph import settings as config
from codegraph.base.errors import TokenRefused, UserError
from codegraph.base.record import Record
from codegraph.git.repository import Repository
from codegraph.git.snapshots import Snapshots
from codegraph.memory import local_documents
from codegraph.memory.sharing import prompts
from codegraph.memory.sharing.gate import Memory
from codegraph.memory.sharing.policy import Policy, agent_name
from codegraph.memory.store import ServerOutage
from codegraph.model import Progress
from codegraph.model.changes import CheckReport
from codegraph.session.logins import agent_file, find_logins, worktree_agent
from codegraph.session.policy_layers import policy_layers
from codegraph.settings import TEAM, AgentSettings, Settings
from codegraph.traces.history import MiningLimit

if TYPE_CHECKING:
    from codegraph.git.editor_snapshots import EditorSnapshots
    from codegraph.index.fact_loader import FactCache
    from codegraph.index.warm import WarmIndex
    from codegraph.rules.observer import Observer
    from codegraph.search.embedding import ProvidedEmbedder

# This file changes with each write to a server from this repository.
SERVER_WRITE_MARKER = "written"
_MAX_COMMITS_IN_HOOK = 300  # About a second's work.


class EmbedOptions(Record):
    """What a program that embeds codegraph may set.

    `narrowing` replaces the reader's settings in one more layer of the policy, so it can only hide
    more. A server's token must be for the `tenant` and the `project`. `home` is the root of the
    reader's own worktree, whose policy also applies in the other worktrees.
    """

    session: str | None = None
    narrowing: Callable[[AgentSettings], AgentSettings] | None = None
    observer: "Observer | None" = None
    embedder: "ProvidedEmbedder | None" = None
    tenant: str | None = None
    project: str | None = None
    home: Path | None = None
    searches_for_prompt: bool = False  # If set, no search text is sent to a server.


class RepoContext:
    """One worktree and its reader. It reads the settings and opens memory anew for each call."""

    options = EmbedOptions()
    outage: ServerOutage | TokenRefused | None = (
        None  # Set while a step is retried without the server.
    )
    warm_index: "WarmIndex | None" = None
    mining_limit = MiningLimit()
    # A check passes its findings so far to this before each slow part, in case time runs out there.
    keep_partial_report: Callable[[CheckReport], None] | None = None

    def __init__(
        self,
        repository: Repository,
        folder: Path,
        agent: str | None,
        *,
        all_agents: bool = False,
        progress: Progress | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> None:
        self.repository, self.folder, self.progress = repository, folder, progress
        self.warn = warn or (lambda warning: None)
        self.agent_file = agent_file(repository)
        self.vectors_dir = repository.data_dir / "index" / "vectors"
        self.coverage_file = repository.data_dir / "index" / "coverage"
        self.local_documents_file = repository.data_dir / local_documents.FILE_NAME
        self.logins = find_logins(repository)
        self.reader, self.all_agents = self.resolve_reader(agent), all_agents
        if all_agents and self.logins:
            raise UserError(
                "A team server does not offer --all-agents.",
                hint="Its administrator can run `codegraph admin export`.",
            )
        if all_agents and self.reader != TEAM:
            raise UserError(
                f"--all-agents is for people, and the reader is the agent {self.reader!r}."
            )

    def limit_mining(self, seconds: float | None, max_commits: int = _MAX_COMMITS_IN_HOOK) -> None:
        """Let no call mine for longer, and leave more new commits to a background process."""
        self.mining_limit = MiningLimit(seconds, max_commits)

    def resolve_reader(self, agent: str | None) -> str:
        """Return `agent`, else `$CODEGRAPH_AGENT`, the worktree's or the token's, else `team`."""
        name = agent if agent is not None else os.environ.get("CODEGRAPH_AGENT") or None
        name = worktree_agent(self.repository) if name is None else name
        if name is None:
            return (self.logins and self.logins.default_agent) or TEAM
        return agent_name(name)

    def observer(self) -> "Observer | None":
        """Return the language model that helps to read prose, if one is set up."""
        from codegraph.rules.observer_endpoint import configured_observer

        return self.options.observer or configured_observer(self.repository, self.warn)

    def settings(self) -> Settings:
        """Read `codegraph.toml`, and pass on its warnings."""
        settings = config.read_settings(self.repository.root)
        for warning in settings.warnings:
            self.warn(warning)
        return settings

    def policy(self, settings: Settings) -> Policy:
        """Build the sharing policy from all the layers that apply to this reader here."""
        layers = policy_layers(self.repository, settings, self.warn)
        if (home := self.options.home) and home != self.repository.root:
            layers.append(config.read_settings(home, str(home / config.FILE_NAME)))
        if narrow := self.options.narrowing:
            own = settings.agents.get(self.reader) or AgentSettings(settings.default_sharing)
            layers.append(settings._replace(agents={**settings.agents, self.reader: narrow(own)}))
        return Policy(layers)

    def memory(self, settings: Settings | None = None, *, empty: bool = False) -> Memory:
        """Open the reader's memory, on the team server if one is set."""
        policy, options = self.policy(settings or self.settings()), self.options
        if self.logins and not empty:
            from codegraph.memory.server_store import RemoteMemory

            login = self.logins.login_for(self.reader)
            login = login._replace(tenant=options.tenant, project=options.project)
            return RemoteMemory(
                login,
                policy,
                self.reader,
                session=options.session,
                outage=self.outage,
                prompt_file=self.repository.data_dir / prompts.FILE_NAME,
                searches_locally=options.searches_for_prompt,
                local_file=self.local_documents_file,
                on_write=self._notify_editors,
            )
        file = None if empty else self.repository.data_dir / "memory.db"
        return Memory(file, policy, self.reader, audits=self.all_agents, session=options.session)

    def _notify_editors(self) -> None:
        """Change a file that editors watch, since a write to a server leaves memory.db alone."""
        with suppress(OSError):
            (self.repository.data_dir / SERVER_WRITE_MARKER).write_bytes(os.urandom(8))

    def resolve_path(self, name: str | os.PathLike[str]) -> Path:
        """Resolve a path from the caller's folder, or from the root if it exists only there."""
        candidates = self.folder / name, self.repository.root / name
        return next(filter(os.path.exists, candidates), candidates[0])

    def snapshots(self) -> Snapshots:
        return Snapshots(self.repository)

    def erase_vectors(self, ids: Collection[str]) -> None:
        """Remove the embeddings of these items, so that nothing of their text stays behind."""
        if ids and self.vectors_dir.exists():
            from codegraph.search.vectors import erase

            erase(self.vectors_dir, ids)


class WarmRepoContext(RepoContext):
    """A context that keeps its index open between calls, for one thread of a long-lived process.

    While it has a `scene`, that stands in for the files on disk.
    """

    warm_index: "WarmIndex"

    def __init__(
        self,
        repository: Repository,
        agent: str | None,
        *,
        progress: Progress | None = None,
        warn: Callable[[str], None] | None = None,
        fact_cache: "FactCache | None" = None,
        pulse: Callable[[], None] = lambda: None,
    ) -> None:
        from codegraph.index.warm import WarmIndex

        super().__init__(repository, Path(repository.root), agent, progress=progress, warn=warn)
        self.scene: EditorSnapshots | None = None
        self._latest: Snapshots | None = None
        self.warm_index = WarmIndex(repository, progress, fact_cache, pulse)

    def snapshots(self) -> Snapshots:
        if self.scene:
            return self.scene
        self._latest = Snapshots(self.repository, self._latest)
        return self._latest

    def close(self) -> None:
        self.warm_index.close()
