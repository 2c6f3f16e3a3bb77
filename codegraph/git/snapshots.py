"""Snapshots, which map paths to blobs, of the git index, a commit or the working tree."""

import os
import stat
from collections.abc import Mapping, Sequence
from functools import cache, cached_property
from pathlib import Path
from typing import NamedTuple

from codegraph.base.errors import CodegraphError, UserError
from codegraph.git.blobs import MAX_FILE_BYTES, BlobTooLarge
from codegraph.git.listing import MARK_OF_MODE, Blobs, Listing
from codegraph.git.repository import Repository, as_bytes
from codegraph.model.changes import Change

_EMPTY_BLOBS = (
    "e69de29bb2d1d6434b8b29ae775ad8c2e48c5391",
    "473a0f4c3be8a93681a267e3b1e9a7dcda1185436fe141f7749120a303721813",
)
_MAX_UNSTAGED_BYTES = 200_000_000
# An entry with no content to read starts with one of these marks.
_REASON_OF_MARK = {
    "@": "symbolic link",
    "+": "submodule",
    "!": str(BlobTooLarge()),
    "#": f"among over {_MAX_UNSTAGED_BYTES // 1_000_000} MB of files that are not staged",
    "?": "unreadable",
}


def why_unreadable(blob: str) -> str | None:
    """Return why a snapshot's entry has no content, or None if it is an ordinary blob."""
    return _REASON_OF_MARK.get(blob[0])


def blob_hash(content: bytes, algorithm: str) -> str:
    """Compute git's hash of a content, so that a file is not parsed again once it is staged."""
    import hashlib

    digest = hashlib.new(algorithm, b"blob %d\0" % len(content), usedforsecurity=False)
    digest.update(content)
    return digest.hexdigest()


def hash_algorithm_of(object_id: str) -> str:
    """Return the name of the hash algorithm that made an object id."""
    return "sha256" if len(object_id) > 40 else "sha1"


def read_file(
    file: Path | str, algorithm: str, bytes_left: int = MAX_FILE_BYTES
) -> tuple[str | None, bytes | None]:
    """Return a file's entry for a snapshot, and its content.

    The entry is None if there is no file. The content is None if it was not read.
    """
    try:
        status = os.lstat(file)
        if stat.S_ISLNK(status.st_mode):
            return f"@{os.readlink(file)}", None
        if not stat.S_ISREG(status.st_mode):
            return None, None
        if status.st_size > min(bytes_left, MAX_FILE_BYTES):
            mark = "!" if status.st_size > MAX_FILE_BYTES else "#"
            return f"{mark}{status.st_size}-{status.st_mtime_ns}", None
        with open(file, "rb", buffering=0) as opened:
            content = opened.readall()
    except (FileNotFoundError, NotADirectoryError):
        return None, None
    except OSError:
        return "?", None
    return blob_hash(content, algorithm), content


def _size_of(file: Path) -> int:
    try:
        return os.lstat(file).st_size
    except OSError:
        return 0


def commit_working_tree(repository: Repository, left_out: Sequence[str] = ()) -> str:
    """Commit the working tree through a copy of the git index. No ref points at the commit.

    The files that are `left_out` stay as HEAD has them.
    """
    import shutil
    import tempfile

    with tempfile.TemporaryDirectory() as scratch:
        index = os.path.join(scratch, "index")
        if (repository.git_dir / "index").exists():
            shutil.copy2(repository.git_dir / "index", index)
        names = {
            f"GIT_{role}_{field}": "codegraph"
            for role in ("AUTHOR", "COMMITTER")
            for field in ("NAME", "EMAIL")
        }
        environment = {**repository.environment, **names, "GIT_INDEX_FILE": index}
        with_copy = Repository(
            repository.root, repository.git_dir, repository.common_dir, environment
        )
        unsplit = ("-c", "core.splitIndex=false")  # Or git would write beside the real index.
        with_copy.git(*unsplit, "add", "--all")
        if left_out:
            pathspec = as_bytes("\0".join(f":(literal){path}" for path in left_out))
            from_stdin = ("--pathspec-from-file=-", "--pathspec-file-nul")
            with_copy.git(*unsplit, "reset", "--quiet", *from_stdin, stdin=pathspec)
        tree = with_copy.git(*unsplit, "write-tree").strip()
        return with_copy.git(
            "commit-tree", "--no-gpg-sign", "-p", "HEAD", "-m", "Trial", tree
        ).strip()


