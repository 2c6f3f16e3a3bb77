"""The change that a merge or a rebase has just made."""

from codegraph.git.history import is_ancestor
from codegraph.git.repository import Repository
from codegraph.model.changes import Change


def just_merged(repository: Repository) -> Change | None:
    before = repository.find_commit("ORIG_HEAD")
    return Change.diff(f"{before[:12]}..HEAD") if before and before != repository.head() else None


def just_rebased(repository: Repository) -> Change | None:
    """The replayed commits against their new base, which only the reflog names in every case."""
    started = ("--walk-reflogs", "--fixed-strings", "--grep-reflog=(start): checkout", "-1")
    onto, former_tip = (
        repository.try_git("rev-list", *started, "HEAD"),
        repository.find_commit("ORIG_HEAD"),
    )
    if not onto or not former_tip:
        return None
    if is_ancestor(repository, onto, former_tip):
        return None  # Reordering commits on the base that they had joins nothing.
    return Change.diff(f"{onto[:12]}..HEAD")._replace(_merged=former_tip)
