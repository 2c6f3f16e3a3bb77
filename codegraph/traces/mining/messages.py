"""Parses a commit message into its subject, prose, trailers and issue references."""

import re
from textwrap import dedent
from typing import NamedTuple

from codegraph.git.history import abridge_message
from codegraph.memory.secrets import redact

_TYPES = (
    "build|bugfix|chore|ci|deps|docs?|feat|feature|fix|hotfix|perf|refactor|release|revert"
    "|security|style|tests?|types?"
)
EMOJI = r"(?:[\u2100-\u2bff\ufe0f\u200d\U0001f000-\U0001faff]++|:[a-z_]++:)"
# Many teams put an emoji or a ticket before the type.
_BEFORE_TYPE = rf"(?:(?:{EMOJI}|\[[A-Z]++-\d++\]|[A-Z]++-\d++:?) ?){{0,3}}"
_CONVENTIONAL = re.compile(rf"{_BEFORE_TYPE}((?i:{_TYPES})) ?(?:\(([^)]*)\))?!? ?: *(.+)")
_PULL_REQUEST = re.compile(r"(?:\s*\((?:#|!|gh-)\d+\))+$")
# GitHub's title for the merge of a security advisory's private fork.
_ADVISORY = re.compile(r"Merge (?:commit from fork|pull request from GHSA\S*)")
_TRAILER = re.compile(r"([A-Za-z][\w-]*(?: CHANGE)?)(?:\([^)]*\))?: +(\S.*)")
_CONSTRAINT_OF = {
    "constraint": "blocker",
    "directive": "blocker",
    "blocker": "blocker",
    "permission": "permission",
    "approval": "permission",
    "rejected": "pivot",
    "pivot": "pivot",
    "breaking change": "pivot",
    "breaking-change": "pivot",
}
_REASON_TRAILERS = ("because", "learned", "rationale", "reason", "why")
_BOOKKEEPING = re.compile(
    r".*-(?:by|id|session|url|on|to|from)|cc|closes?|confidence|fix(?:e[sd])?|issues?|link|not-tested"
    r"|pr|refs?|related|resolves|reversibility|scope-risk|see|tested|ticket|intent|decision"
)
_MAY_EXPLAIN = re.compile(r"fix(?:e[sd])?|issues?|ticket")
_REFERENCE = re.compile(r"\S*(?:#|\d|://)")
_REVERTS = re.compile(r"(?i)\breverts? (?:commit )?([0-9a-f]{7,64})\b")
_NO_REASON = re.compile(
    r"""(?ix) this\ (?:part(?:ial)?ly\ )?reverts\ commit\ \w+[.,]?\s*$
      | \(cherry\ picked | (?:reverts\ )?\S*\#\d+\W*$
      | (?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?|see|backport\ of)\b
            .{0,12}(?:\#\d|https?://|[0-9a-f]{9})\S*+(?:[^\#]{0,12}\#\d++)*+\W*$
      | changes\ made\ to\ [0-9a-f]{9} | this\ reverts\ commit\ \w+,\ reversing
      | thanks?\b(?!\ to\ (?-i:[a-z])) | \W*generated\ (?:with|by) | (?:\[\w+\]:?\ *)?https?://\S+$
      | [-*]\ \[[ x]\] | \#+\s | [-=_*~]{3,}$ | for\ more\ information | conflicts:$""",
)
_CLOSING = r"(?:fix(?:e[sd])?|close[sd]?|resolve[sd]?|refs?) #\d+"
_ISSUES = re.compile(rf"(?i)[\s,.(]+{_CLOSING}\)?\.?|^{_CLOSING}(?:, (?:\w+ )?#\d+)*(?: --|:) ")
_MAX_ISSUES = 5
_ISSUE = (
    r"(?:(?:[\w.-]{1,100}(?:/[\w.-]{1,100}){1,9})?#|(?i:gh)-"
    r"|https?://[\w.:-]{1,100}(?:/[\w.-]{1,100}){2,10}/(?:issues|work_items)/)[0-9]{1,12}\b"
)
# Passed to git, to select the merges that are worth reading.
MAY_CLOSE = r"(fix|clos|resolv|implement)[a-z]*:? +(issues? +)?[^ ]*(#|gh-|/)[0-9]"
_CLOSES = re.compile(
    r"\b(?i:(?:fix|clos|resolv|implement)(?:e[sd]?|s|ing)?:? +(?:issues? +)?)"
    rf"({_ISSUE}(?:(?:,? +and +|, *| +){_ISSUE})*)"
)
_ENDS_MID_SENTENCE = re.compile(
    r"(?i)(?:,|\b(?:an?|and|by|for|in|of|on|that|the|this|to|when|with))$"
)
_SECOND_SENTENCE = re.compile(r"(?<=[a-z]{3}\.) +(?=[A-Z][a-z]+ )")
_ONLY_REFERENCE = re.compile(r"(?:https?://\S+|\S*#\d+\W*)")
_MIN_WRAPPED_LENGTH = 40
_SIDE_STEP = re.compile(
    r"(?i)^(?:chore|ci|docs?|style|tests?)\b|\b(?:tests?|docs|changelog|lint\w*|typos?|coverage)\b"
)
_BULLET = re.compile(r"\* (.+)")
# An unclosed marker in the middle of a line is only a mention, and opens nothing.
_CODE_OR_HIDDEN = re.compile(r"(?ms)^<!--.*?(?:-->|\Z)|<!--(?:(?!<!--).)*?-->|```.*?```|^```.*")
_CO_AUTHORS = re.compile(r"(?im)^[ \t]*co-authored-by:(.{0,1000})")
_SIGNATURE = re.compile(r"([^<>\0]{0,200})<([^<>\s]{1,200})>")


