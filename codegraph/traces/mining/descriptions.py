"""Builds a commit's `CommitInfo` from its message and from the notes in its patch."""

import re
from collections.abc import Iterable, Mapping, Sequence
from posixpath import basename

from codegraph.base.text import format_count
from codegraph.git.history import Commit, Hunk
from codegraph.languages.core.conventions import conventions_of
from codegraph.traces.fingerprints import CONDITIONS, EXITS, tokens_of
from codegraph.traces.mining import commit_kinds, evidence, reasons
from codegraph.traces.mining.commit_info import CommitInfo
from codegraph.traces.mining.local_reasons import PatchNotes, notes_by_piece
from codegraph.traces.mining.messages import Message
from codegraph.traces.mining.quieting import only_quiets_a_checker
from codegraph.traces.pieces import ChangeBlock, Piece, defined_name

MAX_LINES_UNEXPLAINED = 40  # A subject alone explains only a small change.
_MAX_LINES_FOR_COMMENT = 120  # In a larger change, one comment is not the reason for it all.
_MAX_GUARD_LINES = 15
_MAX_TESTS = 8
_PARTIAL = re.compile(r"(?i)\bpart(?:ial)?(?:ly)? revert|\brevert\w* (?:\w+ )?(?:parts?|some) of")

_Reason = tuple[str | None, str | None]


def describe_commit(
    commit: Commit,
    message: Message,
    patches: Mapping[str, list[Hunk]],
    blocks: Mapping[str, list[ChangeBlock]],
    edits: Mapping[str, list[Piece]],
    size: int,
    trace: str,
) -> tuple[CommitInfo, bool]:
    """Build the commit's `CommitInfo`, and tell whether the commit is a fix."""
    changelog = list(evidence.changelog_lines(patches))
    changelog = changelog if len(changelog) <= 3 else []  # A whole release's notes.
    comments = {
        path: list(evidence.added_comments(patches[path], conventions_of(path)))
        for path in (edits if size <= _MAX_LINES_FOR_COMMENT else ())
    }
    tests = list(evidence.added_tests(patches))
    names = [name for _, name, _ in tests]
    texts = [comment.text for each in comments.values() for comment in each]
    is_fix = commit_kinds.is_fix(
        message,
        changelog,
        [*texts, *map(reasons.test_in_words, names)],
        only_adds_guard=size <= _MAX_GUARD_LINES and _only_adds_guard(blocks),
    ) and not only_quiets_a_checker(message, blocks)

    subject = commit_kinds.intent_subject(message)
    candidates = (*message.trailers.get("intent", ()), subject, *reasons.fixing_steps(message))
    intent = next(
        filter(None, candidates), "Fix a security advisory" if message.type == "security" else ""
    )
    # A large feature's comments and tests describe its parts, not why it exists.
    if not is_fix and size > MAX_LINES_UNEXPLAINED:
        comments, names = {}, []
    notes = notes_by_piece(intent, edits, patches, changelog, comments)
    places = _places_by_reason(intent, message, notes, names)
    justification, reason_from = main = min(places, key=reasons.rank_of)
    stated = reasons.stated_constraints(justification if reason_from != "test" else None)
    files = ", ".join(map(basename, edits)) if len(edits) <= 3 else format_count(len(edits), "file")
    if len(tests) > 1:  # The first is named as the guard.
        tests.sort(key=lambda test: -reasons.shared_words(intent, test[1]))
    info = CommitInfo(
        trace=trace,
        author=commit.email.casefold(),
        co_authors=message.co_authors,
        time=commit.time,
        intent=intent[:200],
        action=" ".join(message.trailers.get("decision", ())) or f"Changed {files}",
        justification=justification,
        reason_from=reason_from,
        constraints=[*message.constraints, *stated][:12],
        concepts=list(filter(None, re.split(r"[, ]+", message.scope))),
        edge_case=commit_kinds.edge_case(intent) if is_fix else None,
        tests=tests[:_MAX_TESTS],
        size=size,
        is_correction=commit_kinds.is_correction(message),
        issues=message.issues,
        local_reasons=[(*reason, at) for reason, at in places.items() if reason != main],
        says_partial=bool(message.reverts and _PARTIAL.search(commit.message)),
    )
    return info, is_fix


def _only_adds_guard(blocks: Mapping[str, list[ChangeBlock]]) -> bool:
    """Return whether a commit only inserts lines into one file's functions, to test and leave."""
    if len(blocks) != 1:
        return False
    [(path, changed)] = blocks.items()
    conventions = conventions_of(path)
    added = [line for block in changed for line in block.added]
    tokens = set(tokens_of(added, conventions))
    return (
        bool(tokens & CONDITIONS and tokens & EXITS)
        and not any(tokens_of(block.removed, conventions) for block in changed)
        and not any(defined_name(line, conventions) for line in added)
    )


def _places_by_reason(
    intent: str, message: Message, notes: Iterable[PatchNotes], tests: Sequence[str]
) -> dict[_Reason, dict[str, list[int]]]:
    """Return each justification and its source, with the first lines of its pieces by path."""
    picked: dict[object, _Reason] = {}
    places: dict[_Reason, dict[str, list[int]]] = {}
    for path, piece, changelog, comments in notes:
        if (key := (changelog, comments)) not in picked:
            picked[key] = reasons.pick_reason(intent, message, changelog, comments, tests)
        places.setdefault(picked[key], {}).setdefault(path, []).append(piece.start)
    return places
