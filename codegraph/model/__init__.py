"""The values that `Workspace` takes and returns. Each result mirrors a command's JSON."""

from collections.abc import Callable, Mapping
from typing import Any, Literal, Self

from codegraph.record import Record

Certainty = Literal["resolved", "inferred", "possible"]
EdgeType = Literal["DEPENDS_ON", "IMPACTS", "DEFINES"]
ChangeKind = Literal["added", "removed", "renamed", "signature", "body", "cosmetic"]
Level = Literal["error", "warning"]
FailOn = Literal["never", "error", "warning"]
ExportLevel = Literal["file", "symbol", "all"]

Progress = Callable[[str, int, int], None]
"""Called during long work with what is being done, how much is done, and the total."""

CONSTRAINT_TYPES = ("blocker", "permission", "pivot")
FINDING_KINDS = {
    "broken-reference": "Code names something that the change removes or renames.",
    "broken-call": "A call does not fit the signature of what it calls.",
    "broken-route": "A client calls an HTTP route that the change removes.",
    "undoes-fix": "The change takes out what a bug fix put in.",
    "repeats-reverted": "The change brings back what was reverted.",
    "breaks-rule": "An added line breaks a rule of the project.",
}


class Change(Record):
    """Which two states of the repository to compare. Build one with a class method."""

    _form: Literal["working", "staged", "diff", "base", "merge"] = "working"
    _revision: str = ""
    _merged: str = ""  # The other line of history that a rebase joined.
    _uncommitted: bool = False

    @classmethod
    def working(cls) -> Self:
        """The working tree against HEAD."""
        return cls()

    @classmethod
    def staged(cls) -> Self:
        """The git index against HEAD."""
        return cls(_form="staged")

    @classmethod
    def diff(cls, revisions: str) -> Self:
        """`REV`, `A..B` or `A...B`, as `git diff` reads them."""
        return cls(_form="diff", _revision=revisions)

    @classmethod
    def base(cls, revision: str) -> Self:
        """The working tree against its merge base with a revision."""
        return cls(_form="base", _revision=revision)

    @classmethod
    def merge(cls, revision: str, *, uncommitted: bool = False) -> Self:
        """What merging a revision into HEAD would do, or into HEAD with the `uncommitted` edits."""
        return cls(_form="merge", _revision=revision, _uncommitted=uncommitted)


class Step(Record):
    """One link of a chain. `path` and `line` show the evidence."""

    from_: str
    type: EdgeType
    to: str
    kind: str
    certainty: Certainty
    path: str | None
    line: int | None


Chain = tuple[Step, ...]


class Changed(Record):
    """A rename gives two entries, each naming the other as its `counterpart`."""

    id: str
    path: str
    change: ChangeKind
    line: int | None = None
    counterpart: str | None = None


class Impacted(Record):
    id: str
    path: str | None
    score: float
    chain: Chain


class SelectedTest(Record):
    """`chain` is empty for a test that changed itself, or that is listed to be safe."""

    path: str
    chain: Chain


UNREAD_LANGUAGE = "is not read"  # After a language's name, as the reason of a blind spot.


class BlindSpot(Record):
    path: str
    line: int | None
    reason: str


class Constraint(Record):
    """`type` is blocker, permission or pivot."""

    type: str
    text: str


class Source(Record):
    """`ref` is a mined trace's commit, a review's URL, or the commit on which one was recorded."""

    kind: str
    ref: str | None


class Anchor(Record):
    id: str
    path: str
    line: int | None


class GuardingTest(Record):
    path: str
    name: str
    line: int


class Vote(Record):
    """`kind` is vote, or one of the repository's, which have no voter: revert, test, followed."""

    kind: str
    voter: str | None
    success: bool
    evidence: str | None


class Quote(Record):
    """A review comment or a correction, in its author's words."""

    author: str
    text: str


class Issue(Record):
    """One that a commit `closes`, or else the request that it came from, as the commit names it.

    It is a stub, with no `document`, until `fetch(connector, name)` fills it.
    """

    name: str
    closes: bool
    connector: str
    document: str | None = None
    title: str | None = None
    url: str | None = None


