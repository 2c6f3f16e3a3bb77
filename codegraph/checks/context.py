"""The input that every check is given."""

from collections.abc import Callable
from functools import cached_property
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base import globs
from codegraph.checks.broken_uses import BrokenUse, find_broken_uses
from codegraph.checks.findings import RawFinding
from codegraph.checks.retired import Leftovers, find_leftovers
from codegraph.git.repository import Repository
from codegraph.graph.linker import Site
from codegraph.impact.affected_uses import find_affected_uses
from codegraph.impact.diff import Diff
from codegraph.languages import has_typed_literals
from codegraph.memory.sharing.gate import Memory
from codegraph.settings import Settings
from codegraph.traces.history import History

if TYPE_CHECKING:
    from codegraph.checks.absence import Prover
    from codegraph.checks.undone_commits import UndoneCommit
    from codegraph.teamwork.others import OtherWorktrees
    from codegraph.traces.anchors import Locator
    from codegraph.traces.lookup import Traces

_MAX_FILES_TO_RULE_OUT = 20


class Listener(NamedTuple):
    """The memory of whoever is told the findings, and which ids they have been told before."""

    memory: Memory
    knows: Callable[[str], bool]


class CheckContext:
    """A change to check, with the results that several checks share, each found once.

    `history` and `old_traces` are those of the older side of the change.
    `others` are the worktrees to compare it with. A check adds to `gaps` what it had to leave out.
    """

    def __init__(
        self,
        diff: Diff,
        settings: Settings,
        repository: Repository,
        memory: Memory,
        history: Callable[[], History],
        old_traces: "Callable[[], Traces]",
        locators: "Callable[[], tuple[Locator, Locator]]",
        others: "OtherWorktrees | None" = None,
        knows: Callable[[str], bool] | None = None,
    ) -> None:
        self.diff = diff
        self.settings = settings
        self.memory = memory
        self._open_history, self._open_traces = history, old_traces
        self._open_locators = locators
        self.others = others
        self.listener = Listener(memory, knows or (lambda id: False))
        self.gaps: list[str] = []
        self._repository = repository

    def for_trial(self, diff: Diff) -> "CheckContext":
        """Return a context for checking a change whose files are in no commit and on no disk."""
        openers = (self._open_history, self._open_traces, self._open_locators)
        trial = CheckContext(diff, self.settings, self._repository, self.memory, *openers)
        trial.leftovers = Leftovers()  # `git grep` would search other files than those.
        return trial

    @cached_property
    def history(self) -> History:
        """The history up to the older side. The first use mines its new commits."""
        return self._open_history()

    @cached_property
    def traces(self) -> "Traces":
        """The traces on the older side."""
        return self._open_traces()

    @cached_property
    def after(self) -> "Locator":
        """Locates the code of traces on the newer side."""
        return self._open_locators()[1]

    @cached_property
    def affected_uses(self) -> list[Site]:
        return find_affected_uses(self.diff)

    @cached_property
    def broken_uses(self) -> list[BrokenUse]:
        return find_broken_uses(self.diff, self.affected_uses)

    @cached_property
    def leftovers(self) -> Leftovers:
        if "stale-reference" in self.settings.ignore:
            return Leftovers()
        return find_leftovers(self.diff, self._repository)

    @cached_property
    def prover(self) -> "Prover":
        # Loaded late, since most changes leave no name unresolved.
        from codegraph.checks.absence import Prover

        return Prover(self.diff, self.is_hidden)

    @cached_property
    def literal_findings(self) -> list[RawFinding]:
        if not any(map(has_typed_literals, self.diff.sources)):
            return []
        # Loaded late, since few languages have them.
        from codegraph.checks.broken_literals import find_broken_literals

        return list(find_broken_literals(self))

    @cached_property
    def _may_undo_commits(self) -> bool:
        paths = list(map(self.diff.former_path, self.diff.mined_paths))
        is_large = len(paths) > _MAX_FILES_TO_RULE_OUT
        return is_large or any(map(self.history.may_be_undone_in, paths))

    @cached_property
    def undone_commits(self) -> "list[UndoneCommit]":
        if not self._may_undo_commits:
            return []
        # Each is loaded late, since most changes end at the step before it.
        from codegraph.checks.edited_code import EditedCode

        edited = EditedCode(self.diff, self.history, *self._open_locators())
        if not (suspects := list(edited.suspects())):
            return []
        from codegraph.checks.undone_commits import find_undone_commits

        return find_undone_commits(suspects, edited, self.traces)

    def history_gaps(self) -> list[str]:
        """Return what the search for undone commits leaves out."""
        if not self._may_undo_commits:
            return self.history.gaps
        from codegraph.checks.edited_code import describe_unsearched_files

        return [*describe_unsearched_files(self.diff), *self.history.gaps]

    def is_hidden(self, paths: list[str]) -> bool:
        """Return whether one of the paths is excluded or ignored, and so may exist unseen."""
        is_excluded = any(map(globs.matcher(self.settings.exclude), paths))
        return is_excluded or self._repository.ignores_any(paths)
