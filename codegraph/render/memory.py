"""Traces, events and agents as a person reads them."""

from collections.abc import Sequence

from codegraph.model import AgentsReport, Entity, LogReport, Rule, Trace, WhyReport
from codegraph.render.chains import short_name
from codegraph.render.page import Page, Piece, Styled, bold, dim, place, shortened
from codegraph.text import one_line

_MOST_ANCHORS = 3
_LEAD_OF_REASON = {"changelog": "Changelog: ", "comment": "Comment: ", "test": "Its test: "}


def why(page: Page, report: WhyReport, limit: int) -> None:
    if not report.traces:
        page.line("No trace is known here. `codegraph record` adds one.")
    for each in report.traces[: limit or None]:
        page.gap()
        trace(page, each)
    if limit and len(report.traces) > limit:
        page.gap()
        page.line(dim(f"… and {len(report.traces) - limit} more: --limit 0 shows all"))
    page.gap()
    for rule in report.rules:
        page.paragraph(rule.text, lead=bold("Rule: "))


def _heading(found: Trace) -> list[Piece]:
    """A mined trace goes by its commit, which `show` and `forget` take as well."""
    name = (found.source.ref or "")[:7] if found.source.kind == "commit" else found.id
    avoid = [Styled("AVOID ", ("red", "bold"))] * (found.status == "anti-pattern")
    return [Styled(name, ("yellow",)), " ", *avoid]


def trace(page: Page, found: Trace, *, whole: bool = False) -> None:
    notes = ["fix"] * found.is_fix + [found.agent] * (found.agent != "team") + [found.created[:10]]
    notes += [f"unmerged, on {found.branch}"] * found.unmerged
    page.line(*_heading(found), bold(one_line(found.intent)), dim(f"  ({', '.join(notes)})"))
    if found.justification:
        lead = _LEAD_OF_REASON.get(found.reason_from or "", "")
        page.paragraph(found.justification, "  ", dim(lead))
    if whole or found.source.kind != "commit":
        page.paragraph(found.action, "  ", dim("Action: "))
    for constraint in found.constraints:
        if constraint.text not in (found.justification or ""):
            page.paragraph(constraint.text, "  ", dim(f"{constraint.type.capitalize()}: "))
    if whole and found.edge_case:
        page.line("  ", dim("Handles: "), found.edge_case)
    for anchor in found.anchors[: None if whole else _MOST_ANCHORS]:
        name = short_name(anchor.id) if anchor.id != anchor.path else ""
        page.line("  ", place(anchor.path, anchor.line), "  ", dim(name))
    for test in found.tests[: None if whole else 1]:
        page.line(
            "  ", place(test.path, test.line), "  ", dim(f"tested by {shortened(test.name, 60)}")
        )


def item(page: Page, found: Trace | Rule | Entity) -> None:
    if isinstance(found, Trace):
        trace(page, found, whole=True)
        facts = [found.id, found.status, f"confidence {found.confidence:g}", f"owner {found.agent}"]
        facts += [f"visible to {', '.join(found.visible_to)}"] if found.visible_to else []
        page.line("  ", dim(", ".join((*facts, *found.concepts))))
    elif isinstance(found, Rule):
        page.paragraph(found.text, lead=bold("Rule: "))
    else:
        page.line(dim(f"{found.label} "), bold(found.name))


def brief(page: Page, traces: Sequence[Trace], most: int | None) -> None:
    """Two lines each, for beside an impact."""
    if traces:
        page.gap()
        page.line(bold("Why the code is so"))
    for found in traces[:most]:
        first = found.anchors[0] if found.anchors else None
        where = place(first.path, first.line) if first else ""
        page.line("  ", *_heading(found), shortened(one_line(found.intent), 70), "  ", where)
        if found.justification:
            page.line(
                "    ", dim(shortened(one_line(found.justification), max(40, page.width - 6)))
            )
    if most and len(traces) > most:
        page.line(dim(f"  … and {len(traces) - most} more: codegraph why TARGET"))


def log(page: Page, report: LogReport, limit: int) -> None:
    if not report.events:
        page.line("Nothing has been written that matches.")
    page.columns(
        [
            (
                [
                    dim(f"{event.time[:10]} {event.time[11:16]}Z "),
                    bold(event.agent),
                    f" {event.action}",
                ],
                [
                    Styled(event.target or "", ("yellow",)),
                    " ",
                    shortened(one_line(event.summary), 70),
                ],
            )
            for event in report.events[: limit or None]
        ]
    )
    if limit and len(report.events) > limit:
        page.line(dim(f"… and {len(report.events) - limit} more: --limit 0 shows all"))


def agents(page: Page, report: AgentsReport) -> None:
    for agent in report.agents:
        you = ", the reader here" * (agent.name == report.reader)
        page.line(bold(agent.name), dim(f"  ({agent.sharing}{you})"))
        if agent.sharing == "isolated":
            page.line("  sees only its own, and nobody sees that")
            continue
        page.line("  sees ", ", ".join(("its own", *agent.sees)))
        for hidden in agent.hidden:
            page.line(f"  not {hidden.name}", dim(f": {hidden.reason}"))
    page.gap()
    page.line(dim(f"Agents that codegraph.toml does not list are {report.default}."))
