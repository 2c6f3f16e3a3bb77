"""Terminal text for reports on the code: check, impact, deps, path and status.

The most serious items come first, and the output fits one screen unless more is asked for.
"""

import sys
from collections.abc import Sequence

from codegraph.base.text import format_count, shorten
from codegraph.model.changes import (
    Changed,
    CheckReport,
    Expert,
    Finding,
    Impacted,
    ImpactReport,
    ImpactSummary,
    Partner,
    SelectedTest,
)
from codegraph.model.graph import UNREAD_LANGUAGE, BlindSpot, DepsReport, PathReport, Status
from codegraph.render import chains
from codegraph.render.terminal import NO_LIMIT, Page, Piece, Styled, bold, dim, location

_COLOUR = {"error": "red", "warning": "yellow"}
_KINDS_WITH_QUOTE = ("undoes-fix", "repeats-reverted", "breaks-rule", "collides")
BRIEF_TRACES = 3  # An impact report shows so many, unless it is given a limit.
_FINDING_LINES = 16
_TREE_LINES = 14
_SUMMARY_TREE_LINES = 7
_MAX_LISTED = 5


def write_check(
    page: Page,
    report: CheckReport,
    flags: str,
    *,
    everything: bool = False,
    is_quiet: bool = False,
    is_cut_short: bool = False,
) -> None:
    """Write a check's findings and impact.

    Nothing is written if nothing breaks and nothing beyond the changed files is reached. `flags`
    selects the same change in the commands that the hints suggest. If `is_quiet`, and there are
    neither findings nor chains, all that was not checked shares one line. A check that
    `is_cut_short` may not know yet what changed.
    """
    if report.conflicts:
        page.paragraph(", ".join(report.conflicts), lead=bold("codegraph: git finds conflicts in "))
    if report.findings:
        page.line(bold(f"codegraph: {count_by_level(report.findings)}"))
        _write_findings(page, report.findings, flags, None if everything else _FINDING_LINES)
        page.gap()
    lead = "The change reaches" if report.findings else "codegraph: this change reaches"
    # Only `check` has that option, and the summary suggests `tests`.
    _write_summary(page, report.summary, lead, flags.removesuffix(" --worktrees"))
    limit = None if everything else 3
    has_real_change = any(entry.change != "cosmetic" for entry in report.summary.changed)
    gaps = unchecked_reasons(report) if has_real_change or is_cut_short else ()
    if is_quiet and len(gaps) > 1 and not page.lines:
        gaps = [f"{gaps[0]}, and {len(gaps) - 1} more: codegraph check{flags} --all"]
    for reason in gaps[:limit]:
        page.line(Styled(f"codegraph: {reason}", ("yellow",)))
    _write_more(page, len(gaps), limit)


def describe_clean_check(report: CheckReport) -> str:
    """Return the message for a check that has no findings."""
    if not report.summary.changed:
        return "there is no change to check. --diff HEAD~ checks the last commit."
    is_complete = not (unchecked_reasons(report) or report.conflicts)
    return "no problems found." if is_complete else "no other problems found."


def unchecked_reasons(report: CheckReport) -> list[str]:
    """Return a reason for each part of the change that was not checked.

    Changed source in unsupported languages is included. Data and settings files are not, because
    they would be too many.
    """
    unread = (spot for spot in report.unknown if spot.reason.endswith(UNREAD_LANGUAGE))
    reasons = (f"{spot.path} was not checked ({spot.reason})" for spot in unread)
    return [*report.incomplete, *reasons]


def _write_summary(page: Page, summary: ImpactSummary, lead: str, flags: str) -> None:
    changed_paths = {entry.path for entry in summary.changed}
    if any(node.path and node.path not in changed_paths for node in summary.impacted):
        page.line(f"{lead} {describe_extent(summary.impacted, partial=summary.partial)}")
        _write_tree(page, summary.changed, summary.impacted, summary.tests, _SUMMARY_TREE_LINES)
        _write_tests(page, summary.tests, flags, 3, partial=summary.partial)


