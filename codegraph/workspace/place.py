"""Where a workspace is and who reads it. It opens what one call needs."""

import os
from collections.abc import Callable, Mapping
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple, TypeVar

from codegraph import config
from codegraph.config import TEAM, AgentSettings, Settings
from codegraph.errors import CodegraphError, UserError
from codegraph.git.blobs import Unreadable
from codegraph.git.repository import Repository
from codegraph.git.snapshots import Comparison, Snapshots
from codegraph.impact.delta import Delta
from codegraph.index.files import IndexedFiles, without
from codegraph.index.graph import Graph
from codegraph.index.indexer import Indexer, with_index
from codegraph.index.targets import Targets
from codegraph.languages import language_name
from codegraph.learning.rulebook import Rulebook
from codegraph.memory import entries
from codegraph.memory.gate import Memory
from codegraph.memory.policy import Policy, agent_name
from codegraph.model import Change, Progress
from codegraph.sources.anchors import Locator
from codegraph.sources.brain import Brain
from codegraph.sources.history import History
from codegraph.sources.traces import Traces

if TYPE_CHECKING:
    from codegraph.learning.observer import Observer
    from codegraph.search.embedding import ProvidedEmbedder

T = TypeVar("T")


class Fittings(NamedTuple):
    """What a program that embeds codegraph may set. `narrowing` replaces the reader's settings in
    one more layer of the policy, so it can only hide more.
    """

    session: str | None = None
    narrowing: Callable[[AgentSettings], AgentSettings] | None = None
    observer: "Observer | None" = None
    embedder: "ProvidedEmbedder | None" = None


class Place:
    fittings = Fittings()

    def __init__(
        self,
        repository: Repository,
        folder: Path,
        agent: str | None,
        audits: bool,
        progress: Progress | None,
        warn: Callable[[str], None] | None,
    ) -> None:
        self.repository, self.folder, self.progress = repository, folder, progress
        self.warn = warn or (lambda warning: None)
        self.agent_file = _agent_file(repository)
        self.vectors = repository.data_dir / "index" / "vectors"
        self.reader, self._audits = self.reader_now(agent), audits
        if audits and self.reader != TEAM:
            raise UserError(
                f"--all-agents is for people, and the reader is the agent {self.reader!r}."
            )

    def reader_now(self, agent: str | None) -> str:
        named = agent if agent is not None else os.environ.get("CODEGRAPH_AGENT") or None
        named = self.agent_of(self.repository) if named is None else named
        return TEAM if named is None else agent_name(named)

    @staticmethod
    def agent_of(repository: Repository) -> str | None:
        file = _agent_file(repository)
        named = file.read_text(encoding="utf-8", errors="replace") if file.is_file() else ""
        return named.strip() or None

    def observer(self) -> "Observer | None":
        from codegraph.learning.endpoint import configured_observer

        return self.fittings.observer or configured_observer(self.repository, self.warn)

    def settings(self) -> Settings:
        settings = config.read_settings(self.repository.root)
        for warning in settings.warnings:
            self.warn(warning)
        return settings

    def policy(self, settings: Settings) -> Policy:
        main = self.repository.main_worktree()
        layers = [settings]
        if main and main != self.repository.root:
            layers.insert(0, config.read_settings(main, str(main / config.FILE_NAME)))
        if narrowed := self.fittings.narrowing:
            own = settings.agents.get(self.reader) or AgentSettings(settings.default_sharing)
            layers.append(settings._replace(agents={**settings.agents, self.reader: narrowed(own)}))
        return Policy(layers)

    def memory(self, settings: Settings | None = None, *, empty: bool = False) -> Memory:
        file = None if empty else self.repository.data_dir / "memory.db"
        policy = self.policy(settings or self.settings())
        return Memory(file, policy, self.reader, audits=self._audits, session=self.fittings.session)

    def snapshots(self) -> Snapshots:
        return Snapshots(self.repository)

    def with_index(self, work: Callable[[Indexer], T]) -> T:
        return with_index(self.repository, self.progress, work)

    def on_tree(self, work: Callable[["TreeReading"], T]) -> T:
        settings, snapshots = self.settings(), self.snapshots()
        return self.with_index(lambda i: work(TreeReading(self, settings, i, snapshots)))

    def on_change(self, change: Change, work: Callable[["ChangeReading"], T]) -> T:
        settings, sides = self.settings(), self.snapshots().compare(change)
        return self.with_index(lambda i: work(ChangeReading(self, settings, i, change, sides)))


def _agent_file(repository: Repository) -> Path:
    # Git removes a linked worktree's own folder with the worktree.
    return repository.git_dir / "codegraph" / "agent"


