"""Find what a change breaks, through which chain, and why the code was written as it is.

The public API is what the manual shows of `__all__`. Every submodule is private.
"""

# Importing `typing` here would let a repository's own `typing.py` run under `python -m`.
TYPE_CHECKING = False
if TYPE_CHECKING:
    from codegraph.api import Workspace
    from codegraph.base.errors import CodegraphError, UserError
    from codegraph.base.record import as_json
    from codegraph.model.changes import (
        Change,
        Changed,
        CheckReport,
        Expert,
        Finding,
        Impacted,
        ImpactReport,
        ImpactSummary,
        Partner,
        SelectedTest,
        TestsReport,
    )
    from codegraph.model.connectors import Connector, Fetched, FetchRequest, RefreshReport, Resource
    from codegraph.model.graph import (
        BlindSpot,
        DepsReport,
        Edge,
        GraphExport,
        Node,
        PathReport,
        Related,
        Skipped,
        Status,
        Step,
        Unsupported,
        Unsynced,
    )
    from codegraph.model.knowledge import (
        Answer,
        Document,
        EntitiesReport,
        Entity,
        Hop,
        IngestReport,
        Lookalike,
        PeopleReport,
        Person,
        QueryResult,
        Relationship,
        Schema,
        Theme,
    )
    from codegraph.model.live_export import DatabaseReport, ElementCounts
    from codegraph.model.memory import (
        AgentsReport,
        AgentView,
        BookmarksReport,
        Event,
        ExpiryReport,
        Hidden,
        Leaving,
        LogReport,
        Perishable,
        SyncReport,
    )
    from codegraph.model.rules import Rule, RulesReport
    from codegraph.model.search import Context, Match, SearchReport
    from codegraph.model.skills import Correction, EvolveReport, Skill, SkillsReport
    from codegraph.model.traces import (
        Anchor,
        Constraint,
        GuardingTest,
        ImportReport,
        Issue,
        Origin,
        Quote,
        Source,
        Trace,
        Vote,
        WhyReport,
    )

__version__ = "0.2.0"
__all__ = [
    "AgentView",
    "AgentsReport",
    "Anchor",
    "Answer",
    "BlindSpot",
    "BookmarksReport",
    "Change",
    "Changed",
    "CheckReport",
    "CodegraphError",
    "Connector",
    "Constraint",
    "Context",
    "Correction",
    "DatabaseReport",
    "DepsReport",
    "Document",
    "Edge",
    "ElementCounts",
    "EntitiesReport",
    "Entity",
    "Event",
    "EvolveReport",
    "Expert",
    "ExpiryReport",
    "FetchRequest",
    "Fetched",
    "Finding",
    "GraphExport",
    "GuardingTest",
    "Hidden",
    "Hop",
    "ImpactReport",
    "ImpactSummary",
    "Impacted",
    "ImportReport",
    "IngestReport",
    "Issue",
    "Leaving",
    "LogReport",
    "Lookalike",
    "Match",
    "Node",
    "Origin",
    "Partner",
    "PathReport",
    "PeopleReport",
    "Perishable",
    "Person",
    "QueryResult",
    "Quote",
    "RefreshReport",
    "Related",
    "Relationship",
    "Resource",
    "Rule",
    "RulesReport",
    "Schema",
    "SearchReport",
    "SelectedTest",
    "Skill",
    "SkillsReport",
    "Skipped",
    "Source",
    "Status",
    "Step",
    "SyncReport",
    "TestsReport",
    "Theme",
    "Trace",
    "Unsupported",
    "Unsynced",
    "UserError",
    "Vote",
    "WhyReport",
    "Workspace",
    "as_json",
]


def __getattr__(name: str) -> object:
    # Lazy, so that `--help` and the indexing workers load only what they use.
    if name in __all__:
        from importlib import import_module
        from pkgutil import iter_modules

        models = iter_modules(import_module("codegraph.model").__path__, "model.")
        for module_name in ("base.errors", "base.record", *(each.name for each in models), "api"):
            module = import_module(f"codegraph.{module_name}")
            if hasattr(module, name):
                return getattr(module, name)
    raise AttributeError(f"module 'codegraph' has no attribute {name!r}")
