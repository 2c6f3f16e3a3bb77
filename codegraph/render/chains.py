"""Drawing of dependency chains as a tree."""

import re
from collections.abc import Iterable, Mapping

from codegraph.model.graph import CERTAINTY_WORDS, Chain, Step, describe_kind
from codegraph.render.terminal import Page, Piece, Styled, bold, dim, location

_SCRIPT_PATH = re.compile(r"(?P<stem>[^/]+?)(?:/index)?\.(?:[cm]?[jt]sx?|vue|svelte)$")

Branches = dict[Step, "Branches"]


def short_name(node: str) -> str:
    """Return a node's name without its path.

    An unnamed default export, such as a Vue component, takes the name of its file.
    """
    path, _, name = node.rpartition("::")
    if name.partition(".")[0] == "default" and (file := _SCRIPT_PATH.search(path)):
        return file["stem"] + name.removeprefix("default")
    return name


def draw(
    page: Page, chains: Iterable[Chain], max_lines: int | None, notes: Mapping[str, list[Piece]]
) -> set[str]:
    """Draw as many of the chains as fit, in order, and return the nodes shown.

    `notes` holds the text to show beside the first node of a chain.
    """
    roots: dict[str, Branches] = {}
    shown: set[str] = set()
    lines = 0
    for chain in filter(None, chains):
        branches = roots.get(chain[0].from_, {})
        needed = len(chain) if chain[0].from_ in roots else len(chain) + 1
        for step in chain:
            if step not in branches:
                break
            needed, branches = needed - 1, branches[step]
        if max_lines and lines and lines + needed > max_lines:
            if lines >= max_lines:
                break
            continue
        lines += needed
        branches = roots.setdefault(chain[0].from_, {})
        for step in chain:
            branches = branches.setdefault(step, {})
            shown.add(step.to)

    rows: list[tuple[list[Piece], list[Piece]]] = []
    for root, branches in roots.items():
        path, is_symbol, _ = root.rpartition("::")
        rows.append(
            ([bold(short_name(root))], notes.get(root, [location(path if is_symbol else "")]))
        )
        _draw_branches(rows, branches, "")
    page.columns(rows)
    return shown


def _draw_branches(
    rows: list[tuple[list[Piece], list[Piece]]], branches: Branches, indent: str
) -> None:
    for position, (step, below) in enumerate(branches.items(), 1):
        joint, rail = ("└─ ", "   ") if position == len(branches) else ("├─ ", "│  ")
        rows.append(([dim(indent + joint), step_label(step)], _evidence(step)))
        _draw_branches(rows, below, indent + rail)


def step_label(step: Step) -> str:
    """Return the name to show for the node that a step leads to."""
    if "::" in step.to or step.to != step.path:
        return step.to if step.type == "DEPENDS_ON" or not step.path else short_name(step.to)
    return step.to.rpartition("/")[2]


def _evidence(step: Step) -> list[Piece]:
    """Return where the step's link is in the code, and its kind and certainty."""
    style = ("yellow",) if step.certainty == "possible" else ("dim",)
    separator = "  " if step.path else ""
    return [location(step.path, step.line), separator, Styled(describe_link(step), style)]


def describe_link(step: Step) -> str:
    """Return a step's kind and certainty in plain words, or "" for a sure call or reference."""
    how = describe_kind(step.kind, step.certainty, step.detail)
    # These say in their own words how sure they are.
    says_so = step.kind in ("member", "co-change", "version")
    doubt = None if says_so else CERTAINTY_WORDS.get(step.certainty)
    return f"{how} ({doubt})" if how and doubt else how or doubt or ""
