"""Answers a language server's questions, on unsaved buffers and from several threads."""

import os
import time
from collections.abc import Callable, Iterable
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

from codegraph import settings as config
from codegraph.git.blame import commits_by_text
from codegraph.git.editor_snapshots import EditorSnapshots
from codegraph.git.repository import Repository
from codegraph.graph import queries
from codegraph.graph.graph import Graph
from codegraph.graph.linker import Budget
from codegraph.graph.schema import Link, node_id, split_id
from codegraph.impact import analysis
from codegraph.index.fact_loader import FactCache
from codegraph.index.warm import Interrupted as Interrupted
from codegraph.languages.core.facts import DEFAULT
from codegraph.languages.formats import mined_format_of
from codegraph.model import Progress
from codegraph.model.changes import Change, ImpactSummary
from codegraph.model.traces import Origin, Trace
from codegraph.operations.retention import UsageTracker
from codegraph.session import ChangeSession, TreeSession, retry
from codegraph.session.context import SERVER_WRITE_MARKER, RepoContext, WarmRepoContext
from codegraph.session.logins import agent_file, find_logins
from codegraph.traces.origins import origin_in

_SAMPLED_FILES, _SAMPLED_USES = 8, 80
_MAX_TRACES, _MAX_CACHED_SYMBOLS = 10, 3000
_OTHERS_SECONDS = 10
_MAX_BLAMED_FILES = 20
_KINDS_WITH_LENS = ("function", "method", "class", "interface", "enum", "type")


class Symbol(NamedTuple):
    """A definition and its lines. A file's top-level code has no `name`."""

    id: str
    path: str
    name: str
    kind: str
    line: int
    last_line: int


class Mention(NamedTuple):
    """A place where `source` names `target`, by the first of the `spellings` that its line has."""

    source: str
    target: str
    path: str
    line: int
    spellings: tuple[list[str], ...]
    is_import: bool = False
    is_in_test: bool = False


class SymbolDetails(NamedTuple):
    """A symbol with its users and traces. If it `is_partial`, it has more users than these."""

    symbol: Symbol
    users: list[Mention]
    is_partial: bool
    traces: list[Trace]
    has_more_traces: bool = False


def is_mined_text(path: str) -> bool:
    """Tell whether a file has traces but no symbols, as a template or configuration does."""
    return mined_format_of(path) is not None


class Worktree:
    """The state that is shared by the threads that serve one worktree."""

    def __init__(self, folder: Path, agent: str | None, base: str | None) -> None:
        self.repository, self.agent = Repository.discover(folder), agent
        self.root = self.repository.root
        self.scratch_dir = self.repository.worktree_data_dir / "editor"
        self.change = Change.base(base) if base else Change.working()
        self.fact_cache, self.usage = FactCache(), UsageTracker()
        # The saved files that were searched, and the users that were found there, by symbol.
        self.cached_users: tuple[EditorSnapshots | None, dict[str, list[Link]]] = None, {}
        # The commits that wrote the lines of the files last hovered in, by HEAD and path.
        self.blames: dict[tuple[str | None, str], dict[str, list[str]]] = {}
        self._main = self.repository.main_worktree() or self.root
        self._has_server = find_logins(self.repository) is not None

    def git_stamp(self) -> object:
        """Return a value that changes with a commit, a checkout or a reset. It runs no git."""
        return _stamp(self.repository.git_dir / name for name in ("HEAD", "index", "logs/HEAD"))

    def others_stamp(self) -> object:
        """Return a value that changes every few seconds while there are other worktrees.

        No cheap sign tells of a person's edit in one. An agent's edit also changes the memory.
        """
        return self.repository.has_other_worktrees and time.monotonic() // _OTHERS_SECONDS

    def memory_stamp(self) -> object:
        """Return a value that changes when memory, the settings or the reader may have changed."""
        data = self.repository.data_dir
        files = [data / "memory.db", data / "memory.db-wal", data / SERVER_WRITE_MARKER]
        files.append(agent_file(self.repository))
        files += (root / config.FILE_NAME for root in (self.root, self._main))
        # The default branch has a policy too. A folder of refs changes with each ref in it.
        refs = ("refs/heads", "refs/remotes/origin", "packed-refs")
        files += (self.repository.common_dir / name for name in refs)
        # What teammates write to a server is looked for once a minute.
        return _stamp(files), self._has_server and time.monotonic() // 60


def _stamp(files: Iterable[Path]) -> object:
    stamps = {}
    for file in files:
        with suppress(OSError):
            if (status := os.stat(file)).st_size:  # Merely reading SQLite makes an empty log.
                stamps[file] = status.st_mtime_ns, status.st_size, status.st_ino
    return stamps