class Trace(Record):
    """A decision. `reason_from` is where a commit gave its justification.

    `followed` says whether the code that a correction was about then changed, where that is known.
    `observer` names the model that worded the trace from its `quotes`, if one did.
    `rule` is the id of the rule that they state.
    """

    id: str
    intent: str
    constraints: tuple[Constraint, ...]
    action: str
    justification: str | None
    concepts: tuple[str, ...]
    source: Source
    agent: str
    status: str
    confidence: float
    anchors: tuple[Anchor, ...]
    created: str
    reason_from: str | None = None
    is_fix: bool = False
    edge_case: str | None = None
    tests: tuple[GuardingTest, ...] = ()
    branch: str | None = None
    unmerged: bool = False
    visible_to: tuple[str, ...] | None = None
    votes: tuple[Vote, ...] = ()
    followed: bool | None = None
    quotes: tuple[Quote, ...] = ()
    observer: str | None = None
    rule: str | None = None
    issues: tuple[Issue, ...] = ()

    @property
    def is_mined(self) -> bool:
        """Whether it comes from a commit, whose hash is then `source.ref`."""
        return self.id.startswith("c-")


class Rule(Record):
    """`check` reports what breaks a rule only if it is `enforced`. `contradicts` are rules' ids.

    An active rule that is not `confirmed` was promoted, and falls with its trace.
    """

    id: str
    text: str
    status: str
    forbid: str | None
    prefer: str | None
    paths: tuple[str, ...]
    level: Level
    agent: str
    traces: tuple[str, ...]
    enforced: bool = False
    confirmed: bool = False
    concepts: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()


class RulesReport(Record):
    rules: tuple[Rule, ...]


class Correction(Record):
    trace: Trace
    rule: Rule | None


class Skill(Record):
    name: str
    description: str
    rules: tuple[str, ...]


class SkillsReport(Record):
    skills: tuple[Skill, ...]


class EvolveReport(Record):
    """The traces that this run changed, and every skill that there is after it."""

    promoted: tuple[str, ...]
    pruned: tuple[str, ...]
    skills: tuple[str, ...]
    demoted: tuple[str, ...]
    restored: tuple[str, ...]


class Match(Record):
    id: str
    label: str
    text: str
    score: float
    path: str | None = None
    line: int | None = None


class SearchReport(Record):
    results: tuple[Match, ...]


class Context(Record):
    """`omitted` counts the gathered items that did not fit. `ids` are of those that did."""

    text: str
    omitted: int
    ids: tuple[str, ...] = ()


class Entity(Record):
    """`properties` joins those of all owners, and the reader's own stand.

    `similar` are the ids and labels that one which was just added may be a second name for.
    """

    id: str
    label: str
    name: str
    properties: dict[str, str]
    properties_by: Mapping[str, Mapping[str, str]] = {}
    reasons: tuple[str, ...] = ()
    similar: tuple[str, ...] = ()


class EntitiesReport(Record):
    entities: tuple[Entity, ...]


class Relationship(Record):
    """A link that was recorded."""

    source: str
    target: str
    type: str
    reason: str
    agent: str
    id: str


class Schema(Record):
    labels: dict[str, int]
    relationships: dict[str, int]


class QueryResult(Record):
    """If it is `truncated`, there are more rows than the limit."""

    columns: tuple[str, ...]
    rows: tuple[tuple[Any, ...], ...]
    truncated: bool


class WhyReport(Record):
    """`entities` are those at the ends of the `links`."""

    traces: tuple[Trace, ...]
    rules: tuple[Rule, ...]
    links: tuple[Relationship, ...] = ()
    entities: tuple[Entity, ...] = ()


class Event(Record):
    """`target` is what was written. The rest is of an agent's own work.

    That is who asked what, the code that it touched, and the ids of what it was told. It
    alone sees those.
    """

    id: str
    time: str
    agent: str
    session: str | None
    action: str
    target: str | None
    summary: str
    query: str | None = None
    user: str | None = None
    targets: tuple[str, ...] = ()
    retrieved: tuple[str, ...] = ()


