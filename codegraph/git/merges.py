"""The change that a merge or a rebase has just made."""

from codegraph.git.repository import Repository
from codegraph.model import Change


def just_merged(repository: Repository) -> Change | None:
    before = repository.find_commit("ORIG_HEAD")
    return Change.diff(f"{before[:12]}..HEAD") if before and before != repository.head() else None


def just_rebased(repository: Repository) -> Change | None:
    """The replayed commits against their new base. Git keeps its notes until the hook returns."""
    for backend in ("rebase-merge", "rebase-apply"):
        notes = [repository.git_dir / backend / name for name in ("onto", "orig-head")]
        if all(note.is_file() for note in notes):
            onto, former_tip = (note.read_text(encoding="ascii").strip() for note in notes)
            # Reordering commits on the base that they had joins nothing.
            if repository.try_git("merge-base", "--is-ancestor", onto, former_tip) is None:
                return Change.diff(f"{onto[:12]}..HEAD")._replace(_merged=former_tip)
    return None
