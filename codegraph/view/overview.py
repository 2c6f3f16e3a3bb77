"""The content of a page about the whole repository."""

from collections import Counter
from collections.abc import Iterable, Sequence
from posixpath import dirname

from codegraph.impact.analysis import blind_spots
from codegraph.index import linker
from codegraph.index.export import links_at
from codegraph.index.graph import Graph
from codegraph.model import Progress
from codegraph.model.traces import Trace
from codegraph.sources.traces import Traces
from codegraph.view import structure
from codegraph.view.content import Community, Cycle, FileNode, Link, Overview
from codegraph.view.evidence import Notebook, SourceLines
from codegraph.view.structure import Pair
from codegraph.view.suites import suite_files


def overview_content(
    title: str, graph: Graph, traces: Traces, progress: Progress | None, caveats: Iterable[str]
) -> Overview:
    paths, suite = list(graph.files.sources()), suite_files(graph)
    links = _best_links(graph, paths, progress)
    position = {pair: index for index, pair in enumerate(links)}
    # Tests use everything, and would make one community of it all.
    in_code = [pair for pair in links if not any(paths[file] in suite for file in pair)]
    imports = [pair for pair in in_code if links[pair].kind == "import"]

    notebook = Notebook(sorted(traces.every(), key=_weight, reverse=True), lambda each: each.path)
    nodes = tuple(
        FileNode(
            path=path,
            is_test=path in suite,
            symbols=() if path in suite else _top_level_names(graph, path),
            traces=notebook.first_on(path),
            trace_count=notebook.count_on(path),
        )
        for path in paths
    )
    lines = SourceLines(graph.files)
    return Overview(
        title=title,
        nodes=nodes,
        links=tuple(
            Link(
                source=used,
                target=user,
                kind=link.kind,
                certainty=link.certainty,
                # Most links are from tests. Their lines would double the page.
                code="" if nodes[user].is_test else lines.at(link.path, link.line),
                path=None,
                line=link.line,
            )
            for (used, user), link in links.items()
        ),
        traces=tuple(notebook.notes),
        hubs=tuple(structure.hubs(in_code)),
        cycles=tuple(
            Cycle(files=tuple(files), loop=tuple(position[pair] for pair in loop))
            for files, loop in structure.cycles(imports)
        ),
        communities=tuple(
            Community(name=_home([paths[file] for file in files]), files=tuple(files))
            for files in structure.communities(in_code)
        ),
        unknown=tuple(blind_spots(graph.files)),
        caveats=tuple(caveats),
    )


def _best_links(
    graph: Graph, paths: Sequence[str], progress: Progress | None
) -> dict[Pair, linker.Link]:
    """One link for each pair of files: the import if there is one. Guesses are left out."""
    number = {path: index for index, path in enumerate(paths)}
    found = links_at(graph, "file", progress)
    found.sort(key=lambda k: (k.kind != "import", k.certainty != "resolved", k.line or 0, k.kind))
    best: dict[Pair, linker.Link] = {}
    for link in found:
        if link.certainty != "possible" and link.target in number and link.source in number:
            best.setdefault((number[link.target], number[link.source]), link)
    return dict(sorted(best.items()))


def _top_level_names(graph: Graph, path: str) -> tuple[str, ...]:
    return tuple(name for name in graph.files.outline(path).definitions if "." not in name)


def _weight(trace: Trace) -> tuple[bool, bool, bool, bool, str, str]:
    is_warning, has_reason = trace.status == "anti-pattern", bool(trace.justification)
    return not trace.is_mined, is_warning, has_reason, trace.is_fix, trace.created, trace.id


def _home(paths: Sequence[str]) -> str:
    """The deepest folder that holds most of the files."""
    held: Counter[str] = Counter()
    for path in paths:
        while path := dirname(path):
            held[path] += 1
    homes = (folder for folder, files in held.items() if 2 * files > len(paths))
    return max(homes, key=len, default="")
