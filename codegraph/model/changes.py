"""Results about a change: what it touches, what it reaches, and what it breaks."""

from typing import Literal, Self

from codegraph.base.record import Record
from codegraph.model.graph import BlindSpot, Chain
from codegraph.model.rules import Level
from codegraph.model.traces import Trace

ChangeKind = Literal["added", "removed", "renamed", "signature", "body", "cosmetic"]
FailOn = Literal["never", "error", "warning"]
SummaryMode = Literal["auto", "always", "never"]
FINDING_KINDS = {
    "broken-reference": "Code names something that the change removes or renames.",
    "broken-call": "A call does not fit the signature of what it calls.",
    "broken-override": "A class no longer implements its base, or an override no longer fits.",
    "broken-route": "A client calls an HTTP route that the change removes.",
    "stale-reference": "A name that the change retires is still used where no compiler looks.",
    "collides": "Another worktree edits the same symbol, or the two break when put together.",
    "undoes-fix": "The change takes out what a bug fix put in.",
    "repeats-reverted": "The change brings back what was reverted.",
    "breaks-rule": "An added line breaks a rule of the project.",
}


class Change(Record):
    """A choice of two states of the repository to compare. Build one with a class method."""

    _form: Literal["working", "staged", "diff", "base", "merge"] = "working"
    _revision: str = ""
    _merged: str = ""  # The other line of history that a rebase joined.
    _uncommitted: bool = False

    @classmethod
    def working(cls) -> Self:
        """Compare the working tree with HEAD."""
        return cls()

    @classmethod
    def staged(cls) -> Self:
        """Compare the git index with HEAD."""
        return cls(_form="staged")

    @classmethod
    def diff(cls, revisions: str) -> Self:
        """Compare `REV`, `A..B` or `A...B`, as `git diff` reads them."""
        return cls(_form="diff", _revision=revisions)

    @classmethod
    def base(cls, revision: str) -> Self:
        """Compare the working tree with its merge base with a revision."""
        return cls(_form="base", _revision=revision)

    @classmethod
    def merge(cls, revision: str, *, uncommitted: bool = False) -> Self:
        """Preview merging a revision into HEAD.

        With `uncommitted`, the edits of this worktree count too, and those of the worktree that has
        the revision's branch checked out, if the reader may see its work.
        """
        return cls(_form="merge", _revision=revision, _uncommitted=uncommitted)


def revision_of(change: Change) -> str:
    """Return the revision or range that a change was built with, or "" if it has none."""
    return change._revision


class Changed(Record):
    """A file or symbol that a change touches.

    A rename gives two of these, each naming the other as its `counterpart`.
    """

    id: str
    path: str
    change: ChangeKind
    line: int | None = None
    counterpart: str | None = None


class Impacted(Record):
    """A node that a change can break, and the chain that leads to it."""

    id: str
    path: str | None
    score: float
    chain: Chain


class SelectedTest(Record):
    """A test file worth running.

    `chain` is empty for a test that changed itself, or that is listed to be safe.
    """

    path: str
    chain: Chain


class Partner(Record):
    """A file that usually changes together with another.

    `path` changed in `together` of the last `commits` commits of the file `of`. It is `missing` if
    the change touches that file, and not this one.
    """

    path: str
    of: str
    together: int
    commits: int
    missing: bool


class Expert(Record):
    """Someone who made `commits` to `paths`, or whom CODEOWNERS names for the files in `owns`.

    `id` is a person's id. It is None for a team, and for an owner who appears in no commit.
    """

    id: str | None
    name: str
    commits: int
    last: str | None
    paths: tuple[str, ...]
    owns: tuple[str, ...]


class ImpactReport(Record):
    """What a change, or a change to some targets, can break."""

    changed: tuple[Changed, ...]
    impacted: tuple[Impacted, ...]
    tests: tuple[SelectedTest, ...]
    traces: tuple[Trace, ...] = ()
    unknown: tuple[BlindSpot, ...]
    omitted: int
    partners: tuple[Partner, ...] = ()
    people: tuple[Expert, ...] = ()


RUNNERS = ("pytest", "jest", "vitest", "playwright", "go", "cargo", "rspec", "phpunit")


class TestsReport(Record):
    """The test files worth running. If every test is listed, `incomplete` says why.

    `widened` says why tests are listed that no code links to the change. If a runner was named,
    `arguments` run its tests, in groups such as `("--test", "cart")`, and `left_out` are the
    selected files that it does not run. `ruled_out` counts the files that the graph reaches, and
    that a coverage run shows to be unaffected.
    """

    __test__ = False  # Or pytest would collect it from a user's test module.

    tests: tuple[SelectedTest, ...]
    unknown: tuple[BlindSpot, ...]
    incomplete: tuple[str, ...]
    widened: tuple[str, ...] = ()
    arguments: tuple[tuple[str, ...], ...] = ()
    left_out: tuple[str, ...] = ()
    ruled_out: int = 0


class Finding(Record):
    """One problem that a check found.

    `cause` is the place in the change that leads to it, if that is another place. `name` is the
    word in `code` that it is about, if there is one. Findings that are `in_test` come last.
    """

    id: str
    kind: str
    level: Level
    path: str
    line: int
    message: str
    trace: str | None = None
    commit: str | None = None
    code: str = ""
    cause: Changed | None = None
    name: str | None = None
    in_test: bool = False


class ImpactSummary(Record):
    """The nearest part of a change's impact. If `partial`, `Workspace.impact` finds more."""

    changed: tuple[Changed, ...]
    impacted: tuple[Impacted, ...]
    tests: tuple[SelectedTest, ...]
    partial: bool


class CheckReport(Record):
    """The findings of a check.

    `fail_on` is the setting that applies to this change. `conflicts` are those of a merge.
    """

    findings: tuple[Finding, ...]
    unknown: tuple[BlindSpot, ...]
    incomplete: tuple[str, ...]
    fail_on: FailOn
    summary: ImpactSummary
    conflicts: tuple[str, ...] = ()

    def fails(self, fail_on: FailOn | None = None) -> bool:
        """Tell whether any finding is at or above the level."""
        failing = {"never": (), "error": ("error",), "warning": ("error", "warning")}
        return any(f.level in failing[fail_on or self.fail_on] for f in self.findings)
