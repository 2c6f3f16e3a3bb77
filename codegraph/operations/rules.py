"""Learns rules from corrections and reviews, decides on them, and bundles them into skills.

The modules that read prose are imported where they are used, since a hook loads this one too.
"""

import os
from collections.abc import Mapping, Sequence
from typing import TYPE_CHECKING, NamedTuple

from codegraph.base.errors import UserError
from codegraph.base.text import digest, format_count
from codegraph.graph.schema import path_of
from codegraph.knowledge import new_entries
from codegraph.knowledge.new_entries import checked_text, unknown_id
from codegraph.memory import entries
from codegraph.memory.entries import Entry
from codegraph.memory.payloads import RulingStatus, TraceContent, TracePayload
from codegraph.memory.rule_definitions import RuleDefinition
from codegraph.memory.secrets import redact
from codegraph.memory.sharing.gate import Memory
from codegraph.model.rules import ExplicitRule, Rule, RulesReport
from codegraph.model.skills import Correction, EvolveReport, Skill, SkillsReport
from codegraph.model.traces import ImportReport, Quote, Trace
from codegraph.operations.rule_listing import every_rule, with_matches
from codegraph.operations.traces import resolve_targets
from codegraph.rules import listing
from codegraph.session import PendingWrite, TreeSession, retry
from codegraph.session.context import RepoContext
from codegraph.settings import FILE_NAME, TEAM

if TYPE_CHECKING:
    from codegraph.knowledge.forges.comments import Comment
    from codegraph.rules.reviews import ReviewImporter
    from codegraph.rules.skills import Skills

_MAX_PROMPT_LENGTH = 20_000
_MAX_COUNTED = 20


class _PendingCorrection(NamedTuple):
    trace: Trace
    rule_id: str
    write: PendingWrite

    def commit(self) -> Correction:
        self.write.commit()
        return Correction(trace=self.trace, rule=_load_rule(self.write, self.rule_id, False))


def correct(
    context: RepoContext, text: str, targets: Sequence[str], explicit: ExplicitRule
) -> Correction:
    from codegraph.rules.corrections import checked_rule, parse_thread

    context.memory().require_writer()
    quote = Quote(author=context.reader, text=checked_text(text, "correction"))
    explicit = checked_rule(quote.text, explicit)
    understood = parse_thread([quote], "Gave a correction", context.observer())
    # A rule with an example is a model's, even where that model runs as the team.
    is_guess = explicit.example is not None or (
        understood.is_from_model and not explicit.check.is_set
    )
    is_binding = context.reader == TEAM and not is_guess
    pending = _prepare_correction(context, quote, understood.payload, explicit, targets, is_binding)
    return pending.commit()


def require_valid_rule(text: str, explicit: ExplicitRule) -> None:
    """Raise the error that `correct` would raise for this rule, without recording anything."""
    from codegraph.rules.corrections import checked_rule

    checked_rule(checked_text(text, "correction"), explicit)


def rule_in_prompt(text: str) -> RuleDefinition | None:
    from codegraph.rules.corrections import parse_prompt

    return parse_prompt(redact(text[:_MAX_PROMPT_LENGTH]))


def capture_correction(context: RepoContext, text: str) -> Correction | None:
    from codegraph.rules.corrections import parse_thread

    rule = rule_in_prompt(text)
    if rule is None:
        return None
    quote = Quote(author="user", text=rule.text)
    fields = parse_thread([quote], "Heard in a prompt", None).payload
    pending = _prepare_captured_correction(context, quote, fields, rule)
    return pending.commit() if pending else None


@retry.on_tree
def _prepare_correction(
    session: TreeSession,
    quote: Quote,
    fields: TraceContent,
    explicit: ExplicitRule,
    targets: Sequence[str],
    is_binding: bool,
) -> _PendingCorrection:
    from codegraph.rules.corrections import apply_explicit_rule

    lines, fields = resolve_targets(session, targets), fields.copy()
    files = sorted(set(filter(None, map(path_of, lines))))
    rule = apply_explicit_rule(fields, quote.text, explicit, files)
    status: RulingStatus | None = "active" if is_binding else None
    return _build_correction(session, quote, fields, rule, lines, "correction", status)


@retry.on_tree
def _prepare_captured_correction(
    session: TreeSession, quote: Quote, fields: TraceContent, rule: RuleDefinition
) -> _PendingCorrection | None:
    if rule.id in session.rulebook.decided or session.rulebook.candidates([rule.id]):
        return None
    return _build_correction(session, quote, fields, rule, {}, "conversation", None)


