"""GitLab's notes on a merge request, in discussions or as a flat list.

A thread is named after its first note, because a flat list does not give the discussion's id.
"""

import re

from codegraph.forges import fields
from codegraph.forges.comments import Comment
from codegraph.forges.fields import Item

_TOKEN_ACCOUNT = re.compile(r"(project|group)_\d+_bot|service_account_")
_SUGGESTION = re.compile(r"^ {0,3}(?:```+|~~~+)suggestion:-(\d{1,4})\+(\d{1,4})", re.MULTILINE)


def from_discussion(discussion: Item, request_url: str = "") -> list[Comment]:
    notes = fields.objects(discussion.get("notes"), "`notes`")
    comments = [from_note(note, request_url) for note in notes]
    # No field says so, but GitLab adds this note to the thread.
    is_outdated = any(
        fields.flag(note, "system") and fields.body(note).startswith("changed this line in")
        for note in notes
    )
    return [each._replace(thread=comments[0].key, is_outdated=is_outdated) for each in comments]


def from_note(note: Item, request_url: str = "") -> Comment:
    number = fields.identifier(note)
    account = fields.part(note, "author")
    author = fields.login(account, "username")
    is_bot = (
        fields.flag(account, "bot")
        or fields.is_bot_name(author)
        or _TOKEN_ACCOUNT.match(author) is not None
    )
    created = fields.moment(note, "created_at")
    comment = Comment(
        key=f"gitlab:note:{number}",
        thread=f"gitlab:note:{number}",
        author=author,
        is_automatic=is_bot or fields.flag(note, "system"),
        body=fields.body(note),
        created=created,
        updated=fields.moment(note, "updated_at", created),
        url=f"{request_url}#note_{number}" if request_url else None,
        is_confidential=fields.flag(note, "internal") or fields.flag(note, "confidential"),
    )
    position = fields.part(note, "position")
    return _placed(comment, position) if position else comment


def threads_by_position(notes: list[Item]) -> dict[str, str]:
    """The thread for the key of each note on a diff. A reply repeats its thread's position."""
    first_at: dict[str, str] = {}
    threads = {}
    for note in sorted(notes, key=fields.identifier):
        if position := fields.part(note, "position"):
            key = f"gitlab:note:{fields.identifier(note)}"
            threads[key] = first_at.setdefault(repr((note.get("noteable_id"), position)), key)
    return threads


def _placed(comment: Comment, position: Item) -> Comment:
    is_removed = bool(fields.number(position, "old_line")) and not position.get("new_line")
    side = "old" if is_removed else "new"
    comment = comment._replace(
        path=fields.text(position, f"{side}_path") or fields.text(position, "old_path") or None,
        commit=fields.commit(position, "base_sha" if is_removed else "head_sha"),
        is_on_old_side=is_removed,
    )
    line = fields.number(position, f"{side}_line")
    if not line:
        return comment
    # A suggestion says itself how many lines above and below it replaces.
    if suggestion := _SUGGESTION.search(comment.body):
        first, last = max(1, line - int(suggestion[1])), line + int(suggestion[2])
    else:
        start = fields.part(fields.part(position, "line_range"), "start")
        first, last = min(fields.number(start, f"{side}_line") or line, line), line
    return comment._replace(first_line=first, last_line=last)