class LogReport(Record):
    events: tuple[Event, ...]


class ImportReport(Record):
    imported: int
    skipped: int


class Hidden(Record):
    name: str
    reason: str


class AgentView(Record):
    name: str
    sharing: str
    sees: tuple[str, ...]
    hidden: tuple[Hidden, ...]


class AgentsReport(Record):
    """`default` is the sharing of the agents that are not listed."""

    reader: str
    default: str
    agents: tuple[AgentView, ...]


class Partner(Record):
    """`path` changed in `together` of the last `commits` commits of the file `of`.

    It is `missing` where a change has that file, and not this one.
    """

    path: str
    of: str
    together: int
    commits: int
    missing: bool


class Expert(Record):
    """Someone who made `commits` to `paths`, or whom CODEOWNERS names for the files in `owns`.

    `id` is a person's. It is None for a team, and for an owner whom no commit tells of.
    """

    id: str | None
    name: str
    commits: int
    last: str | None
    paths: tuple[str, ...]
    owns: tuple[str, ...]


class ImpactReport(Record):
    """A quick one may be `partial`. `unsearched` files then have a name that it looked for."""

    changed: tuple[Changed, ...]
    impacted: tuple[Impacted, ...]
    tests: tuple[SelectedTest, ...]
    traces: tuple[Trace, ...] = ()
    unknown: tuple[BlindSpot, ...]
    omitted: int
    partial: bool = False
    unsearched: int = 0
    partners: tuple[Partner, ...] = ()
    people: tuple[Expert, ...] = ()


class TestsReport(Record):
    """`incomplete` says why every test is listed, where that is so."""

    __test__ = False  # Or pytest would collect it from a user's test module.

    tests: tuple[SelectedTest, ...]
    unknown: tuple[BlindSpot, ...]
    incomplete: tuple[str, ...]


class Finding(Record):
    """`cause` is the place in the change that leads to it, where that is another place.

    `name` is the word in `code` that it is about, where it is about one.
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


class ImpactSummary(Record):
    """The near part of a change's impact. If `partial`, `Workspace.impact` finds more."""

    changed: tuple[Changed, ...]
    impacted: tuple[Impacted, ...]
    tests: tuple[SelectedTest, ...]
    partial: bool


class CheckReport(Record):
    """`fail_on` is the setting that applies to this change. `conflicts` are those of a merge."""

    findings: tuple[Finding, ...]
    unknown: tuple[BlindSpot, ...]
    incomplete: tuple[str, ...]
    fail_on: FailOn
    summary: ImpactSummary
    conflicts: tuple[str, ...] = ()

    def fails(self, fail_on: FailOn | None = None) -> bool:
        """Whether a finding is at or above the level."""
        failing = {"never": (), "error": ("error",), "warning": ("error", "warning")}
        return any(f.level in failing[fail_on or self.fail_on] for f in self.findings)


class Related(Record):
    id: str
    path: str | None
    chain: Chain


class DepsReport(Record):
    deps: tuple[Related, ...]


class PathReport(Record):
    found: bool
    chain: Chain
    reason: str | None


class Skipped(Record):
    path: str
    reason: str


class Unsupported(Record):
    language: str
    files: int


class Status(Record):
    files: int
    symbols: int
    edges: int
    traces: int
    skipped: tuple[Skipped, ...]
    unknown: tuple[BlindSpot, ...]
    unsupported: tuple[Unsupported, ...] = ()


class Node(Record):
    """`name` is set where the id says nothing to a person."""

    id: str
    label: str
    path: str | None
    name: str | None = None
    properties: Mapping[str, str | float] = {}


class Edge(Record):
    """`path` and `line` show the first evidence."""

    source: str
    target: str
    type: str
    kind: str
    certainty: Certainty
    path: str | None
    line: int | None


class GraphExport(Record):
    nodes: tuple[Node, ...]
    edges: tuple[Edge, ...]