class EditorEngine:
    """The engine for one thread of a language server.

    `pulse` is called often during work, and may wait or raise `Interrupted`.
    """

    def __init__(
        self,
        worktree: Worktree,
        progress: Progress,
        warn: Callable[[str], None],
        pulse: Callable[[], None],
    ) -> None:
        self._worktree = worktree
        self._context = WarmRepoContext(
            worktree.repository,
            worktree.agent,
            progress=progress,
            warn=warn,
            fact_cache=worktree.fact_cache,
            pulse=pulse,
        )

    def close(self) -> None:
        self._context.close()

    def refresh_files(self, earlier: EditorSnapshots | None) -> EditorSnapshots:
        """Index the files as they are now, with their history. Return `earlier` if it holds."""
        self._context.settings()
        scene = EditorSnapshots(self._worktree.repository, self._worktree.change)
        if earlier and scene.has_same_saved_state(earlier):
            return earlier
        context = self.context_for(scene)
        _mine_history(context, scene.change)
        _warm_up(context)
        return scene

    def context_for(self, scene: EditorSnapshots) -> RepoContext:
        """Point this thread's context at these files and the current reader, and return it."""
        self._context.scene = scene
        self._context.reader = self._context.resolve_reader(self._worktree.agent)
        return self._context

    def record_read(self, targets: Iterable[str]) -> None:
        """Note that the user is looking at these files or symbols."""
        self._worktree.usage.record_read(self._context, targets)

    def symbol_at(
        self, scene: EditorSnapshots, path: str, line: int, word: str, earlier: int
    ) -> Symbol | None:
        """Find what a word refers to. `earlier` counts its occurrences before it on the line."""
        return _find_symbol_at(self.context_for(scene), path, line, word, earlier)

    def symbols(self, scene: EditorSnapshots, nodes: Iterable[str]) -> dict[str, Symbol]:
        """Describe those of the nodes that exist."""
        return _describe_symbols(self.context_for(scene), list(nodes))

    def symbols_with_lens(self, scene: EditorSnapshots, path: str) -> list[Symbol]:
        """List the symbols that get a code lens. A test file has none, as nothing depends on it."""
        return _list_symbols_with_lens(self.context_for(scene), path)

    def enclosing_node(self, scene: EditorSnapshots, path: str, line: int) -> str | None:
        """Find the innermost symbol on the line, or else the file, if the graph has that file."""
        return _find_enclosing_node(self.context_for(scene), path, line)

    def traces_on_line(self, scene: EditorSnapshots, path: str, line: int) -> list[Trace]:
        """Find the traces on that very line."""
        return _find_traces_on_line(self.context_for(scene), path, line)

    def has_blame(self, scene: EditorSnapshots, path: str) -> bool:
        """Tell whether `read_blame` has read this file."""
        return (scene.head(), path) in self._worktree.blames

    def read_blame(self, scene: EditorSnapshots, path: str) -> None:
        """Ask git who wrote each line of a file. A long history takes too long for a hover."""
        found = _read_blame(self.context_for(scene), scene.head(), path)
        recent = [*self._worktree.blames.items()][-_MAX_BLAMED_FILES:]
        self._worktree.blames = {**dict(recent), (scene.head(), path): found}

    def origin_of_line(self, scene: EditorSnapshots, path: str, line: int) -> Origin | None:
        """Find the commit that wrote a line, once `read_blame` has read its file."""
        blame = self._worktree.blames.get((scene.head(), path))
        return _find_origin(self.context_for(scene), blame, path, line) if blame else None

    def symbol_details(
        self, scene: EditorSnapshots, node: str, *, at_a_glance: bool = False
    ) -> SymbolDetails | None:
        """Describe a symbol. With `at_a_glance`, users that are not cached are only sampled."""
        return _build_card(self.context_for(scene), self._worktree, scene, node, at_a_glance)

    def users(self, scene: EditorSnapshots, node: str) -> list[Mention]:
        """Find the places that use the node."""
        return _find_mentions(self.context_for(scene), queries.find_references, node)

    def dependencies(self, scene: EditorSnapshots, node: str) -> list[Mention]:
        """Find what the node uses."""
        return _find_mentions(self.context_for(scene), queries.find_used_symbols, node)

    def nearest_impact(self, scene: EditorSnapshots, node: str) -> ImpactSummary:
        """Summarize what a change to the node reaches first."""
        return _summarize_impact(self.context_for(scene), node)

    def likeliest_impact(self, scene: EditorSnapshots, node: str) -> ImpactSummary:
        """Summarize the node's impact, from the stored graph if a quick search stops early.

        That graph is of saved files, so it is not asked while a buffer has unsaved edits.
        """
        summary = self.nearest_impact(scene, node)
        if not summary.partial or scene.working().blobs != scene.saved.working().blobs:
            return summary
        return _summarize_saved_impact(self.context_for(scene), scene, node)


@retry.on_change
def _mine_history(session: ChangeSession) -> object:
    return session.history


@retry.on_tree
def _warm_up(session: TreeSession) -> object:
    """Load the traces once, so that the warm index has their anchors ready."""
    session.warn_and_skip_broken_memory()
    return session.traces


@retry.on_tree
def _find_symbol_at(
    session: TreeSession, path: str, line: int, word: str, earlier: int
) -> Symbol | None:
    node = queries.find_definition(session.graph, path, line, word, earlier)
    return _as_symbol(session.graph, node) if node else None


@retry.on_tree
def _describe_symbols(session: TreeSession, nodes: list[str]) -> dict[str, Symbol]:
    return {node: _as_symbol(session.graph, node) for node in nodes if node in session.graph}


