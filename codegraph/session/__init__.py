"""What one call has open: the working tree, or the two sides of a change.

A session loads each of its parts on first use, with their modules, and lasts for one step of a
call. `retry` opens sessions from a `RepoContext`.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from codegraph import settings as config
from codegraph.base.errors import UserError
from codegraph.base.text import digest
from codegraph.git.blobs import UnreadableBlob
from codegraph.git.snapshots import Comparison, Snapshot, Snapshots
from codegraph.graph.graph import Graph
from codegraph.impact.diff import Diff, changed_paths
from codegraph.index.files import IndexedFiles
from codegraph.index.indexer import Indexer
from codegraph.languages import language_name
from codegraph.languages.core.manifests import ecosystem_of
from codegraph.memory.entries import Entry
from codegraph.memory.payloads import TraceLocation
from codegraph.memory.sharing.gate import Memory
from codegraph.model.changes import Change
from codegraph.session.logins import worktree_agent
from codegraph.settings import Settings
from codegraph.traces.history import History

if TYPE_CHECKING:
    from codegraph.graph.targets import TargetResolver
    from codegraph.knowledge.documents.visible_documents import Library
    from codegraph.knowledge.entities import EntityGraph
    from codegraph.knowledge.people.identities import People
    from codegraph.rules.rulebook import Rulebook
    from codegraph.session.context import RepoContext
    from codegraph.teamwork.others import OtherWorktrees
    from codegraph.traces.anchors import Locator
    from codegraph.traces.lookup import Traces


class Session:
    """The settings, the open index and the reader's memory, which every session has."""

    def __init__(
        self,
        context: "RepoContext",
        settings: Settings,
        indexer: Indexer,
        memory: Memory | None = None,
    ) -> None:
        self.context, self.settings, self.indexer = context, settings, indexer
        self.memory = memory or context.memory(settings)
        self.mining_limit = context.mining_limit
        self._lacks_memory = False

    def skip_broken_memory(self) -> str | None:
        """Continue with an empty memory if the real one is unreadable, and return the problem.

        This is for commands that are mainly about code.
        """
        if problem := self.memory.read_error():
            self.memory = self.context.memory(self.settings, empty=True)
            self._lacks_memory = True
            return f"recorded memory is unavailable: {problem}"
        return None

    def warn_and_skip_broken_memory(self) -> str | None:
        """Warn and continue with an empty memory if the real one is unreadable."""
        if problem := self.skip_broken_memory():
            self.context.warn(problem)
        return problem

    def other_worktrees(self, own: Snapshot) -> "OtherWorktrees | None":
        """Return the other worktrees as the reader sees them, or None if there are none.

        While a team server cannot be reached its policy is unknown, and nobody's work is shown.
        """
        context = self.context
        if not context.repository.has_other_worktrees:
            return None
        if context.logins and (self._lacks_memory or self.skip_broken_memory()):
            return None
        from codegraph.teamwork.others import OtherWorktrees

        return OtherWorktrees(context.repository, self.indexer, self.memory, own, worktree_agent)

    def _warn_of_broken_manifests(self, files: IndexedFiles, paths: Iterable[str]) -> bool:
        """Warn of the broken manifests among some paths, and return whether there are any."""
        if not (manifests := list(filter(ecosystem_of, paths))):
            return False
        from codegraph.impact.manifests import broken_manifests

        warnings = list(broken_manifests(files, manifests))
        for warning in warnings:
            self.context.warn(warning)
        return bool(warnings)

    def _open_history(self, head: str | None) -> History:
        """Return a commit's history, with the new commits mined as far as the limit allows."""
        opened = History(self.context.repository, self.indexer, head)
        history = self.indexer.cached((head, opened.boundary), lambda: opened)
        history.catch_up(self.mining_limit)
        return history

    def _open_locator(
        self, history: History, files: IndexedFiles, uncommitted: Callable[[], list[str]]
    ) -> "Locator":
        from codegraph.traces.anchors import Locator

        def make_locator() -> Locator:
            return Locator(files, history, list(filter(language_name, uncommitted())))

        return self.indexer.cached((history, files), make_locator)

    def _open_traces(self, history: History, locator: "Locator") -> "Traces":
        from codegraph.traces.lookup import Traces

        return Traces(history, locator, self.memory)


