"""The one public API. Every surface is a thin layer over it."""

import os
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Self, TypeVar, get_args

from codegraph import config, globs
from codegraph.config import Settings
from codegraph.errors import UserError
from codegraph.git.blobs import Unreadable
from codegraph.git.repository import Repository
from codegraph.git.snapshots import Comparison, Snapshot, Snapshots
from codegraph.impact import analysis
from codegraph.impact.delta import Delta
from codegraph.index.files import without
from codegraph.index.graph import Graph
from codegraph.index.indexer import Indexer, with_index
from codegraph.index.targets import Targets
from codegraph.model import (
    Change,
    CheckReport,
    DepsReport,
    ExportLevel,
    GraphExport,
    ImpactReport,
    PathReport,
    Progress,
    Skipped,
    Status,
    TestsReport,
)

T = TypeVar("T")


class Workspace:
    """One worktree, as one reader sees it.

    Each call reads the files and settings as they are then, and holds nothing open afterwards.
    Bad input raises `UserError`.
    """

    def __init__(self, _repository: Repository, _folder: Path, _agent: str | None) -> None:
        self._repository = _repository
        self._folder = _folder
        self._agent = _agent
        self._progress: Progress | None = None
        self._warn: Callable[[str], None] = lambda warning: None

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] = ".",
        agent: str | None = None,
        *,
        progress: Progress | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> Self:
        """`path` is any folder of a worktree. `warn` is told of settings that are not known."""
        folder = Path(path).resolve()
        workspace = cls(Repository.discover(folder), folder, agent)
        workspace._progress = progress
        workspace._warn = warn or workspace._warn
        return workspace

    @property
    def root(self) -> Path:
        return self._repository.root

    def index(self, *, rebuild: bool = False) -> int:
        """Bring the graph up to date now, and return how many files it has."""

        def work(indexer: Indexer) -> int:
            if rebuild:
                indexer.store.clear()
            snapshots = Snapshots(self._repository)
            (files,) = indexer.open(without(snapshots.working(), self._settings().exclude))
            parsed = sum(1 for _ in files.sources())
            indexer.collect([files.snapshot, *snapshots.of_every_worktree()])
            return parsed

        return with_index(self._repository, self._progress, work)

    def status(self) -> Status:
        from codegraph.index.export import links_at

        def work(graph: Graph) -> Status:
            files = graph.files
            reasons = ((path, files.why_skipped(path)) for path in files.paths)
            return Status(
                files=sum(1 for _ in files.sources()),
                symbols=sum(len(files.outline(path).definitions) for path in files.sources()),
                edges=len(links_at(graph, "all", self._progress)),
                traces=0,
                skipped=tuple(Skipped(path=path, reason=why) for path, why in reasons if why),
                unknown=tuple(analysis.blind_spots(files)),
            )

        return self._on_graph(work)

    def export(self, level: ExportLevel = "file") -> GraphExport:
        from codegraph.index.export import export

        if level not in get_args(ExportLevel):
            raise UserError(f"{level!r} is not a level.", hint="Use file, symbol or all.")
        return self._on_graph(lambda graph: export(graph, level, self._progress))

    def deps(self, target: str, *, reverse: bool = False, depth: int | None = 1) -> DepsReport:
        """What the target depends on, or with `reverse` what depends on it."""
        _require_depth(depth)
        return self._on_graph(
            lambda graph: analysis.deps(graph, self._find(graph, target), depth, reverse=reverse)
        )

    def path(self, source: str, target: str) -> PathReport:
        """How a change to `source` reaches `target`."""
        return self._on_graph(
            lambda g: analysis.path_between(g, self._find(g, source), self._find(g, target))
        )

    def impact(
        self,
        targets: Sequence[str] | str = (),
        *,
        change: Change | None = None,
        depth: int | None = None,
        limit: int = 50,
    ) -> ImpactReport:
        """What a change, or a change to the targets, can break. A `limit` of 0 is none."""
        if limit < 0:
            raise UserError(f"The limit is {limit}, but must be 0 or more.")
        return self._on_spread(targets, change, depth, lambda spread: spread.impact(limit))

    def tests(
        self,
        targets: Sequence[str] | str = (),
        *,
        change: Change | None = None,
        depth: int | None = None,
    ) -> TestsReport:
        """The test files worth running, likeliest to fail first."""
        return self._on_spread(targets, change, depth, analysis.Spread.tests)

    def check(self, change: Change | None = None) -> CheckReport:
        """What the change breaks. Without one: the working tree against HEAD."""

        def work(delta: Delta, settings: Settings) -> CheckReport:
            def is_hidden(paths: list[str]) -> bool:
                excluded = any(map(globs.matcher(settings.exclude), paths))
                return excluded or self._repository.ignores_any(paths)

            return analysis.check(delta, settings.ignore, settings.fail_on, is_hidden)

        return self._on_change(change or Change.working(), work)

    def _settings(self) -> Settings:
        settings = config.read_settings(self.root)
        for warning in settings.warnings:
            self._warn(warning)
        return settings

    def _find(self, graph: Graph, target: str) -> list[str]:
        return Targets(graph, self.root, self._folder).find(target)

    def _on_graph(self, work: Callable[[Graph], T]) -> T:
        exclude = self._settings().exclude
        snapshot = without(Snapshots(self._repository).working(), exclude)
        return with_index(
            self._repository, self._progress, lambda i: work(Graph(*i.open(snapshot)))
        )

    def _on_change(self, change: Change, work: Callable[[Delta, Settings], T]) -> T:
        own_settings = self._settings()
        sides = Snapshots(self._repository).compare(change)

        def compare(indexer: Indexer) -> T:
            # With the older side's settings, a change cannot switch off its own check.
            settings = _settings_of(sides, indexer) if change._form == "diff" else own_settings
            snapshots: list[Snapshot] = [sides.old, sides.new, *filter(None, [sides.merged])]
            old, new, *merged = indexer.open(*(without(s, settings.exclude) for s in snapshots))
            return work(Delta(old, new, merged[0] if merged else None), settings)

        return with_index(self._repository, self._progress, compare)

    def _on_spread(
        self,
        targets: Sequence[str] | str,
        change: Change | None,
        depth: int | None,
        work: Callable[[analysis.Spread], T],
    ) -> T:
        _require_depth(depth)
        named = [targets] if isinstance(targets, str) else targets
        if named and change:
            raise UserError("Give either targets or a change, not both.")
        if not named:
            of_change = analysis.Spread.of_change
            return self._on_change(
                change or Change.working(), lambda d, _: work(of_change(d, depth))
            )

        def of_targets(graph: Graph) -> T:
            nodes = [node for target in named for node in self._find(graph, target)]
            return work(analysis.Spread.of_targets(graph, nodes, depth))

        return self._on_graph(of_targets)


def _require_depth(depth: int | None) -> None:
    if depth is not None and depth < 1:
        raise UserError(f"The depth is {depth}, but must be 1 or more.")


def _settings_of(sides: Comparison, indexer: Indexer) -> Settings:
    blob = sides.old.blobs.get(config.FILE_NAME)
    source = f"{config.FILE_NAME} at {(sides.old_commit or '')[:10]}"
    try:
        return config.parse_settings(indexer.reader.read(blob) if blob else None, source)
    except Unreadable as reason:
        raise UserError(f"{source} cannot be read: {reason}.") from None