@retry.on_tree
def _list_symbols_with_lens(session: TreeSession, path: str) -> list[Symbol]:
    graph = session.graph
    symbols = (_as_symbol(graph, node) for node in graph.with_members(path)[1:])
    return [] if graph.is_test(path) else [s for s in symbols if s.kind in _KINDS_WITH_LENS]


@retry.on_tree
def _find_enclosing_node(session: TreeSession, path: str, line: int) -> str | None:
    files = session.graph.files
    return node_id(path, files.outline(path).symbol_at(line)) if files.is_source(path) else None


@retry.on_tree
def _find_traces_on_line(session: TreeSession, path: str, line: int) -> list[Trace]:
    session.skip_broken_memory()
    node = node_id(path, session.graph.files.outline(path).symbol_at(line))
    return session.traces.find_on_line(node, line, _MAX_TRACES)


@retry.on_tree
def _read_blame(session: TreeSession, head: str | None, path: str) -> dict[str, list[str]]:
    session.skip_broken_memory()
    repository, ignored = session.history.repository, session.traces.locator.commits.ignored
    return commits_by_text(repository, head, path, ignored) if head else {}


@retry.on_tree
def _find_origin(
    session: TreeSession, blame: dict[str, list[str]], path: str, line: int
) -> Origin | None:
    session.skip_broken_memory()
    texts = [each.strip() for each in session.traces.locator.lines(path)]
    text = "".join(texts[line - 1 : line])
    commits = blame.get(text, []) if text else []
    # If equal lines came or went since the commit, there is no telling which one this is.
    if not commits or len(commits) != texts.count(text):
        return None
    return origin_in(session.traces, commits[texts[: line - 1].count(text)])


@retry.on_tree
def _build_card(
    session: TreeSession, worktree: Worktree, scene: EditorSnapshots, node: str, at_a_glance: bool
) -> SymbolDetails | None:
    graph = session.graph
    if node not in graph:
        return None
    session.skip_broken_memory()
    budget = Budget(_SAMPLED_FILES, _SAMPLED_USES) if at_a_glance else None
    links = _find_users(session, worktree, scene, node, budget)
    traces = session.traces.find_on_nodes([node], limit=_MAX_TRACES + 1, max_mined=_MAX_TRACES + 1)
    is_partial = bool(budget and budget.ran_out)
    symbol, users = _as_symbol(graph, node), _as_mentions(graph, links)
    return SymbolDetails(symbol, users, is_partial, traces[:_MAX_TRACES], len(traces) > _MAX_TRACES)


def _find_users(
    session: TreeSession,
    worktree: Worktree,
    scene: EditorSnapshots,
    node: str,
    budget: Budget | None,
) -> list[Link]:
    """Find the node's users. Those in saved files are cached, so typing starts no new search."""
    (saved,) = session.indexer.open(Graph, scene.saved.working().without(session.settings.exclude))
    if node not in saved:
        return queries.find_references(session.graph, node, budget)
    cached_scene, cache = worktree.cached_users
    if cached_scene is not scene.saved or len(cache) > _MAX_CACHED_SYMBOLS:
        _, cache = worktree.cached_users = scene.saved, {}
    links = cache[node] if node in cache else queries.find_references(saved, node, budget)
    if budget is None:
        cache[node] = links
    if scene.buffers:
        return queries.update_references(links, session.graph, node, scene.buffers)
    return links


@retry.on_tree
def _find_mentions(
    session: TreeSession, find_links: Callable[[Graph, str], Iterable[Link]], node: str
) -> list[Mention]:
    return _as_mentions(session.graph, find_links(session.graph, node))


@retry.on_tree
def _summarize_impact(session: TreeSession, node: str) -> ImpactSummary:
    return analysis.summarize_nodes(session.graph, [node])


@retry.on_tree
def _summarize_saved_impact(
    session: TreeSession, scene: EditorSnapshots, node: str
) -> ImpactSummary:
    # The session's own graph takes every open file for a draft, which is never stored.
    snapshot = scene.saved.working().without(session.settings.exclude)
    (saved,) = session.indexer.open_once(Graph, snapshot)
    return analysis.summarize_wide_walk(saved, [node], session.indexer)


def _as_symbol(graph: Graph, node: str) -> Symbol:
    path, name = split_id(node)
    if definition := graph.definition(node):
        last_line = max(span[4] for span in definition.spans)
        return Symbol(node, path, name, definition.kind, definition.line, last_line)
    return Symbol(node, path, "", "file", 1, 1)


def _as_mentions(graph: Graph, links: Iterable[Link]) -> list[Mention]:
    def spellings(link: Link) -> tuple[list[str], ...]:
        # A constructor is called by its class's name, and a default export by any.
        names = (*split_id(link.target)[1].split(".")[::-1][:2], DEFAULT)
        return tuple(map(graph.files.outline(link.path or "").local_names, names))

    return [
        Mention(
            link.source,
            link.target,
            link.path,
            link.line,
            spellings(link),
            link.kind == "import",
            graph.is_test(link.path),
        )
        for link in links
        if link.path and link.line
    ]