class _Reading:
    """What one call has opened."""

    def __init__(self, place: Place, settings: Settings, indexer: Indexer) -> None:
        self.place, self.settings, self.indexer = place, settings, indexer
        self.memory = place.memory(settings)

    def do_without_broken_memory(self) -> str | None:
        """For the commands that are about code first. Returns what is wrong, if anything is."""
        try:
            self.memory.select(entries.UNDO)
        except CodegraphError as error:
            self.memory = self.place.memory(self.settings, empty=True)
            return f"recorded memory is unavailable: {error.message}"
        return None

    def _history(self, head: str | None) -> History:
        history = History(self.place.repository, self.indexer, head)
        return self.indexer.kept((head, history.boundary), lambda: history)

    def _traces(
        self, history: History, files: IndexedFiles, uncommitted: Callable[[], list[str]]
    ) -> Traces:
        def make() -> Locator:
            return Locator(files, history, list(filter(language_name, uncommitted())))

        locator = self.indexer.kept((history, files), make)
        return Traces(self.place.repository, history, locator, self.memory)


class TreeReading(_Reading):
    """The working tree."""

    def __init__(
        self, place: Place, settings: Settings, indexer: Indexer, snapshots: Snapshots
    ) -> None:
        super().__init__(place, settings, indexer)
        self.snapshots = snapshots

    @cached_property
    def graph(self) -> Graph:
        return self.indexer.graphs(without(self.snapshots.working(), self.settings.exclude))[0]

    @cached_property
    def targets(self) -> Targets:
        def entities() -> dict[str, str]:
            return {key: entity.name for key, entity in self.brain.entities.items()}

        return Targets(self.graph, self.place.repository.root, self.place.folder, entities)

    @cached_property
    def brain(self) -> Brain:
        return self.fresh_brain()

    def fresh_brain(self) -> Brain:
        return Brain(self.memory, self.graph.__contains__, lambda: self.traces)

    @cached_property
    def linked(self) -> Graph:
        """With the recorded links that the reader sees."""
        return self.graph.with_links(self.brain.chained())

    @cached_property
    def history(self) -> History:
        history = self._history(self.snapshots.head())
        history.catch_up()
        return history

    @cached_property
    def rulebook(self) -> Rulebook:
        return self.fresh_rulebook()

    def fresh_rulebook(self) -> Rulebook:
        def today(path: str) -> str:
            if (self.place.repository.root / path).exists():
                return path
            return self.traces.locator.home_of(path)

        return Rulebook(self.settings, self.memory, today)

    def whereabouts(self, lines: Mapping[str, int | None]) -> dict[str, Any]:
        """What a trace on these nodes keeps of where and when it was written."""
        return {
            "anchors": [self.traces.locator.describe(node, line) for node, line in lines.items()],
            "branch": self.place.repository.branch(),
            "head": self.history.head,
        }

    @cached_property
    def traces(self) -> Traces:
        return self.fresh_traces()

    def fresh_traces(self) -> Traces:
        """With what has been written since `traces` was read."""
        files = self.graph.files

        def uncommitted() -> list[str]:
            committed = without(self.snapshots.of(self.history.head), self.settings.exclude)
            return committed.differences(files.snapshot)

        return self._traces(self.history, files, uncommitted)


class ChangeReading(_Reading):
    """The two sides of a change, and the history up to the older."""

    def __init__(
        self, place: Place, settings: Settings, indexer: Indexer, change: Change, sides: Comparison
    ) -> None:
        super().__init__(place, settings, indexer)
        # With the older side's settings, a change cannot switch off its own check.
        self.checking = _settings_of(sides, indexer) if change._form == "diff" else settings
        snapshots = [sides.old, sides.new, *filter(None, [sides.merged])]
        old, new, *merged = indexer.graphs(*(without(s, self.checking.exclude) for s in snapshots))
        self.delta = Delta(old, new, merged[0] if merged else None)
        self.history, self.conflicts = self._history(sides.old_commit), sides.conflicts

    def add_recorded_links(self) -> None:
        def linked(graph: Graph, traces: Callable[[], Traces]) -> Graph:
            return graph.with_links(Brain(self.memory, graph.__contains__, traces).chained())

        delta = self.delta
        delta.old, delta.new = (
            linked(delta.old, lambda: self.before),
            linked(delta.new, lambda: self.after),
        )

    @cached_property
    def before(self) -> Traces:
        return self._traces(self.history, self.delta.old.files, list)

    @cached_property
    def after(self) -> Traces:
        return self._traces(self.history, self.delta.new.files, self.delta.paths.copy)


def _settings_of(sides: Comparison, indexer: Indexer) -> Settings:
    blob = sides.old.blobs.get(config.FILE_NAME)
    source = f"{config.FILE_NAME} at {(sides.old_commit or '')[:10]}"
    try:
        return config.parse_settings(indexer.reader.read(blob) if blob else None, source)
    except Unreadable as reason:
        raise UserError(f"{source} cannot be read: {reason}.") from None
