"""The values that `Workspace` takes and returns. Each result mirrors a command's JSON."""

from collections.abc import Callable
from dataclasses import dataclass, fields, is_dataclass
from typing import Any, Literal, Self

Certainty = Literal["resolved", "inferred", "possible"]
EdgeType = Literal["DEPENDS_ON", "IMPACTS", "DEFINES"]
ChangeKind = Literal["added", "removed", "renamed", "signature", "body", "cosmetic"]
Level = Literal["error", "warning"]
FailOn = Literal["never", "error", "warning"]
ExportLevel = Literal["file", "symbol", "all"]

Progress = Callable[[str, int, int], None]
"""Called during long work with what is being done, how much is done, and the total."""

FINDING_KINDS = {
    "broken-reference": "Code names something that the change removes or renames.",
    "broken-call": "A call does not fit the signature of what it calls.",
    "broken-route": "A client calls an HTTP route that the change removes.",
    "undoes-fix": "The change takes out what a bug fix put in.",
    "repeats-reverted": "The change brings back what was reverted.",
    "breaks-rule": "An added line breaks a rule of the project.",
}


@dataclass(frozen=True)
class Change:
    """Which two states of the repository to compare. Build one with a class method."""

    _form: Literal["working", "staged", "diff", "base", "merge"] = "working"
    _revision: str = ""
    _merged: str = ""  # The other line of history that a rebase joined.

    @classmethod
    def working(cls) -> Self:
        """The working tree against HEAD."""
        return cls()

    @classmethod
    def staged(cls) -> Self:
        """The git index against HEAD."""
        return cls("staged")

    @classmethod
    def diff(cls, revisions: str) -> Self:
        """`REV`, `A..B` or `A...B`, as `git diff` reads them."""
        return cls("diff", revisions)

    @classmethod
    def base(cls, revision: str) -> Self:
        """The working tree against its merge base with a revision."""
        return cls("base", revision)

    @classmethod
    def merge(cls, revision: str) -> Self:
        """What merging a revision into HEAD would do."""
        return cls("merge", revision)


@dataclass(frozen=True, kw_only=True)
class Step:
    """One link of a chain. `path` and `line` show the evidence."""

    from_: str
    type: EdgeType
    to: str
    kind: str
    certainty: Certainty
    path: str | None
    line: int | None


Chain = tuple[Step, ...]


@dataclass(frozen=True, kw_only=True)
class Changed:
    """A rename gives two entries, each naming the other as its `counterpart`."""

    id: str
    path: str
    change: ChangeKind
    line: int | None = None
    counterpart: str | None = None


@dataclass(frozen=True, kw_only=True)
class Impacted:
    id: str
    path: str | None
    score: float
    chain: Chain


@dataclass(frozen=True, kw_only=True)
class SelectedTest:
    """`chain` is empty for a test that changed itself, or that is listed to be safe."""

    path: str
    chain: Chain


@dataclass(frozen=True, kw_only=True)
class BlindSpot:
    path: str
    line: int | None
    reason: str


@dataclass(frozen=True, kw_only=True)
class ImpactReport:
    changed: tuple[Changed, ...]
    impacted: tuple[Impacted, ...]
    tests: tuple[SelectedTest, ...]
    traces: tuple[()] = ()
    unknown: tuple[BlindSpot, ...]
    omitted: int


@dataclass(frozen=True, kw_only=True)
class TestsReport:
    """`incomplete` says why every test is listed, where that is so."""

    __test__ = False  # Or pytest would collect it from a user's test module.

    tests: tuple[SelectedTest, ...]
    unknown: tuple[BlindSpot, ...]
    incomplete: tuple[str, ...]


@dataclass(frozen=True, kw_only=True)
class Finding:
    """`cause` is the place in the change that leads to it, where that is another place."""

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


@dataclass(frozen=True, kw_only=True)
class ImpactSummary:
    """The near part of a change's impact. If `partial`, `Workspace.impact` finds more."""

    changed: tuple[Changed, ...]
    impacted: tuple[Impacted, ...]
    tests: tuple[SelectedTest, ...]
    partial: bool


@dataclass(frozen=True, kw_only=True)
class CheckReport:
    """`fail_on` is the setting that applies to this change."""

    findings: tuple[Finding, ...]
    unknown: tuple[BlindSpot, ...]
    incomplete: tuple[str, ...]
    fail_on: FailOn
    summary: ImpactSummary

    def fails(self, fail_on: FailOn | None = None) -> bool:
        """Whether a finding is at or above the level."""
        failing = {"never": (), "error": ("error",), "warning": ("error", "warning")}
        return any(f.level in failing[fail_on or self.fail_on] for f in self.findings)


@dataclass(frozen=True, kw_only=True)
class Related:
    id: str
    path: str | None
    chain: Chain


@dataclass(frozen=True, kw_only=True)
class DepsReport:
    deps: tuple[Related, ...]


@dataclass(frozen=True, kw_only=True)
class PathReport:
    found: bool
    chain: Chain
    reason: str | None


@dataclass(frozen=True, kw_only=True)
class Skipped:
    path: str
    reason: str


@dataclass(frozen=True, kw_only=True)
class Status:
    files: int
    symbols: int
    edges: int
    traces: int
    skipped: tuple[Skipped, ...]
    unknown: tuple[BlindSpot, ...]


@dataclass(frozen=True, kw_only=True)
class Node:
    id: str
    label: str
    path: str | None


@dataclass(frozen=True, kw_only=True)
class Edge:
    """`path` and `line` show the first evidence."""

    source: str
    target: str
    type: str
    kind: str
    certainty: Certainty
    path: str | None
    line: int | None


@dataclass(frozen=True, kw_only=True)
class GraphExport:
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]


def as_json(result: object) -> Any:
    """A result as the plain lists and dictionaries that `--format json` prints."""
    if result is None or isinstance(result, str | int | float):
        return result
    if isinstance(result, tuple | list):
        return [as_json(item) for item in result]
    if isinstance(result, dict):
        return {key: as_json(value) for key, value in result.items()}
    if is_dataclass(result):
        return {f.name.rstrip("_"): as_json(getattr(result, f.name)) for f in fields(result)}
    raise TypeError(f"{type(result).__name__} is not a codegraph result")