def _index_stamp(repository: Repository) -> object:
    """Return a value that changes whenever the git index does.

    Git ends the index with its checksum, unless it is set to skip that.
    """
    try:
        with open(
            repository.environment.get("GIT_INDEX_FILE", repository.git_dir / "index"), "rb"
        ) as file:
            status = os.fstat(file.fileno())
            file.seek(-20, os.SEEK_END)
            return status.st_ino, status.st_mtime_ns, status.st_size, file.read()
    except OSError:
        return object()


class Snapshot(NamedTuple):
    """The files of one state of the repository.

    `unstored` holds the content of the blobs that git does not have. The `drafts` among those are
    an editor's unsaved buffers. `tree` names the commit or tree that it is a snapshot of, if any.
    """

    blobs: Blobs
    unstored: Mapping[str, bytes] = {}
    drafts: frozenset[str] = frozenset()
    tree: str | None = None

    def differences(self, other: "Snapshot") -> list[str]:
        return self.blobs.differences(other.blobs)

    def without(self, exclude: Sequence[str]) -> "Snapshot":
        """Return the snapshot without the paths that match these patterns."""
        excluding = Blobs(self.blobs.listing, self.blobs.changes, exclude)
        return self._replace(blobs=excluding) if exclude else self


class Comparison(NamedTuple):
    """The two sides of a change.

    `old_commit` is None before the first commit. `merged` is the other line of history where the
    change joins two.
    """

    old: Snapshot
    new: Snapshot
    old_commit: str | None
    merged: Snapshot | None = None
    conflicts: tuple[str, ...] = ()


