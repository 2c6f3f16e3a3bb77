"""The data of a page. Its script reads it as JSON, where a number is an index into a list."""

from codegraph.base.record import Record
from codegraph.model.changes import ChangeKind, Finding
from codegraph.model.graph import BlindSpot, Certainty
from codegraph.model.traces import Constraint


class Commands(Record):
    """The words with which a command asks for what the page leaves out.

    `options` and `targets` name the page's subject, and `git_diff` names a change to git. Unless it
    `is_working_tree`, a command about one node needs the change to be checked out.
    """

    reader: tuple[str, ...]
    options: tuple[str, ...] = ()
    targets: tuple[str, ...] = ()
    git_diff: tuple[str, ...] = ()
    is_working_tree: bool = True


class TraceSummary(Record):
    """A trace, cut down to what the panel shows. `name` is what `codegraph show` takes.

    If the trace is a warning, `avoid` says what not to do.
    """

    name: str
    intent: str
    justification: str | None
    action: str | None
    constraints: tuple[Constraint, ...]
    labels: tuple[str, ...]
    avoid: str | None
    is_cut: bool


class Link(Record):
    """A change to the node `source` reaches `target`, as `code` at `path` and `line` shows.

    `path` is None where it is the file of `target`. `how` is the link's kind in plain words.
    """

    source: int
    target: int
    how: str
    certainty: Certainty
    path: str | None
    line: int | None
    code: str


class Edit(Record):
    """How a symbol or file changed. `signatures` are the old and the new one, if they differ.

    Each of the `lines` has a sign ("+", "-", " " or "gap"), a number and a text. `left_out` says
    what the diff lacks.
    """

    signatures: tuple[str, str] | None
    is_new_file: bool
    lines: tuple[tuple[str, int, str], ...] = ()
    left_out: str | None = None


class ChainNode(Record):
    """A node on an impact chain.

    `link` leads to it from an earlier node, and is None where the impact starts. Its chain is that
    node's chain and this link. `beyond` counts what is reached through it. `traces` and `tests` are
    the first few of `trace_count` and `test_count`. Unless `history_searched`, its traces are only
    the recorded ones. Unless it `is_target`, a command may not find it after the change.
    """

    id: str
    path: str | None
    name: str
    kind: str
    line: int | None
    is_test: bool
    change: ChangeKind | None
    counterpart: str | None
    edit: Edit | None
    is_target: bool
    score: float
    link: Link | None
    beyond: int
    traces: tuple[int, ...]
    trace_count: int
    history_searched: bool
    tests: tuple[int, ...]
    test_count: int


class PlacedTest(Record):
    """A test and its node, which is None if the test's chain was left out."""

    path: str
    node: int | None


class PlacedFinding(Record):
    """A finding and the node that it is in."""

    finding: Finding
    node: int | None


class Impact(Record):
    """The page for a change or for targets.

    The counts cover the whole impact, even if `nodes` is cut.
    """

    title: str
    is_change: bool
    commands: Commands
    nodes: tuple[ChainNode, ...]
    traces: tuple[TraceSummary, ...]
    tests: tuple[PlacedTest, ...]
    findings: tuple[PlacedFinding, ...]
    unknown: tuple[BlindSpot, ...]
    origin_count: int
    reached_count: int
    file_count: int
    caveats: tuple[str, ...]


class FileNode(Record):
    """A file in the overview. `symbols` are its top-level names and `env:` ids, for search.

    What is not `is_code` is a template, a script or a file of settings.
    """

    path: str
    is_code: bool
    is_test: bool
    symbols: tuple[str, ...]
    traces: tuple[int, ...]
    trace_count: int


class Cycle(Record):
    """Files that all import each other, directly or not. `loop` is a short way round, as links."""

    files: tuple[int, ...]
    loop: tuple[int, ...]


class Community(Record):
    """A group of closely linked files, starting with the one that most others depend on."""

    name: str
    files: tuple[int, ...]


class Overview(Record):
    """The page for the whole repository."""

    title: str
    commands: Commands
    nodes: tuple[FileNode, ...]
    links: tuple[Link, ...]
    traces: tuple[TraceSummary, ...]
    hubs: tuple[int, ...]
    cycles: tuple[Cycle, ...]
    communities: tuple[Community, ...]
    unknown: tuple[BlindSpot, ...]
    caveats: tuple[str, ...]
