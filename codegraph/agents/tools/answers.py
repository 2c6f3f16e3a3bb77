"""Turns results into text for a model.

A result first becomes an `Answer`: a summary with the totals, and ranked items. `render_answer`
then lays out as many of the items as fit the call's budget.
"""

import json
from collections.abc import Iterable, Iterator, Sequence
from typing import Any, NamedTuple

from codegraph.base.sqlite import escape_surrogates
from codegraph.base.text import format_count, one_line, printable, shorten
from codegraph.context import chains, lines
from codegraph.context.budget import Item, discount_by_rank, fill_budget
from codegraph.context.commands import with_agent
from codegraph.model.changes import CheckReport, Finding, Impacted, ImpactReport, SelectedTest
from codegraph.model.graph import UNREAD_LANGUAGE, Chain
from codegraph.model.knowledge import Entity, QueryResult, Relationship
from codegraph.model.rules import Rule
from codegraph.model.search import Context
from codegraph.model.traces import Trace, WhyReport
from codegraph.render.text import describe_expert, nodes_to_show, unchecked_reasons
from codegraph.render.traces import origin_note

_DEFAULT_BUDGET = 8000
_MAX_BUDGET = 60_000
# Only the budget limits the direct users, since each of them may need an edit.
_LISTED_CHAINS = chains.ChainLimits(direct=_MAX_BUDGET, alike=4, far=8)
_IMPACT_HEADING = "What it reaches"
_TESTS_HEADING = "Tests to run"
_TRACES_HEADING = "Why the code is so"


class Answer(NamedTuple):
    """A tool's result before it is fitted to a budget. Headings follow the order of the items."""

    summary: str
    items: Sequence[Item] = ()


def ranked_items(heading: str, worth: float, forms: Iterable[tuple[str, ...]]) -> Iterator[Item]:
    """Return one item for each tuple of forms, in falling priority."""
    return (Item(heading, discount_by_rank(worth, rank), each) for rank, each in enumerate(forms))


def text_items(heading: str, worth: float, texts: Iterable[str]) -> Iterator[Item]:
    """Return one single-line item for each text, in falling priority."""
    return ranked_items(heading, worth, ((f"- {shorten(one_line(text), 600)}",) for text in texts))


def chain_items(heading: str, results: Iterable[Chain]) -> Iterator[Item]:
    return ranked_items(heading, 8, map(lines.chain_forms, filter(None, results)))


def trace_items(results: Sequence[Trace], worth: float, on: Iterable[str] = ()) -> Iterator[Item]:
    targets = set(on)
    for rank, trace in enumerate(results):
        yield Item(
            _TRACES_HEADING,
            discount_by_rank(worth, rank),
            lines.trace_forms(trace, targets),
            trace.id,
        )


def rule_items(rules: Sequence[Rule]) -> Iterator[Item]:
    for rank, rule in enumerate(rules):
        yield Item("Rules", discount_by_rank(8, rank), lines.rule_forms(rule), rule.id)


def link_items(results: Sequence[Relationship], ends: Sequence[Entity]) -> Iterator[Item]:
    for rank, link in enumerate(results):
        yield Item(
            "Recorded relationships", discount_by_rank(7, rank), lines.link_forms(link), link.id
        )
    yield from entity_items(ends, 5)


def entity_items(results: Sequence[Entity], worth: float) -> Iterator[Item]:
    for rank, entity in enumerate(results):
        yield Item("Entities", discount_by_rank(worth, rank), lines.entity_forms(entity), entity.id)


def _impact_items(impacted: Sequence[Impacted], tests: Sequence[SelectedTest]) -> Iterator[Item]:
    """Yield the items for the impacted code and the tests to run."""
    reached = (node.chain for node in nodes_to_show(impacted, tests))
    yield from chains.chain_items(_IMPACT_HEADING, 8, reached, _LISTED_CHAINS)
    yield from text_items(_TESTS_HEADING, 7, (test.path for test in tests))


def impact_answer(report: ImpactReport, *, is_of_change: bool, max_commits: int = 0) -> Answer:
    """Build the answer of `impact`. `is_of_change` means that no targets were given."""
    changed = [entry for entry in report.changed if entry.change != "cosmetic"]
    if is_of_change and not changed:
        return Answer("No code has changed. Give `targets` to ask about a change that you plan.")
    files = format_count(len({node.path for node in report.impacted if node.path}), "file")
    tests = format_count(len(report.tests), "test file")
    unsupported = [spot.path for spot in report.unknown if spot.reason.endswith(UNREAD_LANGUAGE)]
    summary = f"It reaches {files}, with {tests}."
    if report.omitted:
        shown = len(report.impacted)
        summary = (
            f"It reaches {shown + report.omitted:,} symbols and files, with {tests}. "
            f"This is about the likeliest {shown:,}, and `exhaustive` takes in all."
        )
    elif not report.impacted and not unsupported:
        summary = "Nothing is known to depend on it. Calls by a computed name cannot be seen."
    if unsupported:
        others = (
            f" and {format_count(len(unsupported) - 1, 'other file')}"
            if len(unsupported) > 1
            else ""
        )
        summary += f" The effect of {unsupported[0]}{others} is unknown: that language is not read."
    if 0 < max_commits <= sum(trace.is_mined for trace in report.traces):
        summary += " `why` may have more traces."
    partners = (
        f"{each.path}: in {each.together} of the last {each.commits} commits of {each.of}"
        for each in report.partners
        if each.missing or not is_of_change
    )
    experts = (f"{lines.quoted(each.name, 100)}: {describe_expert(each)}" for each in report.people)
    origins = {node.chain[0].from_ for node in report.impacted}
    blind_spots = (
        f"{spot.path}:{spot.line}: {spot.reason}" if spot.line else f"{spot.path}: {spot.reason}"
        for spot in report.unknown[:3]
    )
    return Answer(
        summary,
        (
            *text_items("Changed", 6, (f"{entry.id}: {entry.change}" for entry in changed)),
            *_impact_items(report.impacted, report.tests),
            *text_items("Usually changed too", 5, partners),
            *trace_items(report.traces, 7, origins),
            *text_items("Who knows this code", 4, experts),
            *text_items("Where the graph is blind", 1, blind_spots),
        ),
    )