def count_by_level(findings: Sequence[Finding]) -> str:
    """Return a phrase such as "1 error and 2 warnings"."""
    counts = ((level, sum(each.level == level for each in findings)) for level in _COLOUR)
    return " and ".join(format_count(number, level) for level, number in counts if number)


def _write_findings(
    page: Page, findings: Sequence[Finding], flags: str, max_lines: int | None
) -> None:
    """Write the findings, grouped by message, in at most `max_lines` lines."""
    groups = _group_by_message(findings)
    # Keep room for the next few groups, so that one long group does not fill the screen.
    left = max_lines or sys.maxsize
    hidden = 0
    for position, group in enumerate(groups, 1):
        level, kind, message = _heading(group[0])
        later = sum(each[0].in_test == group[0].in_test for each in groups[position : position + 3])
        shown = group[: max(1, left - 2 - 4 * later)] if left >= 3 else []
        hidden += len(group) - len(shown)
        if not shown:
            continue
        left -= len(shown) + 2
        page.gap()
        headline, _, quote = (
            message.partition(": ") if kind in _KINDS_WITH_QUOTE else (message, "", "")
        )
        page.line(Styled(level, (_COLOUR[level], "bold")), dim(f"[{kind}]"), ": ", bold(headline))
        start = len(page.lines)
        page.paragraph(quote, "  ")
        left -= len(page.lines) - start
        _write_locations(page, shown, with_ids=not max_lines)
        if kind in _KINDS_WITH_QUOTE:
            page.line(dim(f"  If this is intended: codegraph dismiss {group[0].id} --reason TEXT"))
            left -= 1
    page.more(hidden, f"codegraph check{flags} --all", "  ")


def _heading(finding: Finding) -> tuple[str, str, str]:
    return finding.level, finding.kind, finding.message


def _group_by_message(findings: Sequence[Finding]) -> list[list[Finding]]:
    """Group the findings so that no line of a test comes before one of production code."""
    groups: dict[tuple[bool, tuple[str, str, str]], list[Finding]] = {}
    for each in findings:
        last = next(reversed(groups), None)
        # Tests may continue the last group of production code, which saves a heading.
        continues = each.in_test and last == (False, _heading(each))
        groups.setdefault((each.in_test and not continues, _heading(each)), []).append(each)
    return list(groups.values())


def _write_locations(page: Page, findings: Sequence[Finding], *, with_ids: bool) -> None:
    def row(each: Finding) -> tuple[list[Piece], list[Piece]]:
        # Other rows are not padded to a very long path, so it shortens only its own line.
        room = max(30, page.width - 10 - max(len(each.path), min(longest, 50)))
        code = shorten(each.code, room)
        return ["  ", location(each.path, each.line)], [
            dim(f"{each.id}  " if with_ids else ""),
            code,
        ]

    longest = max(len(each.path) for each in findings)
    page.columns(list(map(row, findings)))


def write_impact(page: Page, report: ImpactReport, flags: str, *, limit: int | None) -> None:
    """Write what changed, what it reaches, and the related tests, traces and people.

    `limit` is the length of every list, and 0 means no limit. With None, all fits one screen.
    """
    from codegraph.render import traces  # Imported late, because the hook does not need it.

    def limit_or(usual: int) -> int | None:
        return usual if limit is None else limit or None

    changed = [entry for entry in report.changed if entry.change != "cosmetic"]
    if report.changed and not changed:
        page.line("Only comments, layout or documents changed. Nothing is impacted.")
        return
    _write_changed(page, changed, limit_or(_MAX_LISTED))
    page.gap()
    if report.impacted:
        total = len(report.impacted) + report.omitted
        extent = (
            f"{total:,} symbols and files" if report.omitted else describe_extent(report.impacted)
        )
        page.line(bold(f"Reaches {extent}"))
        left_out = _write_tree(
            page, changed, report.impacted, report.tests, _TREE_LINES if limit is None else None
        )
        if left_out or report.omitted:
            page.line(dim("… and more: --limit N shows N, and --limit 0 all"))
        page.gap()
    else:
        page.line("Nothing in the graph depends on it.")
    _write_co_changes(page, report, limit_or(3))
    _write_tests(page, report.tests, flags, limit_or(_MAX_LISTED))
    traces.write_brief(page, report.traces, limit_or(BRIEF_TRACES))
    _write_experts(page, report.people, limit_or(3))
    _write_blind_spots(page, report.unknown, limit_or(2))


