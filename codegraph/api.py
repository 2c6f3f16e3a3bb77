"""The public API. Every surface is a thin layer over it, and `operations` does the work."""

import os
from collections.abc import Callable, Mapping, Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, Self

from codegraph import operations
from codegraph.git.repository import Repository
from codegraph.model import Progress
from codegraph.model.changes import (
    Change,
    CheckReport,
    Finding,
    ImpactReport,
    SummaryMode,
    TestsReport,
)
from codegraph.model.graph import DepsReport, ExportLevel, GraphExport, PathReport, Status
from codegraph.model.knowledge import (
    Answer,
    Document,
    EntitiesReport,
    Entity,
    IngestReport,
    PeopleReport,
    QueryResult,
    Relationship,
    Schema,
)
from codegraph.model.memory import (
    AgentsReport,
    BookmarksReport,
    Event,
    ExpiryReport,
    LogReport,
    SyncReport,
)
from codegraph.model.rules import ExplicitRule, Pattern, Rule, RuleCheck, RulesReport
from codegraph.model.search import Context, SearchReport
from codegraph.model.skills import Correction, EvolveReport, Skill, SkillsReport
from codegraph.model.traces import Constraint, ImportReport, Trace, WhyReport
from codegraph.session.context import EmbedOptions, RepoContext

if TYPE_CHECKING:
    from codegraph.model.connectors import Fetched, RefreshReport
    from codegraph.model.live_export import DatabaseReport