def why_answer(report: WhyReport) -> Answer:
    rules = rule_items(report.rules)
    summary = (
        f"{format_count(len(report.traces), 'trace')}."
        if report.traces
        else "No trace is known here."
    )
    if origin := report.origin:
        subject = f" {lines.quoted(origin.subject, 200)}" if origin.subject else ""
        summary += f" Commit {origin.commit[:7]}{subject} {origin_note(origin, report.traces)}."
    return Answer(
        summary,
        (*trace_items(report.traces, 10), *rules, *link_items(report.links, report.entities)),
    )


def finding_line(finding: Finding) -> str:
    """Format a finding as one line. Text from a commit is quoted, since other people wrote it."""
    has_quote = finding.commit or finding.kind == "collides"
    headline, _, detail = (
        finding.message.partition(": ") if has_quote else (finding.message, "", "")
    )
    quote = f": {lines.quoted(detail, 400)}" if detail else ""
    return f"{finding.path}:{finding.line} {finding.level}[{finding.kind}] {headline}{quote}"


def check_answer(report: CheckReport) -> Answer:
    total, impact_summary, gaps = len(report.findings), report.summary, unchecked_reasons(report)
    summary = f"{format_count(total, 'finding')}." if total else "No problems found."
    if report.conflicts:
        files = format_count(len(report.conflicts), "file")
        summary = f"Git finds conflicts in {files}. {summary if total else ''}"
    elif gaps and not total:
        summary = "Not all could be checked. No problems found in the rest."
    elif not impact_summary.changed:
        summary = "There is no change to check."
    items = text_items("Findings", 1000, map(finding_line, report.findings))
    findings = zip(items, report.findings, strict=True)
    return Answer(
        summary,
        (
            *text_items("Conflicts", 2000, report.conflicts),
            *(item._replace(id=each.trace or "") for item, each in findings),
            *text_items("Not checked", 500, gaps),
            *_impact_items(impact_summary.impacted, impact_summary.tests),
        ),
    )


def query_answer(result: QueryResult) -> Answer:
    total = format_count(len(result.rows), "row")
    summary = f"More than {total}." if result.truncated else f"{total}."
    texts = (json.dumps(row, ensure_ascii=False) for row in result.rows)
    return Answer(summary, tuple(text_items(one_line(", ".join(result.columns))[:300], 1, texts)))


def pop_budget(arguments: dict[str, Any]) -> int:
    """Remove `budget` from the arguments and return it, limited to the maximum."""
    return min(int(arguments.pop("budget", _DEFAULT_BUDGET)), _MAX_BUDGET)


def render_answer(
    answer: Answer | Context, budget: int, prefix: str = "", agent: str | None = None
) -> tuple[str, Sequence[str]]:
    """Return the answer as text within the budget, and the ids that the text shows.

    The text starts with `prefix`. The commands that it suggests name the `agent`.
    """
    if isinstance(answer, Answer):
        items = tuple(item.for_agent(agent) for item in answer.items)
        answer = answer._replace(summary=with_agent(answer.summary, agent), items=items)
    text, ids = _lay_out(answer, prefix, budget)
    return _truncate(text, budget), ids


def _lay_out(answer: Answer | Context, prefix: str, budget: int) -> tuple[str, Sequence[str]]:
    if isinstance(answer, Context):
        return prefix + answer.text, answer.ids
    if not answer.items:
        return prefix + answer.summary, ()
    # Escapes take room, so they come before the items are measured.
    items = [
        item._replace(forms=tuple(map(escape_surrogates, item.forms))) for item in answer.items
    ]
    headings = list(dict.fromkeys(item.heading for item in items))
    context = fill_budget(items, headings, budget, escape_surrogates(prefix + answer.summary))
    return context.text, context.ids


def _truncate(text: str, limit: int) -> str:
    text = escape_surrogates(printable(text))
    ending = f"\n{len(text):,} characters in all. A higher `budget` shows more."
    return text if len(text) <= limit else text[: limit - len(ending)] + ending