def _build_correction(
    session: TreeSession,
    quote: Quote,
    fields: TraceContent,
    rule: RuleDefinition,
    lines: Mapping[str, int | None],
    source: str,
    status: RulingStatus | None,
) -> _PendingCorrection:
    """Prepare a correction's trace, and with a `status` the team's ruling on its rule."""
    from codegraph.rules import corrected_code, lifecycle

    traces = session.traces
    rule, forbidden = listing.with_known_id(session.rulebook, rule), rule.check.forbid
    corrected = [
        piece
        for node, line in lines.items()
        for piece in corrected_code.find_corrected_lines(traces.locator, node, line, forbidden)
    ]
    asked = corrected_code.request_fingerprints(corrected, None, session.history.head)
    payload: TracePayload = {**fields, **session.describe_location(lines)}
    new_entries.mark_as_correction(payload, quote, source, asked)
    payload["lesson"] = rule.to_stored()
    entry = session.memory.new(entries.TRACE, payload)
    trace = traces.from_entry(entry)
    to_write: list[Entry] = [entry]
    if status:
        to_write.append(lifecycle.new_ruling(traces, entry, status))
    write = PendingWrite(session, "correct", entry.id, to_write)
    return _PendingCorrection(trace, rule.id, write)


@retry.after_write
def _load_rule(session: TreeSession, id: str, is_confirmed_now: bool) -> Rule:
    """Return the rule. Its matches are counted where a person has just put it into force."""
    rule = listing.rule_for(session.rulebook, id)
    is_shown = is_confirmed_now or (rule.enforced and not rule.forbid)
    return with_matches(session, [rule])[0] if is_shown else rule


def import_reviews(
    context: RepoContext, files: Sequence[str | os.PathLike[str]] | str | os.PathLike[str]
) -> ImportReport:
    from codegraph.knowledge.forges.exports import read_export_file

    comments = []
    for file in [files] if isinstance(files, str | os.PathLike) else files:
        comments += read_export_file(context.resolve_path(file), os.fspath(file))
    return _import_comments(context, comments)


@retry.on_tree
def _import_comments(session: TreeSession, comments: "list[Comment]") -> ImportReport:
    """Import the comments. A second run does no harm, since it skips those already imported."""
    importer = _make_importer(session)
    importer.add(comments)
    return _report_import(session.context, importer)


def fetch_reviews(
    context: RepoContext,
    *,
    github: str | None,
    gitlab: str | None,
    api_url: str | None,
    again: bool,
) -> ImportReport:
    if (github is None) == (gitlab is None):
        raise UserError("Name one project, on either GitHub or GitLab.")
    forge = "gitlab" if github is None else "github"
    api_url = api_url or context.repository.preference(forge, "url") or None
    source = digest(github or "", gitlab or "", (api_url or "").rstrip("/"))
    return _import_pages(context, forge, github or gitlab or "", api_url, source, again)


@retry.on_tree
def _import_pages(
    session: TreeSession, forge: str, project: str, api_url: str | None, source: str, again: bool
) -> ImportReport:
    """Import each page as it arrives. A second run skips the comments already imported."""
    from codegraph.knowledge.forges import github, gitlab

    review_pages = github.review_pages if forge == "github" else gitlab.review_pages
    context, importer = session.context, _make_importer(session)
    cursor = {} if again else session.memory.cursor(source)
    try:
        for page in review_pages(project, api_url, cursor, context.warn):
            importer.add(page.comments, {source: page.cursor})
    except UserError:
        if importer.imported:
            context.warn(f"the {importer.imported:,} comments imported so far are kept.")
        raise
    return _report_import(context, importer)


def _make_importer(session: TreeSession) -> "ReviewImporter":
    from codegraph.rules.reviews import ReviewImporter

    session.memory.require_writer()
    context, indexer = session.context, session.indexer
    observer = context.observer()
    return ReviewImporter(
        context.repository, indexer.reader, session.traces, observer, indexer.progress
    )


def _report_import(context: RepoContext, importer: "ReviewImporter") -> ImportReport:
    if importer.unplaced:
        context.warn(
            f"this clone lacks the commits of {format_count(importer.unplaced, 'thread')}, which "
            "are anchored to a file and not to a symbol. To fix that, run `git fetch origin "
            "'refs/merge-requests/*/head:refs/merge-requests/*'` and import with --again."
        )
    return ImportReport(imported=importer.imported, skipped=importer.skipped)


def evolve(context: RepoContext) -> EvolveReport:
    report, write = _prepare_evolution(context)
    write.commit()
    return report


@retry.on_tree
def _prepare_evolution(session: TreeSession) -> tuple[EvolveReport, PendingWrite]:
    from codegraph.rules import lifecycle

    sightings = list(lifecycle.find_sightings(session.traces))
    report, to_write = lifecycle.evolve(session.traces, session.rulebook, sightings)
    return report, PendingWrite(session, "evolve", None, to_write)


