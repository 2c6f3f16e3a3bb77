"""What each method of `Workspace` does, as plain functions, in one module for each subject.

A function takes a `RepoContext`, or a session if `session.retry` decorates it or it is a part of
such a step. Each module is imported on first use, so that a hook loads only its own subjects.
"""

from types import ModuleType
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from codegraph.operations import (
        activity,
        checks,
        documents,
        graph,
        impact,
        knowledge,
        live_export,
        memory,
        retention,
        rules,
        search,
        sync,
        teamwork,
        traces,
        view,
        whole_graph,
    )

__all__ = [
    "activity",
    "checks",
    "documents",
    "graph",
    "impact",
    "knowledge",
    "live_export",
    "memory",
    "retention",
    "rules",
    "search",
    "sync",
    "teamwork",
    "traces",
    "view",
    "whole_graph",
]


def __getattr__(name: str) -> ModuleType:
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    # Unlike `import_module`, this shows under `-X importtime`, which guards the hooks' imports.
    return __import__(f"{__name__}.{name}", fromlist=["__name__"])
