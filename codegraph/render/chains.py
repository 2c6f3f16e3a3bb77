"""Chains drawn as a tree, or as a diagram."""

import re
from collections.abc import Collection, Iterable, Mapping

from codegraph.model.graph import Chain, Step
from codegraph.render.graphs import mermaid_label
from codegraph.render.page import Page, Piece, Styled, bold, dim, place

_HOW = {
    "recorded": "recorded",
    "inherit": "inherits",
    "override": "override",
    "fixture": "fixture",
    "member": "holds it",
    "http": "http",
    "version": "new version",
    "co-change": "changes with it",
}

_SCRIPT = re.compile(r"(?P<stem>[^/]+?)(?:/index)?\.(?:[cm]?[jt]sx?|vue|svelte)$")

Branches = dict[Step, "Branches"]


def short_name(node: str) -> str:
    """A symbol without its path, which the evidence beside it shows.

    A default export that has no name, as a Vue component, goes by that of its file.
    """
    path, _, name = node.rpartition("::")
    if name.partition(".")[0] == "default" and (file := _SCRIPT.search(path)):
        return file["stem"] + name.removeprefix("default")
    return name


def draw(
    page: Page, chains: Iterable[Chain], most_lines: int | None, notes: Mapping[str, list[Piece]]
) -> set[str]:
    """Draw as many of the chains as fit, in order, and return the nodes shown.

    `notes` are what to say beside the nodes that chains start from.
    """
    roots: dict[str, Branches] = {}
    shown: set[str] = set()
    lines = 0
    for chain in filter(None, chains):
        known, branches = chain[0].from_ in roots, roots.get(chain[0].from_, {})
        needed = len(chain) + (not known)
        for step in chain:
            if step not in branches:
                break
            needed, branches = needed - 1, branches[step]
        if most_lines and lines and lines + needed > most_lines:
            if lines >= most_lines:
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
        rows.append(([bold(short_name(root))], notes.get(root, [place(path if is_symbol else "")])))
        _draw_branches(rows, branches, "")
    page.columns(rows)
    return shown


def _draw_branches(
    rows: list[tuple[list[Piece], list[Piece]]], branches: Branches, indent: str
) -> None:
    for position, (step, below) in enumerate(branches.items(), 1):
        joint, rail = ("└─ ", "   ") if position == len(branches) else ("├─ ", "│  ")
        rows.append(([dim(indent + joint), _label(step)], _evidence(step)))
        _draw_branches(rows, below, indent + rail)


def _label(step: Step) -> str:
    if "::" in step.to or step.to != step.path:
        return step.to if step.type == "DEPENDS_ON" or not step.path else short_name(step.to)
    return step.to.rpartition("/")[2]


def _evidence(step: Step) -> list[Piece]:
    words = ["import"] if step.kind == "import" else [_HOW[step.kind]] if step.kind in _HOW else []
    words += [step.certainty] * (step.certainty != "resolved")
    style = ("yellow",) if step.certainty == "possible" else ("dim",)
    return [place(step.path, step.line), "  " * bool(step.path), Styled(", ".join(words), style)]


def diagram(
    chains: Iterable[Chain], most_nodes: int, notes: Mapping[str, str], broken: Collection[str]
) -> list[str]:
    """Mermaid, with as many of the chains as fit. `notes` are for their first nodes."""
    reached: dict[str, Step | None] = {}
    arrows: dict[tuple[str, str], Step] = {}
    for chain in filter(None, chains):
        if not reached or len({*reached, chain[0].from_, *(s.to for s in chain)}) <= most_nodes:
            reached.setdefault(chain[0].from_, None)
            for step in chain:
                reached.setdefault(step.to, step)
                arrows.setdefault((step.from_, step.to), step)
    names = {node: f"n{number}" for number, node in enumerate(reached)}
    lines = ["flowchart LR"]
    for node, last in reached.items():
        name, note = short_name(node), notes.get(node, "")
        where = place(last.path, last.line).text if last else note
        label = mermaid_label(*filter(None, (_label(last) if last else name, where)))
        style = ":::broken" if node in broken else ":::changed" * (last is None)
        lines.append(f"  {names[node]}[{label}]{style}")
    for (source, target), step in arrows.items():
        arrow = "-->" if step.certainty == "resolved" else "-.->"
        caption = f"|{mermaid_label(_HOW[step.kind])}|" if step.kind in _HOW else ""
        lines.append(f"  {names[source]} {arrow}{caption} {names[target]}")
    styles = ("changed stroke-width:3px", "broken stroke:#d1242f,stroke-width:3px")
    return [*lines, *(f"  classDef {style}" for style in styles)]
