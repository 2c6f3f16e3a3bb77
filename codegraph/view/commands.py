"""Finds the options that make a command ask the page's question again, for the same reader."""

from collections.abc import Sequence

from codegraph.model.changes import Change
from codegraph.settings import TEAM
from codegraph.view.content import Commands


def reader_options(reader: str, *, all_agents: bool) -> tuple[str, ...]:
    if all_agents:
        return ("--all-agents",)
    return () if reader == TEAM else _option("agent", reader)


def commands_for_targets(
    reader: tuple[str, ...], targets: Sequence[str], depth: int | None
) -> Commands:
    return Commands(reader=reader, options=_depth(depth), targets=tuple(targets))


def commands_for_change(reader: tuple[str, ...], change: Change, depth: int | None) -> Commands:
    form, revision = change._form, change._revision
    git_diff = {
        "working": ("HEAD",),
        "staged": ("--staged",),
        "diff": (revision,),
        "base": ("--merge-base", revision),
        "merge": (f"HEAD...{revision}",),
    }
    options = {"working": (), "staged": ("--staged",)}.get(form, _option(form, revision))
    return Commands(
        reader=reader,
        options=(*options, *_depth(depth)),
        git_diff=git_diff[form],
        is_working_tree=form != "merge" and ".." not in revision,
    )


def _depth(depth: int | None) -> tuple[str, ...]:
    return _option("depth", str(depth)) if depth else ()


def _option(name: str, value: str) -> tuple[str, ...]:
    return (f"--{name}={value}",) if value.startswith("-") else (f"--{name}", value)
