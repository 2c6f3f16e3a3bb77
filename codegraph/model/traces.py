"""Decision traces: why code is as it is."""

from codegraph.base.record import Record
from codegraph.model.knowledge import Entity, Relationship
from codegraph.model.rules import Rule

CONSTRAINT_TYPES = ("blocker", "permission", "pivot")


class Constraint(Record):
    """Something that limited a decision. `type` is blocker, permission or pivot."""

    type: str
    text: str


class Source(Record):
    """Where a trace comes from.

    `ref` is a mined trace's commit, a review's URL, or the commit on which a trace was recorded.
    """

    kind: str
    ref: str | None


class Anchor(Record):
    """A file or symbol that a trace is about, where it is today."""

    id: str
    path: str
    line: int | None


class GuardingTest(Record):
    """A test that guards a trace's decision."""

    path: str
    name: str
    line: int


class Vote(Record):
    """A vote for or against a trace.

    `kind` is vote, or one that the repository casts and that has no voter: revert, test or
    followed.
    """

    kind: str
    voter: str | None
    success: bool
    evidence: str | None


class Quote(Record):
    """A review comment or a correction, in its author's words."""

    author: str
    text: str


class Issue(Record):
    """An issue that a commit `closes`, or else the pull request that the commit came from.

    `name` is as the commit writes it. There is no `document` until `fetch(connector, name)`.
    """

    name: str
    closes: bool
    connector: str
    document: str | None = None
    title: str | None = None
    url: str | None = None


class Trace(Record):
    """A decision: what was done to some code, and why.

    `reason_from` is where a commit gave its justification. `followed` says whether the code that a
    correction was about then changed, if that is known. `observer` names the model that worded the
    trace from its `quotes`, if one did. `rule` is the id of the rule that the quotes state.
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
        """Whether the trace comes from a commit, whose hash is then `source.ref`."""
        return self.id.startswith("c-")


class Origin(Record):
    """The commit that wrote a line. It is no trace, and states no reason.

    `subject` is None if the reader may not see the commit, or if its trace was forgotten.
    """

    commit: str
    subject: str | None


class WhyReport(Record):
    """The traces, rules and links on a target. `entities` are the ends of the `links`.

    Only a committed line has an `origin`. `more_traces` counts those that a limit left out, and is
    None if there are some that were not counted.
    """

    traces: tuple[Trace, ...]
    rules: tuple[Rule, ...]
    links: tuple[Relationship, ...] = ()
    entities: tuple[Entity, ...] = ()
    origin: Origin | None = None
    more_traces: int | None = 0


class ImportReport(Record):
    """How many items an import added, and how many it skipped."""

    imported: int
    skipped: int