class TreeSession(Session):
    """A session on the working tree."""

    def __init__(
        self,
        context: "RepoContext",
        settings: Settings,
        indexer: Indexer,
        snapshots: Snapshots,
        memory: Memory | None = None,
    ) -> None:
        super().__init__(context, settings, indexer, memory)
        self.snapshots = snapshots

    def reopen(self, indexer: Indexer) -> "TreeSession":
        """Return a session on the same files, settings and memory, with nothing else loaded."""
        session = TreeSession(self.context, self.settings, indexer, self.snapshots, self.memory)
        session.working_snapshot = self.working_snapshot
        return session

    @cached_property
    def working_snapshot(self) -> Snapshot:
        return self.snapshots.working().without(self.settings.exclude)

    @cached_property
    def graph(self) -> Graph:
        return self.indexer.open(Graph, self.working_snapshot)[0]

    @cached_property
    def graph_with_recorded_links(self) -> Graph:
        return self.graph.with_links(self.entity_graph.impact_links())

    @cached_property
    def targets(self) -> "TargetResolver":
        from codegraph.graph.targets import TargetResolver

        def entity_names() -> dict[str, str]:
            return {id: entity.name for id, entity in self.entity_graph.entities.items()}

        return TargetResolver(
            self.graph, self.context.repository.root, self.context.folder, entity_names
        )

    @cached_property
    def entity_graph(self) -> "EntityGraph":
        return self.load_entity_graph()

    def load_entity_graph(self) -> "EntityGraph":
        """Read the entities and recorded links again, including what this session wrote."""
        from codegraph.knowledge.entities import EntityGraph

        exists = self.graph.__contains__
        return EntityGraph(self.memory, exists, lambda: self.traces, lambda: self.library.entities)

    @cached_property
    def library(self) -> "Library":
        from codegraph.knowledge.documents.storage import checkout_id
        from codegraph.knowledge.documents.visible_documents import Library

        checkout = checkout_id(self.context.repository)
        return Library(self.memory, self.graph, lambda: self.entity_graph.recorded, checkout)

    @cached_property
    def people(self) -> "People":
        from codegraph.knowledge.people.identities import People

        return People(self.context.repository, self.history, self.memory)

    @cached_property
    def history(self) -> History:
        return self._open_history(self.snapshots.head())

    @cached_property
    def rulebook(self) -> "Rulebook":
        from codegraph.rules.rulebook import Rulebook

        def current_path(path: str) -> str:
            if (self.context.repository.root / path).exists():
                return path
            return self.traces.locator.current_path(path)

        return Rulebook(self.settings, self.memory, current_path)

    @cached_property
    def traces(self) -> "Traces":
        files = self.graph.files

        def uncommitted() -> list[str]:
            committed = self.snapshots.of(self.history.head).without(self.settings.exclude)
            return committed.differences(files.snapshot)

        return self._open_traces(self.history, self._open_locator(self.history, files, uncommitted))

    def describe_location(self, lines: Mapping[str, int | None]) -> TraceLocation:
        """Return the anchors, branch and commit that a new trace on these nodes stores."""
        return {
            "anchors": [
                self.traces.locator.build_anchor(node, line) for node, line in lines.items()
            ],
            "branch": self.context.repository.branch(),
            "head": self.history.head,
        }

    def warn_of_broken_manifests(self) -> None:
        """Warn of all manifests. Parsing needs a child process, so the valid ones are noted."""
        files, store = self.graph.files, self.indexer.store
        blobs = files.snapshot.blobs
        keys = {p: digest(f"{blobs[p]} {p!r}") for p in files.paths if ecosystem_of(p)}
        known = store.valid_manifests() if keys else set()
        new = [path for path, key in keys.items() if key not in known]
        valid = [keys[path] for path in new if not self._warn_of_broken_manifests(files, [path])]
        if valid and not files.lacks_content:
            store.add_valid_manifests(valid)

    def warn_of_history_gaps(self) -> None:
        for gap in self.history.gaps:
            self.context.warn(f"{gap}.")


class ChangeSession(Session):
    """A session on the two sides of a change, with the history up to the older side."""

    def __init__(
        self,
        context: "RepoContext",
        settings: Settings,
        indexer: Indexer,
        change: Change,
        sides: Comparison,
    ) -> None:
        super().__init__(context, settings, indexer)
        self.change = change
        # With the older side's settings, a change cannot switch off its own check.
        self.check_settings = (
            _older_settings(sides, indexer) if change._form == "diff" else settings
        )
        complete = [sides.old, sides.new, *filter(None, [sides.merged])]
        snapshots = [each.without(self.check_settings.exclude) for each in complete]
        changed_paths(*snapshots[:2])  # A change that is too large is refused before it is parsed.
        old, new, *merged = indexer.open(Graph, *snapshots)
        self.diff = Diff(old, new, merged[0] if merged else None)
        self._old_commit, self.conflicts = sides.old_commit, sides.conflicts

    @cached_property
    def history(self) -> History:
        return self._open_history(self._old_commit)

    def add_recorded_links(self) -> None:
        """Add the recorded links that the reader sees to both graphs of the diff."""
        if self.memory.is_blank:
            return
        from codegraph.knowledge.entities import EntityGraph

        def with_links(graph: Graph, traces: "Callable[[], Traces]") -> Graph:
            return graph.with_links(
                EntityGraph(self.memory, graph.__contains__, traces).impact_links()
            )

        diff = self.diff
        diff.old, diff.new = (
            with_links(diff.old, lambda: self.old_traces),
            with_links(diff.new, lambda: self.new_traces),
        )

    @cached_property
    def locators(self) -> "tuple[Locator, Locator]":
        """What finds the code of traces on the older side, and on the newer."""
        diff, history = self.diff, self.history
        old = self._open_locator(history, diff.old.files, list)
        return old, self._open_locator(history, diff.new.files, diff.paths.copy)

    @cached_property
    def old_traces(self) -> "Traces":
        return self._open_traces(self.history, self.locators[0])

    @cached_property
    def new_traces(self) -> "Traces":
        return self._open_traces(self.history, self.locators[1])

    def warn_of_broken_manifests(self) -> None:
        """Warn of the changed manifests only, so that cost and output follow the change's size."""
        self._warn_of_broken_manifests(self.diff.written, self.diff.paths)


class PendingWrite(NamedTuple):
    """A write to memory that a retried step has prepared, for its caller to make exactly once."""

    session: Session
    action: str
    target: str | None
    entries: Sequence[Entry]

    def commit(self) -> None:
        self.session.memory.write(self.action, self.target, *self.entries)


def _older_settings(sides: Comparison, indexer: Indexer) -> Settings:
    blob = sides.old.blobs.get(config.FILE_NAME)
    source = f"{config.FILE_NAME} at {(sides.old_commit or '')[:10]}"
    try:
        return config.parse_settings(indexer.reader.read(blob) if blob else None, source)
    except UnreadableBlob as reason:
        raise UserError(f"{source} cannot be read: {reason}.") from None
