"""Mines each commit for its `CommitInfo`, its pieces, its moves and its authors."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator, Mapping
from itertools import chain, repeat
from posixpath import basename

from codegraph.base.errors import CodegraphError
from codegraph.base.text import digest
from codegraph.git.history import (
    Commit,
    Hunk,
    read_commits,
    read_patches,
    with_all_blobs,
)
from codegraph.git.repository import Repository
from codegraph.graph.file_kinds import is_generated
from codegraph.graph.schema import node_id
from codegraph.languages import language_name
from codegraph.languages.core.conventions import conventions_of
from codegraph.languages.formats import mined_format_of
from codegraph.traces import pieces
from codegraph.traces.commit_store import Authorship, CommitEdits, CommitRow, MinedCommit
from codegraph.traces.fingerprints import (
    fingerprint_tokens,
    line_tokens,
    pack_fingerprints,
    tokens_of,
)
from codegraph.traces.mining import commit_kinds, evidence
from codegraph.traces.mining.descriptions import MAX_LINES_UNEXPLAINED, describe_commit
from codegraph.traces.mining.messages import Message, parse_co_authors, parse_message
from codegraph.traces.pieces import ChangeBlock
from codegraph.traces.versions import names_version

# A commit over `_MAX_FILES` or `_MAX_LINES` is a bulk change, and gives no trace. Up to
# `_MAX_FILES_READ` it is still read for moves.
_MAX_FILES_READ = 150
_MAX_FILES = 20
_MAX_LINES = 1000
_MAX_FIX_LINES = 400
_MAX_SETTING_LINES, _MAX_SETTING_WIDTH = 200, 1000  # More in one file is data, or generated.
_MAX_LITERAL_BLOCKS = 3
_MAX_FAILURES = 24
_MIN_TOKENS_TO_MATCH = 8
_NEW_FILE_WEIGHT, _CHORE_WEIGHT = 3, 0.2
_IGNORED_PATH = re.compile(
    r"(?:^|/)(?:node_modules|vendor|docs?|dist|\w+_dist|site-packages)/|\.min\.js$"
)


def _is_mined(path: str) -> bool:
    return (
        bool(language_name(path) or mined_format_of(path))
        and not evidence.is_test_file(path)
        and not _IGNORED_PATH.search(path)
    )


def _should_read(path: str) -> bool:
    return evidence.is_changelog(path) or bool(
        (language_name(path) or mined_format_of(path)) and not _IGNORED_PATH.search(path)
    )


def mine(repository: Repository, hashes: list[str]) -> list[MinedCommit]:
    """Mine these commits. Skip those that git cannot read or that a partial clone lacks."""
    mined: list[MinedCommit] = []
    waiting, failures = [hashes], 0
    while waiting and failures < _MAX_FAILURES:
        batch = waiting.pop()
        try:
            mined += _mine_all(repository, batch)
        except CodegraphError:
            failures += 1
            if failures == 1 and repository.promisor_packs():
                waiting += filter(None, [with_all_blobs(repository, batch)])
            elif len(batch) > 1:
                waiting += [batch[len(batch) // 2 :], batch[: len(batch) // 2]]
    return mined


def _mine_all(repository: Repository, hashes: list[str]) -> list[MinedCommit]:
    commits = read_commits(repository, hashes)
    parsed = {
        commit.hash: parse_message(commit.message)
        for commit in commits
        if len(commit.files) <= _MAX_FILES_READ
        and any(_is_mined(path) for _, _, path in commit.files)
    }
    chores = {
        commit
        for commit, message in parsed.items()
        if commit_kinds.is_housekeeping(message) and not commit_kinds.is_correction(message)
    }
    by_hash = {commit.hash: commit for commit in commits}
    messages = {
        commit: message
        for commit, message in parsed.items()
        if commit not in chores or _only_configures(by_hash[commit], message)
    }
    edits = {
        commit: _mine_one(by_hash[commit], messages[commit], patches)
        for commit, patches in (
            read_patches(repository, [*messages], _should_read) if messages else ()
        )
    }
    return [
        (edits.get(c.hash) or _only_renames(c), _authorship(c, c.hash in chores)) for c in commits
    ]


def _only_configures(commit: Commit, message: Message) -> bool:
    has_code = any(language_name(path) and _is_mined(path) for _, _, path in commit.files)
    return not has_code and commit_kinds.is_about_building(message)


def _only_renames(commit: Commit) -> CommitEdits:
    """Return the result for a commit that gives no trace: only its file renames."""
    renames = {
        (old, new): b""
        for status, old, new in commit.files
        if status == "R" and (language_name(new) or mined_format_of(new))
    }
    return tuple(CommitRow(commit.hash)), {}, renames


def _authorship(commit: Commit, is_chore: bool) -> Authorship:
    """Weigh the expertise that a commit shows in each file.

    Creating a file counts most, and a sweep over many files counts least. A path that
    the commit deletes or renames gets 0.
    """
    signers = [(commit.name, commit.email), *parse_co_authors(commit.message)]
    signed = "\n".join(f"{name.strip()} <{email}>" for name, email in signers)
    is_bulk = len(commit.files) > _MAX_FILES_READ
    share = (_CHORE_WEIGHT if is_chore else 1) / (1 + len(commit.files) / _MAX_FILES)
    weights = {
        path: share * (_NEW_FILE_WEIGHT if status == "A" else 1)
        for status, _, path in commit.files
        if status == "A" or (status != "D" and not is_bulk)
    }
    removed = {old: 0.0 for status, old, _ in commit.files if status in "DR" and not is_bulk}
    return commit.time, signed.encode("utf-8", "replace").decode(), removed | weights


def _mine_one(commit: Commit, message: Message, patches: Mapping[str, list[Hunk]]) -> CommitEdits:
    """Mine one commit from its message and patches.

    Where it changes code, that alone decides its size and its id, and its other files go along.
    """
    blocks = {
        path: list(pieces.change_blocks(hunks, conventions_of(path)))
        for path, hunks in patches.items()
        if _is_mined(path) and (language_name(path) or _is_written_by_hand(hunks))
    }
    code = {path: each for path, each in blocks.items() if language_name(path)}
    others = {path: each for path, each in blocks.items() if path not in code}
    if len(others) > _MAX_FILES or _only_updates_versions(message, others):
        others = {}
    mined = _mine_blocks(commit, message, patches, code, others)
    if others and not mined[1] and not any(_pieces(p, each, Counter()) for p, each in code.items()):
        row, edits, moves = _mine_blocks(commit, message, patches, others, {})
        return row, edits, mined[2] | moves
    return mined


def _is_written_by_hand(hunks: list[Hunk]) -> bool:
    changed = [line for hunk in hunks for line in hunk.lines if line[0] != " "]
    if hunks[0].start <= 1 and is_generated("\n".join(hunks[0].lines[:5])):
        return False
    widest = max(map(len, changed), default=0)
    return len(changed) <= _MAX_SETTING_LINES and widest <= _MAX_SETTING_WIDTH


def _only_updates_versions(message: Message, blocks: Mapping[str, list[ChangeBlock]]) -> bool:
    return commit_kinds.is_update(message) and all(
        names_version(path, line)
        for path, each in blocks.items()
        for block in each
        for line in block.added
    )


def _mine_blocks(
    commit: Commit,
    message: Message,
    patches: Mapping[str, list[Hunk]],
    blocks: Mapping[str, list[ChangeBlock]],
    alongside: Mapping[str, list[ChangeBlock]],
) -> CommitEdits:
    """Mine a commit by its `blocks`. If they give a trace, it also stands on those `alongside`."""
    _, _, moves = no_trace = _only_renames(commit)
    removed = {
        path: _code_lines(path, [block.removed for block in each]) for path, each in blocks.items()
    }
    added = {
        path: _code_lines(path, [block.added for block in each]) for path, each in blocks.items()
    }
    for source, target in _moves(removed, added):
        moves.setdefault((source, target), _moved_code(blocks, source, target))
    moves.update(dict.fromkeys(_renamed_symbols(blocks), b""))

    # Lines that were only moved cancel out.
    all_removed, all_added = (
        Counter(chain(*(c.elements() for c in side.values()))) for side in (removed, added)
    )
    net_removed, net_added = all_removed - all_added, all_added - all_removed
    size = net_removed.total() + net_added.total()
    if len(blocks) > _MAX_FILES or size > _MAX_LINES:
        return no_trace
    was_moved = 4 * size < all_added.total() and all_added.total() > 20
    if was_moved and size:
        # Lines that a new block wraps are indented, but stay where they are.
        written = all_added.total() - sum(_count_indented(path, patches[path]) for path in blocks)
        was_moved = 4 * size < written and written > 20
    only_version = all(
        line[0].strip("_").lower() == "version" for line in (*net_removed, *net_added)
    )
    if was_moved or (size and only_version):
        return no_trace
    edits = {
        path: found for path, each in blocks.items() if (found := _pieces(path, each, all_removed))
    }
    if not edits and commit_kinds.is_fix(message, [], []):
        edits = {
            path: found for path, each in blocks.items() if (found := _literal_pieces(path, each))
        }
    if not edits:
        return no_trace

    # The id is built from what survives a rebase or an amended message.
    places = sorted(
        {f"{basename(path)} {p.definition}" for path, each in edits.items() for p in each}
    )
    patch = _patch_digest(net_removed, net_added)
    trace = f"c-{digest(commit.email, str(commit.time), patch, *places)[:12]}"
    edits |= {
        path: found for path, each in alongside.items() if (found := _pieces(path, each, Counter()))
    }
    changed = {**blocks, **alongside}
    info, is_fix = describe_commit(commit, message, patches, changed, edits, size, trace)
    has_reason = info.justification or info.constraints or any(c for _, c in info.issues)
    subject_explains = size <= MAX_LINES_UNEXPLAINED and commit_kinds.has_informative_subject(
        message
    )
    has_decision = bool(info.intent) and (
        has_reason or is_fix or subject_explains or info.is_correction
    )
    if commit.is_root and info.reason_from != "message" and not info.constraints:
        return no_trace
    is_distinctive = sum(len(line) for line in (*net_removed, *net_added)) >= _MIN_TOKENS_TO_MATCH
    row = CommitRow(
        hash=commit.hash,
        trace=info.trace,
        is_fix=is_fix and size <= _MAX_FIX_LINES,
        reverts=message.reverts or ("" if message.type == "revert" else None),
        patch=int(patch[:15], 16) if is_distinctive else None,
        inverse=int(_patch_digest(net_added, net_removed)[:15], 16) if is_distinctive else None,
        packed_info=info.pack(),
        has_decision=bool(has_decision or message.reverts),
        time=info.time,
        signers="\n".join((info.author, *info.co_authors)),
    )
    return tuple(row), {path: pieces.pack(found) for path, found in edits.items()}, moves


Lines = Counter[tuple[str, ...]]


def _code_lines(path: str, groups: Iterable[list[str]]) -> Lines:
    lines = chain.from_iterable(groups)
    return Counter(filter(None, map(line_tokens, lines, repeat(conventions_of(path)))))


def _count_indented(path: str, hunks: Iterable[Hunk]) -> int:
    """Count the lines of code whose indentation changes within their hunk."""
    total = 0
    for hunk in hunks:
        old, new = (Counter(line[1:] for line in hunk.lines if line[0] == sign) for sign in "-+")
        before, after = (
            _code_lines(path, [list(side.elements())]) for side in (old - new, new - old)
        )
        total += (before & after).total()
    return total


def _pieces(path: str, blocks: list[ChangeBlock], removed: Lines) -> list[pieces.Piece]:
    conventions = conventions_of(path)
    return [piece for block in blocks for piece in pieces.pieces_of(block, conventions, removed)]


def _literal_pieces(path: str, blocks: list[ChangeBlock]) -> list[pieces.Piece]:
    found = [
        piece for block in blocks if (piece := pieces.literal_piece(block, conventions_of(path)))
    ]
    return found if len(found) <= _MAX_LITERAL_BLOCKS else []  # More is a formatter's work.


def _patch_digest(net_removed: Lines, net_added: Lines) -> str:
    return digest(
        *("\n".join(sorted(map(" ".join, side.elements()))) for side in (net_removed, net_added))
    )


def _moves(removed: Mapping[str, Lines], added: Mapping[str, Lines]) -> Iterator[tuple[str, str]]:
    """Yield the pairs of files where lines left the first and appeared in the second."""
    net_added = {path: lines.keys() - removed[path].keys() for path, lines in added.items()}
    for source, lines in removed.items():
        left = {line for line in lines if len(line) >= 3 and line not in added[source]}
        for target, arrived in net_added.items() if left else ():
            moved = left & arrived
            # A file that is tiny has too few lines to tell, unless all of them moved.
            is_whole = not (added[source] or removed[target]) and lines == added[target]
            if is_whole or (target != source and len(moved) >= 2 and sum(map(len, moved)) >= 10):
                yield source, target


def _moved_code(blocks: Mapping[str, list[ChangeBlock]], source: str, target: str) -> bytes:
    """Return the packed fingerprints that left one file and came to the other."""
    left = tokens_of(chain(*(each.removed for each in blocks[source])), conventions_of(source))
    came = tokens_of(chain(*(each.added for each in blocks[target])), conventions_of(target))
    return pack_fingerprints(set(fingerprint_tokens(left)).intersection(fingerprint_tokens(came)))


def _renamed_symbols(blocks: Mapping[str, list[ChangeBlock]]) -> Iterator[tuple[str, str]]:
    """Yield the old and new id, by short name, where one definition line replaces another."""
    for path, each in blocks.items():
        conventions = conventions_of(path)
        for block in each:
            if 0 < len(block.removed) <= 6 and 0 < len(block.added) <= 6:
                old, new = (
                    [name for line in side if (name := pieces.defined_name(line, conventions))]
                    for side in (block.removed, block.added)
                )
                if old and new and old[0] != new[0]:
                    yield node_id(path, old[0]), node_id(path, new[0])
