"""Brings a live graph database up to date with what the reader sees."""

from codegraph.bolt.connection import connect
from codegraph.bolt.owner import identify, open_exports
from codegraph.bolt.update import update
from codegraph.model.graph import ExportLevel
from codegraph.model.live_export import DatabaseReport
from codegraph.operations import whole_graph
from codegraph.session.context import RepoContext


def export_to(context: RepoContext, url: str, level: ExportLevel) -> DatabaseReport:
    # Agents' names are in lower case, so an audit never ends up in the export of a single reader.
    reader = "ALL AGENTS" if context.all_agents else context.reader
    # The connection comes first, since linking a large repository takes seconds.
    with connect(url) as session:
        identity = identify(context.repository)
        exported = whole_graph.export(context, level)
        if level == "all" and context.repository.is_shallow:
            context.warn("this clone is shallow, so the export loses the traces of older commits.")
        exports = open_exports(session, identity, reader)
        report, *_ = (update(each, exported, context.progress) for each in exports)
        return report
