"""Terminal text for decision traces."""

import shlex
from collections.abc import Sequence

from codegraph.base.text import one_line, shorten
from codegraph.model.traces import Issue, Origin, Trace, WhyReport
from codegraph.render import knowledge
from codegraph.render.chains import short_name
from codegraph.render.terminal import NO_LIMIT, Page, Piece, Styled, bold, dim, identifier, location

_MAX_ANCHORS = 3
_MAX_HEADLINE_LENGTH = 72
_CORRECTION_KINDS = ("review", "correction")
_OUTCOME: dict[bool | None, str] = {
    True: ". The code then changed.",
    False: ". The code is as it was.",
}
_VOTE_CAUSES = {
    "revert": "reverted in {:.7}",
    "test": "guarded by {}",
    "followed": "the code then changed",
}
_REASON_LABELS = {"changelog": "Changelog: ", "comment": "Comment: ", "test": "Its test: "}


def write_why(page: Page, report: WhyReport, limit: int) -> None:
    """Write the traces, recorded links and rules that explain a piece of code."""
    if not report.traces and not report.links:
        page.line("No trace is known here. `codegraph record` adds one.")
    traces, rules = report.traces[: limit or None], report.rules[: limit or None]
    for trace in traces:
        page.gap()
        write_trace(page, trace)
    page.gap()
    more = report.more_traces
    page.more(None if more is None else more + len(report.traces) - len(traces), NO_LIMIT)
    page.gap()
    if origin := report.origin:
        subject = f"{one_line(origin.subject)}  " if origin.subject else ""
        note = dim(f"({origin_note(origin, report.traces)})")
        page.line(identifier(origin.commit[:7]), " ", subject, note)
        page.gap()
    for link in report.links:
        knowledge.write_link(page, link, report.entities)
    page.gap()
    for rule in rules:
        page.paragraph(rule.text, lead=bold("Rule: "))
    page.more(len(report.rules) - len(rules), "codegraph rules")


def origin_note(origin: Origin, traces: tuple[Trace, ...]) -> str:
    """Return the words that keep a line's origin from passing for a reason."""
    if origin.subject is None:
        return "wrote this line; its message is not shown"
    has_trace = any(trace.is_mined and trace.source.ref == origin.commit for trace in traces)
    return "wrote this line" if has_trace else "wrote this line; no stated reason"


def write_trace(page: Page, trace: Trace, *, full: bool = False) -> None:
    """Write a trace. Unless `full` is set, long lists and minor fields are left out."""
    notes = ["fix"] if trace.is_fix else []
    if trace.source.kind in _CORRECTION_KINDS:
        notes.append(trace.source.kind)
    if trace.agent != "team":
        notes.append(trace.agent)
    notes.append(trace.created[:10])
    if trace.unmerged:
        notes.append(f"unmerged, on {trace.branch}")
    intent = one_line(trace.intent)
    headline = shorten(intent, _MAX_HEADLINE_LENGTH) if trace.quotes else intent
    page.line(*_heading(trace), bold(headline), dim(f"  ({', '.join(notes)})"))
    if full and trace.source.kind == "review":
        for quote in trace.quotes:
            page.paragraph(quote.text, "  ", dim(f"{quote.author or 'A reviewer'}: "))
    elif headline != intent:
        page.paragraph(intent, "  ")
    if trace.justification and not (trace.quotes and trace.justification.rstrip(".") in intent):
        lead = _REASON_LABELS.get(trace.reason_from or "", "")
        page.paragraph(trace.justification, "  ", dim(lead))
    if full or trace.source.kind != "commit":
        ending = _OUTCOME.get(trace.followed, "")
        page.paragraph(f"{trace.action}{ending}", "  ", dim("Action: "))
    if trace.source.kind == "document" or "://" in (trace.source.ref or ""):
        page.line("  ", dim(trace.source.ref or ""))
    for issue in trace.issues:
        is_the_reason = trace.reason_from == "issue" or not trace.justification
        if full or issue.closes or is_the_reason:
            _write_issue(page, issue)
    for constraint in trace.constraints:
        if constraint.text not in (trace.justification or ""):
            page.paragraph(constraint.text, "  ", dim(f"{constraint.type.capitalize()}: "))
    if full and trace.edge_case:
        page.line("  ", dim("Handles: "), trace.edge_case)
    for anchor in trace.anchors[: None if full else _MAX_ANCHORS]:
        name = short_name(anchor.id) if anchor.id != anchor.path else ""
        page.line("  ", location(anchor.path, anchor.line), "  ", dim(name))
    for test in trace.tests[: None if full else 1]:
        page.line(
            "  ", location(test.path, test.line), "  ", dim(f"tested by {shorten(test.name, 60)}")
        )


def write_details(page: Page, trace: Trace) -> None:
    """Write a trace in full, with its status, owner and votes."""
    write_trace(page, trace, full=True)
    facts = [trace.id, trace.status, f"confidence {trace.confidence:g}", f"owner {trace.agent}"]
    facts += [f"visible to {', '.join(trace.visible_to)}"] if trace.visible_to else []
    facts += [f"states {trace.rule}"] if trace.rule else []
    facts += [f"written by {trace.observer}"] if trace.observer else []
    page.line("  ", dim(", ".join((*facts, *trace.concepts))))
    _write_votes(page, trace)


def write_brief(page: Page, traces: Sequence[Trace], limit: int | None) -> None:
    """Write two lines for each trace, as a section of an impact report."""
    if traces:
        page.gap()
        page.line(bold("Why the code is so"))
    for trace in traces[:limit]:
        first = trace.anchors[0] if trace.anchors else None
        where = location(first.path, first.line) if first else ""
        page.line("  ", *_heading(trace), shorten(one_line(trace.intent), 70), "  ", where)
        if trace.justification:
            page.line("    ", dim(shorten(one_line(trace.justification), max(40, page.width - 6))))
    if len(traces) > len(traces[:limit]):  # A report may have only the most relevant.
        page.more(None, "codegraph why TARGET", "  ")


def _heading(trace: Trace) -> list[Piece]:
    """Return the start of a trace's first line: its id, and AVOID for an anti-pattern.

    A mined trace is named by its commit, which `show` and `forget` also accept.
    """
    name = (trace.source.ref or "")[:7] if trace.is_mined else trace.id
    avoid = [Styled("AVOID ", ("red", "bold"))] if trace.status == "anti-pattern" else []
    return [identifier(name), " ", *avoid]


def _write_issue(page: Page, issue: Issue) -> None:
    lead = "Closes" if issue.closes else "From"
    if issue.document:
        page.line("  ", dim(f"{lead} {issue.url}  {issue.document}"))
    else:
        command = f"codegraph fetch {issue.connector} {shlex.quote(issue.name.removeprefix('#'))}"
        page.line(dim(f"  {lead} {issue.name}, not fetched: {command}"))


def _write_votes(page: Page, trace: Trace) -> None:
    """Write how the trace's confidence came about."""
    page.line(
        "     0.5   ", dim("at the start" if trace.votes else "at the start, and no vote since")
    )
    for vote in trace.votes:
        evidence = shorten(one_line(vote.evidence or ""), 80)
        by_voter = ": ".join(filter(None, (f"vote by {vote.voter}", evidence)))
        cause = _VOTE_CAUSES[vote.kind].format(evidence) if vote.kind in _VOTE_CAUSES else by_voter
        page.line("    ", "+0.1   " if vote.success else "-0.15  ", dim(cause))