class Message(NamedTuple):
    """A parsed commit message.

    `type` and `scope` are those of a conventional commit. `steps` are the subjects listed in a
    squash.
    """

    subject: str
    type: str
    scope: str
    paragraphs: list[str]
    steps: list[str]
    trailers: dict[str, list[str]]
    reverts: str | None
    closes_issue: bool
    issues: list[tuple[str, bool]]
    co_authors: list[str]

    @property
    def constraints(self) -> list[tuple[str, str]]:
        return [
            (_CONSTRAINT_OF[key], _rejection(value) if key == "rejected" else value)
            for key, values in self.trailers.items()
            if key in _CONSTRAINT_OF
            for value in values
        ]


def _rejection(value: str) -> str:
    option, _, reason = (part.strip() for part in value.partition("|"))
    return f"Rejected {option}: {reason}" if reason else f"Rejected {option}"


def split_conventional(subject: str) -> tuple[str, str, str]:
    """Split a conventional commit's subject into its type, its scope and the rest."""
    subject = _PULL_REQUEST.sub("", subject[:500].strip())
    found = _CONVENTIONAL.fullmatch(subject)
    return (found[1].lower(), (found[2] or "").lower(), found[3]) if found else ("", "", subject)


def parse_co_authors(message: str) -> list[tuple[str, str]]:
    """Return the name and email of each co-author.

    They decide who may see the commit, so they count even inside code blocks and comments.
    """
    lines = _CO_AUTHORS.findall(message)
    return [
        (name.strip(", \t"), email) for each in lines for name, email in _SIGNATURE.findall(each)
    ]


