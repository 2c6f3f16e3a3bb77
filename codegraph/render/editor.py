"""Text for an editor: hovers, code lenses and reports.

Text from the repository is escaped, so it never becomes markup.
"""

from collections.abc import Callable, Iterator, Sequence

from codegraph.base.text import format_count, one_line, shorten
from codegraph.model.changes import Finding, ImpactSummary
from codegraph.model.graph import Chain
from codegraph.model.traces import Origin, Trace
from codegraph.operations.editor import Mention, SymbolDetails
from codegraph.render.chains import describe_link, short_name
from codegraph.render.markdown import prose
from codegraph.render.text import nodes_to_show
from codegraph.render.traces import origin_note

LinkTarget = Callable[[str, int | None], str]
"""A function that returns the link target for a path and a line."""

_MAX_DEPENDENTS, _MAX_TRACES, _MAX_CHAINS = 4, 3, 60
_MAX_TEXT_LENGTH = 400


class EditorText:
    """Formats hovers and reports as Markdown, or as plain text if there is no `link_target`."""

    def __init__(self, link_target: LinkTarget | None) -> None:
        self._link_target = link_target

    def _text(self, text: str) -> str:
        short = shorten(one_line(text), _MAX_TEXT_LENGTH)
        return prose(short) if self._link_target else short

    def _bold(self, text: str) -> str:
        return f"**{self._text(text)}**" if self._link_target else self._text(text)

    def _link(self, label: str, path: str | None, line: int | None) -> str:
        if self._link_target and path:
            return f"[{self._text(label)}]({self._link_target(path, line)})"
        return self._text(label)

    def _location(self, path: str, line: int | None) -> str:
        return self._link(f"{path}:{line}" if line else path, path, line)

    def hover(self, line_traces: Sequence[Trace], details: SymbolDetails | None) -> str:
        """Return the hover for a line's traces and a symbol, or "" if there is nothing to add."""
        parts = list(map(self._trace, line_traces[:2]))
        if details and (users := _dependents(details)):
            files = format_count(len({user.path for user in users}), "file")
            extent = f"{format_count(len(users), 'dependent')} in {files}"
            if details.is_partial:
                extent = f"at least {extent}"
            listed = [f"- {self._dependent(user)}" for user in users[:_MAX_DEPENDENTS]]
            if len(users) > _MAX_DEPENDENTS:
                listed.append(f"- and {len(users) - _MAX_DEPENDENTS:,} more")
            parts += [f"{self._bold(details.symbol.name)} has {extent}", "\n".join(listed)]
        others = [t for t in details.traces if t not in line_traces[:2]] if details else []
        parts += map(self._trace, others[: _MAX_TRACES - len(line_traces[:2])])
        return "\n\n".join(parts)

    def origin(self, origin: Origin, details: SymbolDetails | None) -> str:
        """Return the part of a hover for a line that has no trace: the commit that wrote it."""
        subject = f"{self._text(origin.subject)} " if origin.subject else ""
        note = origin_note(origin, tuple(details.traces if details else ()))
        return f"{origin.commit[:7]} {subject}({note})"

    def _dependent(self, user: Mention) -> str:
        name = self._text(short_name(user.source)) if user.source != user.path else ""
        return f"{name} {self._location(user.path, user.line)}".strip()

    def _trace(self, trace: Trace) -> str:
        source = (trace.source.ref or "")[:7] if trace.is_mined else trace.source.kind
        notes = ["fix", source] if trace.is_fix else [source]
        if trace.agent != "team":
            notes.append(trace.agent)
        notes.append(trace.created[:10])
        if trace.unmerged:
            notes.append("unmerged")
        avoid = "AVOID: " if trace.status == "anti-pattern" else ""
        lines = [f"{self._bold(avoid + trace.intent)} ({self._text(', '.join(notes))})"]
        why = trace.justification or ""
        if why.rstrip(".") not in trace.intent:
            lines.append(self._text(why))
        constraints = (each for each in trace.constraints[:2] if each.text not in why)
        lines += [f"{each.type.capitalize()}: {self._text(each.text)}" for each in constraints]
        lines += [f"Tested by {self._link(t.name, t.path, t.line)}" for t in trace.tests[:1]]
        return "  \n".join(lines)

    def report(
        self, details: SymbolDetails, summary: ImpactSummary, finding: Finding | None
    ) -> str:
        """Return a document with the chains from a symbol, or those that lead through a finding."""
        symbol = details.symbol
        parts = [
            f"# {self._text(symbol.name or symbol.path)}",
            self._location(symbol.path, symbol.line),
        ]
        summary = summary._replace(impacted=nodes_to_show(summary.impacted, ()))
        chains = [node.chain for node in summary.impacted]
        if finding:
            parts.append(f"{self._bold(finding.kind)}: {self._text(finding.message)}")
            chains = list(chains_through(finding, summary)) or chains
        tree = "\n".join(self._tree(chains[:_MAX_CHAINS]))
        parts += ["## What a change reaches", tree or "Nothing in the graph depends on it."]
        if summary.partial or len(chains) > _MAX_CHAINS:
            parts.append("This list is incomplete. `codegraph impact` shows the rest.")
        if summary.tests:
            parts += [
                "## Tests",
                "\n".join(f"- {self._location(t.path, None)}" for t in summary.tests),
            ]
        if details.traces:
            parts += ["## Why it is so", *map(self._trace, details.traces)]
        if details.has_more_traces:
            parts.append("`codegraph why` shows more.")
        return "\n\n".join(parts) + "\n"

    def _tree(self, chains: Sequence[Chain], depth: int = 0) -> Iterator[str]:
        for step in dict.fromkeys(chain[depth] for chain in chains if len(chain) > depth):
            where = self._location(step.path, step.line) if step.path else ""
            how = f" {self._text(words)}" if (words := describe_link(step)) else ""
            name = self._text(short_name(step.to)) if step.to != step.path else "top level"
            yield f"{'  ' * depth}- {name} {where}{how}"
            yield from self._tree([c for c in chains if c[depth : depth + 1] == (step,)], depth + 1)


def chains_through(finding: Finding, summary: ImpactSummary) -> Iterator[Chain]:
    """Yield the chains that have a step on the finding's line."""
    for node in summary.impacted:
        if any((step.path, step.line) == (finding.path, finding.line) for step in node.chain):
            yield node.chain


def _dependents(details: SymbolDetails) -> list[Mention]:
    """Return each dependent of the symbol once, with tests last.

    A file's import is left out if the file also has a real use.
    """
    using = {user.path for user in details.users if not user.is_import}
    relevant = (user for user in details.users if not (user.is_import and user.path in using))
    first = {user.source: user for user in reversed(list(relevant))}
    return sorted(first.values(), key=lambda u: (u.is_in_test, u.is_import, u.path, u.line))


def lens_title(details: SymbolDetails, summary: ImpactSummary) -> str:
    """Return the title of a symbol's code lens: its dependents, tests and traces, counted."""
    dependents, tests = len(_dependents(details)), format_count(len(summary.tests), "test file")
    parts = [format_count(dependents, "dependent") if dependents else "no known dependents"]
    if summary.tests:
        parts.append(tests.replace(" ", "+ ", 1) if summary.partial else tests)
    if details.traces:
        traces = format_count(len(details.traces), "trace")
        parts.append(traces.replace(" ", "+ ", 1) if details.has_more_traces else traces)
    return " · ".join(parts)
