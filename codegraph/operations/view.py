"""Builds the HTML page about some targets, a change or the whole repository."""

from collections.abc import Sequence
from pathlib import Path
from posixpath import commonpath

from codegraph.base.errors import UserError
from codegraph.base.text import format_count
from codegraph.graph.schema import path_of
from codegraph.impact.analysis import ImpactAnalysis
from codegraph.knowledge.new_entries import as_sequence
from codegraph.model.changes import Change
from codegraph.operations.checks import run_checks
from codegraph.operations.graph import require_depth
from codegraph.session import ChangeSession, Session, TreeSession, retry
from codegraph.session.context import RepoContext
from codegraph.view.commands import commands_for_change, commands_for_targets, reader_options
from codegraph.view.content import Commands
from codegraph.view.edits import Edits
from codegraph.view.impact import impact_content
from codegraph.view.overview import overview_content
from codegraph.view.page import SIGNATURE, render_page

_TITLES = {
    "working": "Uncommitted changes",
    "staged": "Staged changes",
    "diff": "Changes: {}",
    "base": "Changes since {}",
    "merge": "Merging {}",
}
_MAX_TITLE_NAMES = 3


def view(
    context: RepoContext,
    targets: Sequence[str],
    change: Change | None,
    *,
    overview: bool,
    depth: int | None,
) -> str:
    targets = as_sequence(targets)
    require_depth(depth)
    if bool(targets) + bool(change) + overview > 1:
        raise UserError("Give only one of targets, a change and the overview.")
    if overview and depth:
        raise UserError("The overview has no depth.", hint="Name a target or a change.")
    if targets:
        return _targets_page(context, targets, depth)
    if change:
        return _change_page(context, change, depth)
    page = None if overview else _change_page_if_edited(context, Change.working(), depth)
    return page or _overview_page(context)


@retry.on_tree
def _targets_page(session: TreeSession, targets: Sequence[str], depth: int | None) -> str:
    caveats = [*_memory_caveat(session), *session.history.gaps, *_depth_caveat(depth)]
    found = [session.targets.find(target) for target in targets]
    graph = session.graph_with_recorded_links
    spread = ImpactAnalysis.of_targets(
        graph, [node for nodes in found for node in nodes], depth, session.indexer
    )
    # The title names what was found, since what was typed may be a path on this machine.
    names = [name for nodes in found for name in _name_as_targets(nodes)]
    title = ", ".join(names[:_MAX_TITLE_NAMES])
    if others := names[_MAX_TITLE_NAMES:]:
        title += f" and {len(others)} more"
    return render_page(
        impact_content(
            title or "No source file",
            commands_for_targets(_reader(session), names, depth),
            session.graph,
            spread.origins,
            spread.impact(0),
            [session.traces],
            caveats=caveats,
        )
    )


def _name_as_targets(nodes: Sequence[str]) -> Sequence[str]:
    """Name what one target found: the files of a folder by that folder, and all else by its id."""
    is_folder = len(nodes) > 1 and all(map(path_of, nodes))
    return [f"{commonpath(nodes) or '.'}/"] if is_folder else nodes


@retry.on_change
def _change_page(session: ChangeSession, depth: int | None) -> str:
    return _render_change(session, depth)


@retry.on_change
def _change_page_if_edited(session: ChangeSession, depth: int | None) -> str | None:
    pages = _find_earlier_pages(session)
    changes = session.diff.changes.values()
    is_edited = any(each.change != "cosmetic" and each.id not in pages for each in changes)
    return _render_change(session, depth) if is_edited else None


def _render_change(session: ChangeSession, depth: int | None) -> str:
    caveats = _memory_caveat(session)
    checked, pages = run_checks(session), _find_earlier_pages(session)
    session.add_recorded_links()
    spread = ImpactAnalysis.of_change(session.diff, depth, session.indexer)
    report = spread.impact(0)
    return render_page(
        impact_content(
            _TITLES[session.change._form].format(session.change._revision),
            commands_for_change(_reader(session), session.change, depth),
            session.diff.new,
            [node for node in spread.origins if node not in pages],
            report._replace(unknown=tuple(s for s in report.unknown if s.path not in pages)),
            [session.old_traces, session.new_traces],
            findings=checked.findings,
            edits=Edits(session.diff),
            caveats=[*caveats, *checked.incomplete, *_depth_caveat(depth)],
        )
    )


@retry.on_tree
def _overview_page(session: TreeSession) -> str:
    caveats = [*_memory_caveat(session), *session.history.gaps]
    head = session.history.head
    title = f"The repository at {head[:7]}" if head else "The repository"
    commands = Commands(reader=_reader(session))
    return render_page(
        overview_content(title, commands, session.graph, session.traces, session.indexer, caveats)
    )


def _reader(session: Session) -> tuple[str, ...]:
    return reader_options(session.context.reader, all_agents=session.context.all_agents)


def _find_earlier_pages(session: ChangeSession) -> set[str]:
    """Find the pages that were written into the working tree, which are no part of the change."""
    root, diff = session.context.repository.root, session.diff
    return {path for path in diff.paths if path not in diff.old.files and _is_page(root / path)}


def _is_page(file: Path) -> bool:
    try:
        if file.is_symlink() or not file.is_file():
            return False
        with file.open("rb") as opened:
            return opened.read(len(SIGNATURE)) == SIGNATURE
    except OSError:
        return False


def _memory_caveat(session: Session) -> list[str]:
    """Say that memory is missing. The cause names a local file, so only a warning gives it."""
    return ["recorded memory could not be read"] if session.warn_and_skip_broken_memory() else []


def _depth_caveat(depth: int | None) -> list[str]:
    return [f"chains were followed for {format_count(depth, 'step')} only"] if depth else []