def parse_message(raw: str) -> Message:
    """Parse a commit message, with its secrets redacted."""
    text = redact(abridge_message(raw)).strip()
    co_authors = [email.casefold() for _, email in parse_co_authors(text)]
    if text.startswith("Squashed commit of the following:"):
        text = _main_step(text)
    first, _, body = text.partition("\n")
    body = _CODE_OR_HIDDEN.sub("", body)
    blocks = re.split(r"\n\s*\n", body)
    # A subject that was wrapped is long or breaks off, and goes on without a blank line.
    if blocks[0][:1].islower() and (len(first) > 60 or _ENDS_MID_SENTENCE.search(first)):
        first = f"{first} {' '.join(blocks.pop(0).split())}"
    first, *more = _SECOND_SENTENCE.split(first, maxsplit=1)
    blocks = [*more, *blocks]
    kind, scope, subject = split_conventional(first)
    subject = _ISSUES.sub("", subject)
    if _ADVISORY.fullmatch(subject):
        kind, subject = "security", ""

    paragraphs: list[str] = []
    steps: list[str] = []
    trailers: dict[str, list[str]] = {}
    is_squash = bool(_PULL_REQUEST.search(text.partition("\n")[0][-40:])) or kind == "security"
    is_aside = False
    for block in blocks:
        lines = _without_trailers(block.split("\n"), trailers)
        if is_squash and lines and (step := _BULLET.fullmatch(lines[0])) and not _is_list(lines):
            # The body of a later step on tests or documentation is not the reason for the code.
            is_aside = bool(steps and _SIDE_STEP.search(step[1]))
            steps.append(step[1])
            lines = lines[1:]
        if not is_aside and (prose := " ".join(" ".join(lines).split())):
            paragraphs.append(prose)
    paragraphs += [value for key in _REASON_TRAILERS for value in trailers.get(key, ())]
    # Only where the whole commit is the revert, and not one step of a squash.
    named = _REVERTS.search(text) if "revert" in first.lower() or not steps else None
    return Message(
        subject=subject,
        type=kind or ("revert" if subject.lower().startswith("revert") else ""),
        scope=scope,
        paragraphs=paragraphs,
        steps=steps,
        trailers=trailers,
        reverts=named and named[1].lower(),
        closes_issue=bool(
            re.search(r"(?i)\bfix(?:e[sd])?:? +(?:issue )?(?:\S*#\d|https?://)", text)
        ),
        issues=_issues(text.partition("\n")[0], body),
        co_authors=co_authors,
    )


def _issues(subject: str, body: str) -> list[tuple[str, bool]]:
    """Return the issues that the commit closes, then the pull request squashed into it."""
    lists = _CLOSES.findall(f"{subject}\n{body}")
    closed = [name for each in lists for name in re.findall(_ISSUE, each)]
    ending = _PULL_REQUEST.search(subject[-40:].rstrip())
    requests = re.findall(r"(?:[#!]|gh-)\d{1,12}(?=\))", ending[0]) if ending else []
    named = [*((name, True) for name in closed), *((name, False) for name in requests[-1:])]
    found: dict[str, bool] = {}
    for name, closes in named:
        found.setdefault(re.sub(r"(?i)^gh-", "#", name), closes)
    return list(found.items())[:_MAX_ISSUES]


def _main_step(listing: str) -> str:
    """Pick from the messages that `git merge --squash` lists: the oldest fix, else the oldest."""
    _, *entries = re.split(r"(?m)^commit [0-9a-f]{40,}.*\n(?:\w+: .*\n)+", listing)
    steps = [dedent(entry).strip() for entry in reversed(entries)]
    return next((step for step in steps if step.lower().startswith("fix")), "".join(steps[:1]))


def _is_list(lines: list[str]) -> bool:
    return any(line.startswith("* ") for line in lines[1:])


def _ends_sentence(above: list[str], line: str) -> bool:
    """Return whether a line is only a link or an issue, which was wrapped off the line above."""
    is_open = above and len(above[-1]) > _MIN_WRAPPED_LENGTH and above[-1][-1].isalpha()
    return bool(is_open and _ONLY_REFERENCE.fullmatch(line))


def _without_trailers(lines: list[str], trailers: dict[str, list[str]]) -> list[str]:
    """Move the trailers among `lines` into `trailers`, and return the remaining prose.

    Git sees trailers only in the last paragraph, but people and squashes put them anywhere.
    """
    prose_lines: list[str] = []
    open_trailer: list[str] | None = None
    for line in lines:
        found = _TRAILER.fullmatch(line.strip())
        key = found[1].lower() if found else ""
        if found and _MAY_EXPLAIN.fullmatch(key) and not _REFERENCE.match(found[2]):
            prose_lines.append(found[2])
        elif found and (
            key in _CONSTRAINT_OF or key in _REASON_TRAILERS or _BOOKKEEPING.fullmatch(key)
        ):
            open_trailer = trailers.setdefault(key, [])
            open_trailer.append(found[2])
        elif open_trailer and line[:1].isspace():
            open_trailer[-1] += f" {line.strip()}"
        elif line.strip() and (
            not _NO_REASON.match(line.strip()) or _ends_sentence(prose_lines, line.strip())
        ):
            open_trailer = None
            prose_lines.append(line.strip())
    return prose_lines
