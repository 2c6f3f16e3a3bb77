"""The text that a hook sends to a model or writes to the log.

The text only states facts, because a model may take an instruction for a prompt injection.
"""

import shlex
from collections.abc import Sequence

from codegraph.base.text import format_count, one_line, shorten
from codegraph.context.budget import PREAMBLE
from codegraph.context.commands import agent_option, with_agent
from codegraph.context.lines import quoted, rule_forms, trace_forms
from codegraph.model.changes import Changed, Finding
from codegraph.model.rules import Rule
from codegraph.model.traces import Trace

_MAX_CAUSES = 6
_MAX_LOCATIONS = 5
_MAX_MESSAGE_LENGTH = 500
_MAX_SUMMARY_LENGTH = 200
_MAX_PROMPT_LENGTH = 1000
_MAX_NOTE_LENGTH = 6000  # Codex cuts a hook's context at about 2,500 tokens.


def format_note(lines: Sequence[str], agent: str) -> str:
    """Join the lines that fit the size limit, under the preamble.

    No line is cut, so that no quote is left open.
    """
    text = PREAMBLE
    for line in (with_agent(one_line(each), agent) for each in lines):
        if len(text) + len(line) < _MAX_NOTE_LENGTH:
            text += f"\n{line}"
    return text if lines else ""


def format_opening(context: str, agent: str) -> str:
    """Return the context for the start of a conversation, without its schema section.

    Return an empty string if it has no other section.
    """
    sections = [each for each in context.split("\n## ") if not each.startswith("Schema\n")]
    agent_hint = f"A codegraph command runs under your name with `{agent_option(agent)}`."
    return "\n\n".join(("\n## ".join(sections).rstrip(), agent_hint)) if sections[1:] else ""


def guard_lines(
    path: str, rules: Sequence[Rule], traces: Sequence[Trace], more: int | None
) -> list[str]:
    """Return the lines that list a file's rules and guarding traces.

    `more` were left out, and None stands for some that were not counted.
    """
    lines = [rule_forms(rule)[1] for rule in rules]
    for trace in traces:
        anchor_ids = {anchor.id for anchor in trace.anchors if anchor.path == path}
        lines.append(trace_forms(trace, anchor_ids)[1])
    if lines and more != 0:
        count = f"{more} more" if more else "There are more"
        lines.append(f"{count}: `codegraph why {shlex.quote(path)}:LINE` explains one line.")
    return [f"What guards {path}:", *lines] if lines else []


def finding_lines(new_findings: Sequence[Finding]) -> list[str]:
    """Return the lines that list new findings, one for each cause."""
    causes: dict[tuple[str, str], list[Finding]] = {}
    for finding in new_findings:
        causes.setdefault((finding.kind, finding.message), []).append(finding)
    lines = list(map(format_cause, list(causes.values())[:_MAX_CAUSES]))
    if more := len(causes) - len(lines):
        lines.append(f"{format_count(more, 'more cause')}: `codegraph check --all` lists them.")
    return ["New in the uncommitted changes:", *lines] if lines else []


def format_cause(group: Sequence[Finding]) -> str:
    """Return one line for findings that have the same message."""
    first = group[0]
    locations = ", ".join(f"{each.path}:{each.line}" for each in group[:_MAX_LOCATIONS])
    if len(group) > _MAX_LOCATIONS:
        locations += f" and {len(group) - _MAX_LOCATIONS} more"
    source = f"commit {first.commit[:7]}" if first.commit else first.trace
    notes = ", ".join(filter(None, (source, f"finding {first.id}")))
    message = quoted(first.message, _MAX_MESSAGE_LENGTH)
    return f"- {first.level} {first.kind} at {locations}: {message} ({notes})"


def incomplete_line(reason: str, agent: str) -> str:
    return f"The check is incomplete: {quoted(with_agent(reason, agent), _MAX_MESSAGE_LENGTH)}"


def unchecked_line(reason: str, agent: str) -> str:
    return f"This edit was not checked: {quoted(with_agent(reason, agent), _MAX_MESSAGE_LENGTH)}"


def shorten_prompt(prompt: str) -> str:
    """Shorten a prompt for the log.

    The cut is between words, because half a token would no longer be recognised as a secret.
    """
    if len(prompt) <= _MAX_PROMPT_LENGTH:
        return prompt
    return " ".join([*prompt[:_MAX_PROMPT_LENGTH].split()[:-1], "…"])


def edit_summary(path: str, changed: Sequence[Changed]) -> str:
    """Return the log's summary of an edit, with the file's symbols that differ from HEAD."""
    symbols = ", ".join(
        f"{each.id.removeprefix(f'{path}::')} ({each.change})"
        for each in changed
        if each.path == path != each.id
    )
    summary = f"Edited {path}: {symbols}" if symbols else f"Edited {path}"
    return shorten(summary, _MAX_SUMMARY_LENGTH)
