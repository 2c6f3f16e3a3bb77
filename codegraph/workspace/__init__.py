"""The one public API. Every surface is a thin layer over it."""

import os
from collections.abc import Callable
from pathlib import Path
from typing import Self

from codegraph.git.repository import Repository
from codegraph.model import Progress
from codegraph.workspace.activity import ActivityMethods
from codegraph.workspace.brain import BrainMethods
from codegraph.workspace.code import CodeMethods
from codegraph.workspace.fetching import FetchingMethods
from codegraph.workspace.knowledge import KnowledgeMethods
from codegraph.workspace.learning import LearningMethods
from codegraph.workspace.memory import MemoryMethods
from codegraph.workspace.people import PeopleMethods
from codegraph.workspace.place import Fittings, Place
from codegraph.workspace.query import QueryMethods
from codegraph.workspace.retention import RetentionMethods
from codegraph.workspace.reviews import ReviewMethods
from codegraph.workspace.search import SearchMethods
from codegraph.workspace.sharing import SharingMethods
from codegraph.workspace.sync import SyncMethods
from codegraph.workspace.view import ViewMethods


class Workspace(
    ActivityMethods,
    BrainMethods,
    CodeMethods,
    FetchingMethods,
    KnowledgeMethods,
    LearningMethods,
    MemoryMethods,
    PeopleMethods,
    QueryMethods,
    RetentionMethods,
    ReviewMethods,
    SearchMethods,
    SharingMethods,
    SyncMethods,
    ViewMethods,
):
    """One worktree, as one reader sees it. Make one with `open`.

    Each call reads the files, the history and the settings as they are then, and holds nothing
    open afterwards. Bad input raises `UserError`.
    """

    def __init__(self, _place: Place) -> None:
        self._place = _place

    @classmethod
    def open(
        cls,
        path: str | os.PathLike[str] = ".",
        agent: str | None = None,
        *,
        all_agents: bool = False,
        session: str | None = None,
        progress: Progress | None = None,
        warn: Callable[[str], None] | None = None,
    ) -> Self:
        """`path` is any folder of a worktree.

        The reader is `agent`, else `$CODEGRAPH_AGENT`, else the worktree's agent, else `team`.
        With `all_agents` a person reads everything. `warn` is told of what was passed over.
        `session` labels what is written, in place of `$CODEGRAPH_SESSION`.
        """
        folder = Path(path).resolve()
        place = Place(Repository.discover(folder), folder, agent, all_agents, progress, warn)
        place.fittings = Fittings(session=session)
        return cls(place)

    @property
    def root(self) -> Path:
        return self._place.repository.root

    @property
    def branch(self) -> str | None:
        """None where HEAD is detached."""
        return self._place.repository.branch()

    @property
    def agent(self) -> str:
        """The reader's name."""
        return self._place.reader