class Workspace:
    """One worktree, as one reader sees it. Make one with `open`.

    Each call reads the files, the history and the settings as they are then, and holds nothing
    open afterwards. Bad input raises `UserError`.
    """

    def __init__(self, _context: RepoContext) -> None:
        self._context = _context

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
        """Open the worktree that holds the folder `path`.

        The reader is `agent`, else `$CODEGRAPH_AGENT`, else the worktree's agent, else `team`.
        With `all_agents` a person reads everything. `warn` is called with each warning.
        `session` labels what is written, in place of `$CODEGRAPH_SESSION`.
        """
        folder = Path(path).resolve()
        repository = Repository.discover(folder)
        context = RepoContext(
            repository, folder, agent, all_agents=all_agents, progress=progress, warn=warn
        )
        context.options = EmbedOptions(session=session)
        return cls(context)

    @property
    def root(self) -> Path:
        """The worktree's top folder."""
        return self._context.repository.root

    @property
    def branch(self) -> str | None:
        """The current branch, or None if HEAD is detached."""
        return self._context.repository.branch()

    @property
    def agent(self) -> str:
        """The reader's name."""
        return self._context.reader

    # The graph

    def index(
        self,
        *,
        rebuild: bool = False,
        semantic: bool = False,
        coverage: str | os.PathLike[str] | None = None,
    ) -> int:
        """Bring the graph and the mined history up to date now, and return the number of files.

        With `semantic` it also embeds every trace that the reader sees, for search by meaning.
        `coverage` is a file that says which tests ran which lines. `tests` then selects by it.
        """
        return operations.graph.index(
            self._context, rebuild=rebuild, semantic=semantic, coverage=coverage
        )

    def status(self) -> Status:
        """Count what the graph holds, and list what was skipped and what is not synced."""
        return operations.graph.status(self._context)

    def deps(self, target: str, *, reverse: bool = False, depth: int | None = 1) -> DepsReport:
        """Find what the target depends on, or with `reverse` what depends on it."""
        return operations.graph.deps(self._context, target, reverse=reverse, depth=depth)

    def path(self, source: str, target: str) -> PathReport:
        """Find how a change to `source` reaches `target`."""
        return operations.graph.path(self._context, source, target)

    def export(self, level: ExportLevel = "file") -> GraphExport:
        """Return the whole graph. The level `all` adds the memory that the reader sees."""
        return operations.whole_graph.export(self._context, level)

    def export_to(self, url: str, level: ExportLevel = "all") -> "DatabaseReport":
        """Bring the Neo4j database at `url` up to date with `export(level)`."""
        return operations.live_export.export_to(self._context, url, level)

    def schema(self) -> Schema:
        """Count the nodes of each label and the edges of each type, as the reader sees them."""
        return operations.whole_graph.schema(self._context)

    def query(self, cypher: str, *, limit: int = 1000) -> QueryResult:
        """Read the code and the reader's memory with Cypher. A `limit` of 0 means no limit."""
        return operations.whole_graph.query(self._context, cypher, limit)

    # Changes

    def impact(
        self,
        targets: Sequence[str] | str = (),
        *,
        change: Change | None = None,
        depth: int | None = None,
        limit: int = 50,
        max_commits: int = 0,
    ) -> ImpactReport:
        """Find what a change, or one to the targets, can break. A `limit` of 0 means no limit.

        `max_commits` makes it much quicker on a long history: it stops once it has so many mined
        traces, and gives only their anchors on the nearest nodes.
        """
        return operations.impact.impact(
            self._context, targets, change, depth=depth, limit=limit, max_commits=max_commits
        )

    def tests(
        self,
        targets: Sequence[str] | str = (),
        *,
        change: Change | None = None,
        depth: int | None = None,
        runner: str | None = None,
    ) -> TestsReport:
        """Select the test files worth running, likeliest to fail first.

        With a `runner`, such as "pytest", only its tests are listed. The report then has the
        arguments that run them from the folder that the workspace was opened in.
        """
        return operations.impact.tests(self._context, targets, change, depth=depth, runner=runner)

    def check(
        self,
        change: Change | None = None,
        *,
        history_seconds: float | None = None,
        summary: SummaryMode = "always",
        worktrees: bool = False,
    ) -> CheckReport:
        """Find what a change breaks or undoes. The default is the working tree against HEAD.

        History that is not mined within `history_seconds` is listed as incomplete. `summary` takes
        the values of `[check] summary`. A summary that is not wanted lists only what changed.
        With `worktrees`, it also finds where the change collides with the other worktrees' work.
        """
        change = change or Change.working()
        return operations.checks.check(
            self._context, change, history_seconds, summary, worktrees=worktrees
        )

    def dismiss(self, id: str, reason: str, *, change: Change | None = None) -> Finding:
        """Silence one finding: for all if the reader is `team`, and otherwise for that agent.

        Without a change it is looked for in the working tree, the git index and the last commit.
        """
        return operations.checks.dismiss(self._context, id, reason, change)

    def undismiss(self, id: str) -> None:
        """Take back the reader's own dismissal of a finding."""
        operations.checks.undismiss(self._context, id)

    def view(
        self,
        targets: Sequence[str] | str = (),
        *,
        change: Change | None = None,
        overview: bool = False,
        depth: int | None = None,
    ) -> str:
        """Build one self-contained HTML page about the targets, the change or the repository.

        Given none of them, it is about the working tree's change if there is one.
        """
        return operations.view.view(self._context, targets, change, overview=overview, depth=depth)

    # Decision traces

    def why(self, target: str, *, guarding: bool = False, limit: int = 0) -> WhyReport:
        """Find the traces on a target, the most relevant first, and the rules for its files.

        If `guarding`, commits that only explain are left out. A `limit` on the traces makes it much
        quicker on a long history.
        """
        return operations.traces.why(self._context, target, guarding=guarding, limit=limit)

    def show(self, id: str) -> Trace | Rule | Entity | Relationship | Document:
        """Look up any item by its id. A trace also goes by its commit, a document by its path."""
        return operations.traces.show(self._context, id)

    def record(
        self,
        *,
        intent: str,
        action: str,
        justification: str,
        constraints: Sequence[Constraint] = (),
        targets: Sequence[str] = (),
        concepts: Sequence[str] = (),
        visible_to: Sequence[str] | None = None,
    ) -> Trace:
        """Record a decision. `visible_to` narrows who sees it, and never widens that."""
        return operations.traces.record(
            self._context, intent, action, justification, constraints, targets, concepts, visible_to
        )

    def capture(
        self,
        *,
        intent: str,
        action: str,
        justification: str | None = None,
        constraints: Sequence[Constraint] = (),
        targets: Sequence[str] = (),
        concepts: Sequence[str] = (),
        visible_to: Sequence[str] | None = None,
        from_conversation: bool = False,
    ) -> Trace | None:
        """Record a decision that nobody asked to keep, or drop it and return None.

        While memory is nearly empty all is kept, and later only what gives a new reason.
        """
        return operations.traces.capture(
            self._context,
            intent,
            action,
            justification,
            constraints,
            targets,
            concepts,
            visible_to,
            from_conversation=from_conversation,
        )

    def validate(self, id: str, *, success: bool, evidence: str | None = None) -> Trace:
        """Vote on a trace. One evidence counts once, and without any a voter has one vote."""
        return operations.traces.validate(self._context, id, success=success, evidence=evidence)

    # Rules and skills

    def correct(
        self,
        text: str,
        targets: Sequence[str] = (),
        *,
        forbid: str | None = None,
        calls: str | None = None,
        require: str | None = None,
        language: str | None = None,
        pattern: Pattern | None = None,
        prefer: str | None = None,
        paths: Sequence[str] = (),
        concepts: Sequence[str] = (),
    ) -> Correction:
        """Record a correction. Its rule is at least advice, and is active if the reader is `team`.

        The options spell the rule out as codegraph.toml does, in place of what is read from the
        text. A rule that only the observer model finds is a candidate.
        """
        check = RuleCheck(forbid, calls, require, language, pattern)
        explicit = ExplicitRule(check, prefer, paths, concepts)
        return operations.rules.correct(self._context, text, targets, explicit)

    def capture_correction(self, text: str) -> Correction | None:
        """Record the rule that a user's prompt states, as a candidate, and none of the rest.

        Returns None if the prompt states no rule, or one that the reader has met before.
        """
        return operations.rules.capture_correction(self._context, text)

    def import_reviews(
        self, files: Sequence[str | os.PathLike[str]] | str | os.PathLike[str]
    ) -> ImportReport:
        """Import review comments from saved responses of GitHub or GitLab.

        If one file cannot be read, none is imported.
        """
        return operations.rules.import_reviews(self._context, files)

    def fetch_reviews(
        self,
        *,
        github: str | None = None,
        gitlab: str | None = None,
        api_url: str | None = None,
        again: bool = False,
    ) -> ImportReport:
        """Import one project's review comments since the last call, or with `again` all of them.

        Each page is kept as it arrives. The token comes from `$GITHUB_TOKEN` or `$GITLAB_TOKEN`.
        """
        return operations.rules.fetch_reviews(
            self._context, github=github, gitlab=gitlab, api_url=api_url, again=again
        )

    def evolve(self) -> EvolveReport:
        """Promote the traces that proved right, prune those that did not, and bundle skills."""
        return operations.rules.evolve(self._context)

    def rules(self, *, all: bool = False) -> RulesReport:
        """List the active rules, and with `all` also the candidates and the rejected ones."""
        return operations.rules.list_rules(self._context, include_inactive=all)

    def confirm_rule(self, id: str, *, write: bool = False) -> Rule:
        """Make a rule active. With `write` it also goes into `codegraph.toml`, for every clone."""
        return operations.rules.set_rule_status(self._context, id, "active", add_to_file=write)

    def reject_rule(self, id: str) -> Rule:
        """Reject a rule. It stays rejected whatever evidence comes later, until it is confirmed."""
        return operations.rules.set_rule_status(self._context, id, "rejected", add_to_file=False)

    def skills(self) -> SkillsReport:
        """List the skills: one for each concept that two active rules share, and published ones."""
        return operations.rules.list_skills(self._context)

    def skill(self, name: str) -> str:
        """Return the text of a skill's `SKILL.md`."""
        return operations.rules.skill_text(self._context, name)

    def publish_skill(self, name: str) -> Skill:
        """Offer a skill, as it is now, to the tenant's other projects on the team server."""
        return operations.rules.publish_skill(self._context, name)

    def unpublish_skill(self, name: str) -> None:
        """Withdraw a published skill from the team server."""
        operations.rules.unpublish_skill(self._context, name)

    def export_skills(self, folder: str | os.PathLike[str]) -> SkillsReport:
        """Write each skill to `folder/NAME/SKILL.md`."""
        return operations.rules.export_skills(self._context, folder)

    # Entities, links and people

    def add_entity(
        self,
        label: str,
        name: str,
        *,
        properties: Mapping[str, str] | None = None,
        reason: str | None = None,
    ) -> Entity:
        """Record an entity. One label and name are one entity, whoever adds it.

        The result's `similar` has near duplicates. The label `CodeFile` with a path gives that
        file's node, and adds nothing.
        """
        return operations.knowledge.add_entity(self._context, label, name, properties or {}, reason)

    def entities(self, text: str = "", *, label: str | None = None) -> EntitiesReport:
        """Find the entities that have any word of the text, or the text in their name, best first.

        The label `Document` lists the documents.
        """
        return operations.knowledge.find_entities(self._context, text, label)

    def link(self, source: str, type: str, target: str, *, reason: str) -> Relationship:
        """Link code, entities or traces. `DEPENDS_ON` and `IMPACTS` links join impact chains."""
        return operations.knowledge.link(self._context, source, type, target, reason)

    def people(self, text: str = "") -> PeopleReport:
        """List who committed or reviewed, the most active first, and who may be one person.

        With `text`, only those who have it in their name, an address or a login.
        """
        return operations.knowledge.find_people(self._context, text)

    def merge_people(self, one: str, other: str) -> PeopleReport:
        """Confirm that two are one person. Each is an id, an address, `@login` or a name.

        An agent's merge holds for that agent alone.
        """
        return operations.knowledge.merge_people(self._context, one, other)

    def unmerge_people(self, one: str, other: str) -> PeopleReport:
        """Say that two are not one person. Merges that tie `other` to `one` are taken back."""
        return operations.knowledge.unmerge_people(self._context, one, other)

    # Documents

    def ingest(self, paths: Sequence[str | os.PathLike[str]]) -> IngestReport:
        """Read Markdown, reStructuredText and plain text, all or none. A folder is walked.

        A newer edition replaces what a document said, and a deleted one is taken out. A file that
        git does not track stays in this clone until it is shared.
        """
        return operations.documents.ingest(self._context, paths)

    def undo_ingest(self, batch: str) -> int:
        """Restore what was there before one of the reader's batches.

        Returns how many documents that changed. Those that a later batch read again stay.
        """
        return operations.documents.undo_ingest(self._context, batch)

    def fetch(self, connector: str, resource: str, *, api_url: str | None = None) -> "Fetched":
        """Download one issue, pull request or page as a document. If it fails, nothing changes.

        `connector` is github, gitlab, web, or one that another package adds.
        """
        return operations.documents.fetch(self._context, connector, resource, api_url)

    def refresh(self) -> "RefreshReport":
        """Bring what the reader has fetched up to date. It raises only if all of it fails."""
        return operations.documents.refresh(self._context)

    # Search

    def search(self, text: str, *, limit: int = 10, semantic: bool | None = None) -> SearchReport:
        """Search symbols, traces, active rules, entities and documents, the best first.

        Any text is valid. It also goes by meaning if `semantic`, or by default where that extra
        is installed. The first such search downloads a model.
        """
        return operations.search.search(self._context, text, limit, semantic)

    def context(
        self,
        targets: Sequence[str] = (),
        *,
        task: str = "",
        budget: int = 6000,
        semantic: bool = False,
    ) -> Context:
        """Build text for a model's prompt, of at most `budget` characters."""
        return operations.search.build_context(self._context, targets, task, budget, semantic)

    def ask(
        self, question: str, *, depth: int = 2, limit: int = 10, semantic: bool | None = None
    ) -> Answer:
        """Answer with paths through documents, traces, people and code, from `limit` sources.

        It also goes by meaning if `semantic`, or by default where that model is on this machine.
        """
        return operations.search.ask(self._context, question, depth, limit, semantic)

    # Activity and retention

    def note(
        self,
        summary: str,
        *,
        action: str = "interaction",
        query: str | None = None,
        targets: Sequence[str] = (),
        retrieved: Sequence[str] = (),
    ) -> Event:
        """Record what was done, for `log` and `context`. `query` is what the user asked.

        `retrieved` are the ids of what the agent was shown. A target that is not found is left out.
        """
        return operations.activity.note(
            self._context, summary, action=action, query=query, targets=targets, retrieved=retrieved
        )

    def log(
        self,
        target: str | None = None,
        *,
        since: datetime | None = None,
        by: str | None = None,
        session: str | None = None,
    ) -> LogReport:
        """List what was written or done, newest first. `target` is code, an entity, or any id."""
        return operations.activity.log(self._context, target, since=since, by=by, session=session)

    def bookmark(self, id: str) -> None:
        """Keep a fetched item or an event from expiry. Its URL or its number will do as an id."""
        operations.retention.bookmark(self._context, id)

    def unbookmark(self, id: str) -> None:
        """Take back the reader's own bookmark."""
        operations.retention.unbookmark(self._context, id)

    def bookmarks(self) -> BookmarksReport:
        """List the bookmarked items that the reader sees."""
        return operations.retention.list_bookmarks(self._context)

    def expire(self, *, dry_run: bool = False) -> ExpiryReport:
        """Erase the fetched items and events that nobody has observed for `[retention] days`.

        The result lists those of them that the reader could see.
        """
        return operations.retention.expire(self._context, dry_run=dry_run)

    # Sharing and managing memory

    def agents(self) -> AgentsReport:
        """Report which agent sees which other, and the reason where one does not."""
        return operations.memory.list_agents(self._context)

    def use_agent(self, name: str) -> None:
        """Name this worktree's agent, for workspaces opened from now on. `team` means none."""
        operations.memory.use_agent(self._context, name)

    def share(self, id: str) -> None:
        """Put an item that was recorded in isolation under the ordinary policy.

        A document, named by its id or path, may then leave the clone though git does not track it.
        """
        operations.memory.share(self._context, id)

    def forget(self, id: str) -> bool:
        """Erase what was recorded, or dismiss a mined trace. An agent may forget only its own.

        Returns whether `sync` has put its text on a remote, which holds it until the next `sync`.
        """
        return operations.memory.forget(self._context, id)

    def export_memory(self) -> str:
        """Return the recorded memory that the reader sees, as JSON Lines."""
        return operations.memory.export_memory(self._context)

    def import_memory(self, file: str | os.PathLike[str]) -> ImportReport:
        """Add what an export holds, all or none. What an agent imports becomes its own."""
        return operations.memory.import_memory(self._context, file)

    def sync(
        self, remote: str | None = None, *, pull: bool = False, dry_run: bool = False
    ) -> SyncReport:
        """Exchange recorded memory with a remote, by default `origin`. With `pull`, send nothing.

        What is sent is the same for every reader: what `team` and every shared agent may see.
        """
        return operations.sync.sync(self._context, remote, pushes=not pull, dry_run=dry_run)


def context_of(workspace: Workspace) -> RepoContext:
    """Return the context behind a workspace, for codegraph's own surfaces. It is not public."""
    return workspace._context