@retry.on_tree
def list_rules(session: TreeSession, *, include_inactive: bool) -> RulesReport:
    from codegraph.rules.proof import require_usable_pattern

    for each in session.settings.rules:
        require_usable_pattern(each.text, each.check)
    if not include_inactive:
        return RulesReport(rules=tuple(listing.active_rules(session.rulebook)))
    rules = every_rule(session)
    waiting = [rule for rule in rules if rule.status == "candidate"][:_MAX_COUNTED]
    counted = {rule.id: rule for rule in with_matches(session, waiting)}
    return RulesReport(rules=tuple(counted.get(rule.id, rule) for rule in rules))


def set_rule_status(
    context: RepoContext, id: str, status: RulingStatus, *, add_to_file: bool
) -> Rule:
    """Confirm or reject a rule, and if asked add it to `codegraph.toml`."""
    if context.reader != TEAM:
        raise UserError(f"Only the team confirms or rejects a rule, and this is {context.reader}.")
    rule, is_in_file, write = _prepare_ruling(context, id, status)
    if add_to_file and not is_in_file:
        from codegraph.rules.settings_file import add_rule

        add_rule(context.repository, rule)
    write.commit()
    return _load_rule(write, id, status == "active")


@retry.on_tree
def _prepare_ruling(
    session: TreeSession, id: str, status: RulingStatus
) -> tuple[Rule, bool, PendingWrite]:
    """Return the rule, whether `codegraph.toml` has it, and the write that sets its status."""
    from codegraph.rules import lifecycle, proof

    traces = session.traces
    session.memory.require_writer()
    rule = next((each for each in every_rule(session) if each.id == id), None)
    if rule is None:
        raise unknown_id(id, "`codegraph rules --all` shows the ids.")
    is_in_file = id in session.rulebook.from_settings
    if is_in_file and status == "rejected":
        raise UserError(f"{id} is defined in {FILE_NAME}.", hint="Take it out of that file.")
    if status == "active":
        proof.require_usable_pattern(rule.text, rule.check)
    rulings: Sequence[Entry] = lifecycle.make_rulings(traces, rule, status)
    if not rulings and not is_in_file and rule.source:
        rulings = _adopt_from_file(session, rule, status)
    if not rulings and not is_in_file:
        raise UserError(f"{id} comes from a commit that is not on this branch.")
    action = "confirm" if status == "active" else "reject"
    return rule, is_in_file, PendingWrite(session, action, id, rulings)


def _adopt_from_file(session: TreeSession, rule: Rule, status: RulingStatus) -> Sequence[Entry]:
    """Return a ruling on a rule of a file such as AGENTS.md, with the trace that it needs."""
    from codegraph.rules.corrections import parse_thread

    quote = Quote(author=TEAM, text=rule.text)
    fields = parse_thread([quote], f"Stated in {rule.source}", None).payload
    stated = RuleDefinition(rule.id, rule.text, rule.check, rule.prefer, rule.paths, rule.concepts)
    return _build_correction(session, quote, fields, stated, {}, "correction", status).write.entries


@retry.on_tree
def list_skills(session: TreeSession) -> SkillsReport:
    return SkillsReport(skills=tuple(_load_skills(session).list_all()))


@retry.on_tree
def skill_text(session: TreeSession, name: str) -> str:
    skills = _load_skills(session)
    return skills.text(skills.get(name), session.traces)


class _Publication(NamedTuple):
    memory: Memory
    skill: Skill
    body: str
    cites: list[str]


def publish_skill(context: RepoContext, name: str) -> Skill:
    memory, skill, body, cites = _prepare_publication(context, name)
    memory.publish(name, skill.description, body, cites)
    return skill


@retry.on_tree
def _prepare_publication(session: TreeSession, name: str) -> _Publication:
    skills, memory = _load_skills(session), session.memory
    skill = skills.get(name)
    if name not in skills.own:
        raise UserError(f"{name} is another project's.")
    body = skills.body(skill, session.traces)
    return _Publication(memory, skill, body, list(memory.get_all(skills.trace_ids(skill))))


def unpublish_skill(context: RepoContext, name: str) -> None:
    context.memory().unpublish(name)


def export_skills(context: RepoContext, folder: str | os.PathLike[str]) -> SkillsReport:
    from codegraph.rules.skills import export

    texts = _skill_texts(context)
    by_name = {skill.name: text for skill, text in texts.items()}
    for stale in export(by_name, context.folder / folder):
        context.warn(f"{stale} is no longer a skill for this agent. Delete it if it is yours.")
    return SkillsReport(skills=tuple(texts))


@retry.on_tree
def _skill_texts(session: TreeSession) -> dict[Skill, str]:
    skills = _load_skills(session)
    return {skill: skills.text(skill, session.traces) for skill in skills.list_all()}


def _load_skills(session: TreeSession) -> "Skills":
    from codegraph.rules.skills import Skills

    return Skills(session.rulebook.active(), session.memory)