def _write_co_changes(page: Page, report: ImpactReport, limit: int | None) -> None:
    """Write the files that history shows to change together with these."""
    listed = [each for each in report.partners if each.missing or not report.changed]
    if not listed:
        return

    def counts(each: Partner) -> Piece:
        return dim(f"in {each.together} of the last {each.commits} commits of {each.of}")

    heading = "Usually changed too, but not this time" if report.changed else "Usually changed too"
    page.line(bold(heading))
    page.columns([(["  ", location(each.path)], [counts(each)]) for each in listed[:limit]])
    _write_more(page, len(listed), limit)
    page.gap()


def _write_experts(page: Page, experts: Sequence[Expert], limit: int | None) -> None:
    """Write who knows the code. Owners are shown even if others have more commits."""
    owners = [each for each in experts if each.owns][:limit]
    shown = [each for each in experts if each in experts[:limit] or each in owners]
    if shown:
        page.gap()
        page.line(bold("Who knows this code"))
    names = [each.name for each in shown]

    def label(each: Expert) -> list[Piece]:
        handle = (each.id or "").partition(":")[2]
        return ["  ", each.name, dim(f" {handle}" if names.count(each.name) > 1 else "")]

    page.columns([(label(each), [dim(describe_expert(each))]) for each in shown])


def describe_expert(expert: Expert) -> str:
    """Describe what a person owns and has committed to."""
    parts = [f"owns {_describe_files(expert.owns)}"] if expert.owns else []
    if expert.commits:
        commits = format_count(expert.commits, "commit")
        parts.append(f"{commits} to {_describe_files(expert.paths)}, last {expert.last}")
    return "; ".join(parts)


def _describe_files(paths: Sequence[str]) -> str:
    if len(paths) == 1:
        return paths[0]
    return f"{paths[0]} and {format_count(len(paths) - 1, 'other file')}"


def _write_changed(page: Page, changed: Sequence[Changed], limit: int | None) -> None:
    by_id = {entry.id: entry for entry in changed}
    order = ("removed", "renamed", "signature", "body", "added")
    shown: dict[str, Changed] = {}
    for entry in changed:
        # A new or removed class or file stands for all that it holds.
        path, _, name = entry.id.rpartition("::")
        owner = by_id.get(f"{path}::{name.rpartition('.')[0]}" if "." in name else path)
        is_implied = (
            owner
            and owner.change == entry.change
            and entry.change in ("removed", "renamed", "added")
        )
        if not is_implied and entry.counterpart not in shown:
            shown[entry.id] = entry
    listed = sorted(shown.values(), key=lambda entry: order.index(entry.change))
    if listed:
        page.line(bold("Changed"))
    page.columns(
        [(["  ", chains.short_name(each.id)], _change_note(each)) for each in listed[:limit]]
    )
    _write_more(page, len(listed), limit)


def _change_note(entry: Changed) -> list[Piece]:
    how: str = entry.change
    if entry.counterpart:
        # Show only the part of the other id that differs: its path or its name.
        path, _, name = entry.id.rpartition("::")
        to_path, _, to_name = entry.counterpart.rpartition("::")
        other = to_name if to_path == path else to_path if to_name == name else entry.counterpart
        how = f"{'moved' if to_name == name or not path else how} ↔ {other}"
    return [location(entry.path, entry.line), "  ", dim(how)] if entry.line else [dim(how)]


def nodes_to_show(impacted: Sequence[Impacted], tests: Sequence[SelectedTest]) -> list[Impacted]:
    """Return the impacted nodes that belong in the tree.

    Tests have their own list, and a file's import adds nothing to a use inside that file.
    """
    test_paths = {test.path for test in tests}
    with_symbols = {node.path for node in impacted if node.id != node.path}
    return [
        node
        for node in impacted
        if node.path not in test_paths
        and not (node.id in with_symbols and node.chain[-1].kind == "import")
    ]