class Snapshots:
    """Takes snapshots of one worktree. The git index is read once, on first use."""

    def __init__(self, repository: Repository, earlier: "Snapshots | None" = None) -> None:
        """Reuse what `earlier` has read of the git index, if that has not changed."""
        self._repository = repository
        self._stamp = _index_stamp(repository)
        if earlier and earlier._stamp == self._stamp:
            vars(self).update(
                {k: v for k, v in vars(earlier).items() if k in ("_index", "_hash_algorithm")}
            )

    @cached_property
    def _index(self) -> Listing:
        return Listing(self._repository.start("ls-files", "-z", "--stage", "-v").raw_output())

    def head(self) -> str | None:
        return self._repository.head()

    def _staged(self, head: Snapshot) -> Snapshot:
        """Return what a commit would hold.

        That leaves out files of `git add -N`, which the index lists as empty.
        """
        blobs = Blobs(self._index)
        if any(blobs.get(path) in _EMPTY_BLOBS for path in head.blobs.changes):
            command = ("diff-files", "--ita-invisible-in-index", "--diff-filter=A", "--name-only")
            intended = self._repository.git(*command, "-z").split("\0")[:-1]
            blobs = blobs.with_changes(dict.fromkeys(intended))
        return Snapshot(blobs)

    def of(self, tree: str | None) -> Snapshot:
        """Return the snapshot of a commit or a tree, or an empty one for None.

        Reading it as a difference from the index is far quicker than ls-tree.
        """
        if tree is None:
            return Snapshot(Blobs(Listing()))
        options = ("--cached", "--raw", "-z", "--no-renames", "--no-abbrev")
        running = self._repository.start("diff-index", *options, tree, "--")
        listing, changes = self._index, dict[str, str | None]()
        status, output, errors = running.finish()
        if status and "promisor" in errors:
            hint = f"`git diff --stat {tree[:12]}` fetches them."
            raise CodegraphError(f"This partial clone lacks the files of {tree[:12]}.", hint=hint)
        if status:
            raise CodegraphError(f"git cannot read {tree[:12]}: {errors}")
        entries = output.split("\0")
        for fields, path in zip(entries[0::2], entries[1::2], strict=False):
            mode, _, blob, *_ = fields[1:].split()
            changes[path] = None if mode == "000000" else MARK_OF_MODE.get(mode, "") + blob
        return Snapshot(Blobs(listing, changes), tree=tree)

    def working(self) -> Snapshot:
        """Return the snapshot of the working tree, with untracked files that are not ignored."""
        # Whatever the user's settings, an edit that keeps size and mtime must be seen.
        strict_stat = ("-c", "core.trustctime=true", "-c", "core.checkStat=default")
        modified = self._repository.start(*strict_stat, "ls-files", "-z", "--modified")
        untracked = self._repository.start("ls-files", "-z", "--others", "--exclude-standard")
        listing, changes, unstored = self._index, dict[str, str | None](), {}
        listed = (modified.output() + untracked.output()).split("\0")[:-1]
        root, bytes_left = self._repository.root, _MAX_UNSTAGED_BYTES

        @cache
        def is_behind_link(folder: str) -> bool:
            """Tell whether a link has replaced the folder. It may lead out of the repository."""
            parent = folder.rpartition("/")[0]
            return bool(folder) and (os.path.islink(root / folder) or is_behind_link(parent))

        # Smallest first, so that a folder of data that is not ignored crowds out no source.
        for path in sorted(
            {*listed, *self._unchecked_paths()}, key=lambda p: (_size_of(root / p), p)
        ):
            if is_behind_link(path.rstrip("/").rpartition("/")[0]):
                changes[path] = None
                continue
            blob, content = read_file(root / path, self._hash_algorithm, bytes_left)
            if blob or not (listing.get(path) or "").startswith("+"):
                changes[path] = blob
            if blob and content is not None:
                unstored[blob] = content
                bytes_left -= len(content)
        return Snapshot(Blobs(listing, changes), unstored)

    def _unchecked_paths(self) -> list[str]:
        """List the files that git was told not to check for changes.

        In a sparse checkout, git checks the skipped ones itself.
        """
        assumed, skipped = self._index.tagged(b"h"), (b"S", b"s")
        is_sparse = ("config", "--type=bool", "core.sparseCheckout")
        if not self._index.has_tag(*skipped) or self._repository.try_git(*is_sparse) == "true":
            return assumed
        root = self._repository.root
        return assumed + [p for p in self._index.tagged(*skipped) if os.path.lexists(root / p)]

    @cached_property
    def _hash_algorithm(self) -> str:
        return self._repository.git("rev-parse", "--show-object-format").strip()

    def compare(self, change: Change) -> Comparison:
        """Return the snapshots before and after a change."""
        repository, revision = self._repository, change._revision
        if change._form == "diff" and revision.endswith("^!"):
            revision = f"{revision[:-1]}..{revision[:-2]}"
        match change._form:
            case "working" | "staged":
                head = repository.head()
                old = self.of(head)
                new = self._staged(old) if change._form == "staged" else self.working()
                merging = (repository.git_dir / "MERGE_HEAD").exists()
                merged = self.of(repository.find_commit("MERGE_HEAD")) if merging else None
                return Comparison(old, new, head, merged)
            case "base":
                return self._working_against(repository.merge_base("HEAD", revision))
            case "merge":
                head = repository.require_commit("HEAD")
                theirs = repository.require_commit(revision)
                ours = commit_working_tree(repository) if change._uncommitted else head
                return self._trial_merge(ours, theirs)._replace(old_commit=head)
            case "diff" if ".." not in revision:
                return self._working_against(repository.require_commit(revision))
        left, dots, right = revision.partition("..." if "..." in revision else "..")
        left, right = left or "HEAD", right or "HEAD"
        older = (
            repository.merge_base(left, right) if dots == "..." else repository.require_commit(left)
        )
        newer = repository.require_commit(right)
        second_parent = change._merged or repository.find_commit(f"{newer}^2")
        other = self.of(second_parent) if second_parent else None
        return Comparison(self.of(older), self.of(newer), older, other)

    def _working_against(self, commit: str) -> Comparison:
        return Comparison(self.of(commit), self.working(), commit)

    def _trial_merge(self, head: str, other: str) -> Comparison:
        # Status 1 is a merge with conflicts. Their markers then read as syntax errors.
        running = self._repository.start(
            "merge-tree", "--write-tree", "--name-only", "--no-messages", "-z", head, other
        )
        status, output, errors = running.finish()
        if status not in (0, 1) or not output:
            old_git = "--merge needs git 2.38 or later." if status == 129 else None
            raise UserError(f"git cannot try that merge: {errors}", hint=old_git)
        tree, *conflicts = filter(None, output.split("\0"))
        return Comparison(self.of(head), self.of(tree), head, self.of(other), tuple(conflicts))
