"""Opens sessions, and holds the only retry: a step that is decorated here may run several times.

A step starts again if the index turns out to be outdated, damaged or unwritable, or if the team
server fails midway. So a step must not write to memory, unless its docstring says why a second
write does no harm. It returns a `PendingWrite`, which its caller commits.

The step's first parameter is a session, and its caller passes a `RepoContext` in that place:

    @retry.on_tree
    def count_traces(session: TreeSession) -> int: ...

    count_traces(context)
"""

import os
from collections.abc import Callable
from contextlib import closing, suppress
from typing import Concatenate, ParamSpec, TypeVar

from codegraph.base.errors import TokenRefused
from codegraph.base.sqlite import is_disk_error
from codegraph.git.blobs import BlobReader
from codegraph.index.indexer import Indexer
from codegraph.index.store import DAMAGE_ERRORS, IndexOutdated, IndexStore
from codegraph.memory.store import ServerOutage
from codegraph.model.changes import Change
from codegraph.session import ChangeSession, PendingWrite, TreeSession
from codegraph.session.context import RepoContext

P = ParamSpec("P")
T = TypeVar("T")

_MAX_ATTEMPTS = 3


def on_tree(
    step: Callable[Concatenate[TreeSession, P], T],
) -> Callable[Concatenate[RepoContext, P], T]:
    """Run the step in a session on the working tree. It may run more than once."""

    def run(context: RepoContext, /, *args: P.args, **kwargs: P.kwargs) -> T:
        settings, snapshots = context.settings(), context.snapshots()

        def attempt(indexer: Indexer) -> T:
            return step(TreeSession(context, settings, indexer, snapshots), *args, **kwargs)

        return _retry_after_outage(context, attempt)

    return run


def on_change(
    step: Callable[Concatenate[ChangeSession, P], T],
) -> Callable[Concatenate[RepoContext, Change, P], T]:
    """Run the step in a session on a change. It may run more than once."""

    def run(context: RepoContext, change: Change, /, *args: P.args, **kwargs: P.kwargs) -> T:
        settings, sides = context.settings(), context.snapshots().compare(change)

        def attempt(indexer: Indexer) -> T:
            return step(ChangeSession(context, settings, indexer, change, sides), *args, **kwargs)

        return _retry_after_outage(context, attempt)

    return run


def after_write(
    step: Callable[Concatenate[TreeSession, P], T],
) -> Callable[Concatenate[PendingWrite, P], T]:
    """Run a step that reads the result of a committed write. It may run more than once.

    It sees the files, settings and policy that the write was prepared with, and what was written.
    """

    def run(write: PendingWrite, /, *args: P.args, **kwargs: P.kwargs) -> T:
        earlier = write.session
        assert isinstance(earlier, TreeSession)

        def attempt(indexer: Indexer) -> T:
            return step(earlier.reopen(indexer), *args, **kwargs)

        return _retry_after_index_failure(earlier.context, attempt)

    return run


def on_index(
    step: Callable[Concatenate[Indexer, P], T],
) -> Callable[Concatenate[RepoContext, P], T]:
    """Run a step that needs only the index. It may run more than once."""

    def run(context: RepoContext, /, *args: P.args, **kwargs: P.kwargs) -> T:
        return _retry_after_index_failure(context, lambda indexer: step(indexer, *args, **kwargs))

    return run


def _retry_after_outage(context: RepoContext, attempt: Callable[[Indexer], T]) -> T:
    """Start again without the server if it goes down or refuses the token midway."""
    try:
        return _retry_after_index_failure(context, attempt)
    except (ServerOutage, TokenRefused) as outage:
        previous, context.outage = context.outage, outage
    try:
        return _retry_after_index_failure(context, attempt)
    finally:
        context.outage = previous


def _retry_after_index_failure(context: RepoContext, attempt: Callable[[Indexer], T]) -> T:
    """Try the warm index, then the index file, rebuilt if damaged, and then an index in memory."""
    repository = context.repository

    def attempt_and_prune(indexer: Indexer) -> T:
        result = attempt(indexer)
        with suppress(IndexOutdated, *DAMAGE_ERRORS):  # The answer stands without it.
            if indexer.store.file and indexer.store.claim_pruning():
                from codegraph.index.pruning import prune_later

                prune_later(repository)
        return result

    if context.warm_index and (indexer := context.warm_index.open()):
        try:
            with indexer.in_use():
                return attempt_and_prune(indexer)
        except (IndexOutdated, *DAMAGE_ERRORS):
            context.warm_index.close()

    file = IndexStore.file_in(repository.data_dir / "index")

    def attempt_with(store: IndexStore) -> T:
        with closing(store), closing(BlobReader(repository)) as reader:
            return attempt_and_prune(Indexer(repository, store, reader, context.progress))

    for _ in range(_MAX_ATTEMPTS):
        store = None
        try:
            store = IndexStore(file)
            return attempt_with(store)
        except IndexOutdated:
            continue
        except OSError:
            if store:  # The index opened, so the error is the step's own.
                raise
            break
        except DAMAGE_ERRORS as error:
            if is_disk_error(error):
                break
            IndexStore.discard(file)
    with suppress(*DAMAGE_ERRORS):
        if os.path.isfile(file):
            return attempt_with(IndexStore(None, starting_from=file))
    return attempt_with(IndexStore(None))