def describe_extent(impacted: Sequence[Impacted], *, partial: bool = False) -> str:
    """Return a phrase such as "5 symbols in 2 files"."""
    symbols = sum(node.path not in (node.id, None) for node in impacted)
    files = len({node.path for node in impacted if node.path})
    extent = format_count(files, "file")
    if symbols >= files > 0:  # Otherwise many of the files are reached by their imports alone.
        extent = f"{format_count(symbols, 'symbol')} in {extent}"
    return f"at least {extent}" if partial else extent


def _write_tree(
    page: Page,
    changed: Sequence[Changed],
    impacted: Sequence[Impacted],
    tests: Sequence[SelectedTest],
    max_lines: int | None,
) -> bool:
    """Write the tree of chains, and return whether anything did not fit."""
    nodes = nodes_to_show(impacted, tests) or nodes_to_show(impacted, ())
    notes = {entry.id: _change_note(entry) for entry in changed}
    shown = chains.draw(page, (node.chain for node in nodes), max_lines, notes)
    return any(node.id not in shown for node in nodes)


def _write_tests(
    page: Page,
    tests: Sequence[SelectedTest],
    flags: str,
    limit: int | None,
    *,
    partial: bool = False,
) -> None:
    if not tests:
        if partial:
            page.line(f"To find the tests to run: codegraph tests{flags}")
        return
    page.line(bold("Tests to run"))
    for test in tests[:limit]:
        page.line("  ", location(test.path))
    if partial:
        page.line(dim(f"  For all of them: codegraph tests{flags}"))
    else:
        _write_more(page, len(tests), limit, f"codegraph tests{flags}")


def _write_blind_spots(page: Page, spots: Sequence[BlindSpot], limit: int | None) -> None:
    if spots:
        page.gap()
        page.line(bold(f"The graph is incomplete in {format_count(len(spots), 'place')}"))
    page.columns([(["  ", location(s.path, s.line)], [dim(s.reason)]) for s in spots[:limit]])


def _write_more(page: Page, total: int, limit: int | None, hint: str = "") -> None:
    page.more(total - limit if limit else 0, hint, "  ")


def write_deps(page: Page, report: DepsReport, *, reverse: bool, limit: int) -> None:
    if not report.deps:
        page.line(
            "Nothing in the graph depends on it." if reverse else "It depends on nothing here."
        )
    shown = chains.draw(page, (each.chain for each in report.deps), limit, {})
    page.more(sum(each.id not in shown for each in report.deps), NO_LIMIT)


def write_path(page: Page, report: PathReport) -> None:
    if report.reason:
        page.line(bold("No path found."))
        page.paragraph(report.reason)
    elif not report.chain:
        page.line("The second is part of the first.")
    chains.draw(page, [report.chain], None, {})


def write_status(page: Page, report: Status) -> None:
    counts = {
        "file": report.files,
        "symbol": report.symbols,
        "edge": report.edges,
        "trace": report.traces,
    }
    page.line(", ".join(format_count(number, noun) for noun, number in counts.items()))
    if report.candidates:
        page.line(f"Rules that wait for a person: {report.candidates:,}")
        page.line(dim("  `codegraph rules --all` lists them. Then: codegraph rules confirm ID"))
    for local in report.unsynced:
        page.paragraph(f"{local.message} {local.next_step}")
    if report.unsupported:
        each = (f"{format_count(it.files, 'file')} in {it.language}" for it in report.unsupported)
        page.paragraph(", ".join(each), lead=bold("Not read: "))
    if report.skipped:
        page.gap()
        page.line(bold(f"Skipped {format_count(len(report.skipped), 'file')}"))
        page.columns([(["  ", location(s.path)], [dim(s.reason)]) for s in report.skipped[:12]])
        _write_more(page, len(report.skipped), 12)
    syntax_errors_first = sorted(report.unknown, key=lambda spot: spot.reason != "syntax error")
    _write_blind_spots(page, syntax_errors_first, _MAX_LISTED)
    _write_more(page, len(syntax_errors_first), _MAX_LISTED)
