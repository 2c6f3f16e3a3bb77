"""Extracts from a conversation's messages what the user asked, and what the agent said and did."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from typing import Any, TypedDict

from codegraph.agents.tools.catalogue import TOOLS
from codegraph.base import words
from codegraph.rules.transcripts import Transcript

_OWN_TOOLS = frozenset(tool.name for tool in TOOLS)
_READ_VERBS = frozenset(
    ("cat", "fetch", "find", "get", "glob", "grep", "list", "ls", "open", "read", "search", "view")
)
_WRITE_VERBS = frozenset(("create", "delete", "edit", "replace", "write"))
_TARGET_KEY = re.compile(r"(?i)path|file|target|symbol")
_COMMAND_KEY = re.compile(r"(?i)command|cmd|patch|diff")
_WORD = re.compile(r"`[\w$]+(?:\(\))?`|[\w$./\\:@-]+\(?")
# A plain word such as "total" may be a function's name by chance.
_LOOKS_LIKE_CODE = re.compile(r"\w[./\\_]\w|[a-z][A-Z]|^`|\($")
_MAX_SCANNED_LENGTH = 8000
_MAX_NAMES = 40
_MAX_NAME_LENGTH = 300


class Marks(TypedDict, total=False):
    """What codegraph showed, noted where no model reads: a tool's artifact, or a reply's metadata.

    They are the ids that the model was told, and whether the text may not be for every agent.
    """

    codegraph_retrieved: list[str]
    codegraph_restricted: bool


class ToolCall(TypedDict):
    id: str | None
    name: str
    args: dict[str, Any]


@dataclass(frozen=True, kw_only=True)
class Message:
    """What codegraph reads of a LangChain message, in either language.

    `type` is "human", "ai", "tool" or another of LangChain's. `is_generated` marks a user's message
    that middleware wrote, such as a summary. Of a tool's answer, only a failure needs its `text`.
    """

    type: str
    id: str | None
    text: str
    marks: Marks
    is_generated: bool = False
    reasoning: Sequence[str] = ()
    tool_calls: Sequence[ToolCall] = ()
    tool_call_id: str | None = None
    name: str | None = None
    is_error: bool = False


def marks(retrieved: Sequence[str], *, is_restricted: bool = False) -> Marks:
    """Return the marks for a message, which are empty if there is nothing to note."""
    found = Marks(codegraph_retrieved=list(retrieved)) if retrieved else Marks()
    if is_restricted:
        found["codegraph_restricted"] = True
    return found


def after(messages: Sequence[Message], last_id: str | None) -> Sequence[Message]:
    """Return the messages after the one with `last_id`.

    If it was trimmed or summarised away, so were all before it, and every message is returned.
    """
    return messages[next((n for n, m in enumerate(messages, 1) if m.id == last_id), 0) :]


def user_query(messages: Sequence[Message]) -> str:
    """Return the text of the user's messages."""
    texts = (m.text for m in messages if m.type == "human" and not m.is_generated)
    return "\n\n".join(texts).strip()


def find_code_names(text: str) -> list[str]:
    """Return the words of a text that look like a path or a symbol."""
    like_code = filter(_LOOKS_LIKE_CODE.search, _WORD.findall(text[:_MAX_SCANNED_LENGTH]))
    names = (word.strip("`()").rstrip(".:") for word in like_code)
    return [name for name in islice(names, _MAX_NAMES) if 0 < len(name) <= _MAX_NAME_LENGTH]


def names_in_tool_calls(messages: Sequence[Message]) -> list[str]:
    """Return the tool arguments that may name code, oldest first."""
    return [name for call in _tool_calls(messages) for name in _names_in_argument(call["args"])]


def names_in_writing_calls(messages: Sequence[Message]) -> list[str]:
    """Return the code named by successful calls to tools that may write."""
    return [name for call in _writing_calls(messages) for name in _names_in_argument(call["args"])]


def retrieved_ids(messages: Sequence[Message]) -> list[str]:
    """Return the ids of the items that codegraph showed to the model."""
    return [id for m in messages for id in m.marks.get("codegraph_retrieved", ())]


def has_restricted(messages: Sequence[Message]) -> bool:
    """Return whether a tool's call or answer may hold something that not every agent can see."""
    return any(m.marks.get("codegraph_restricted") for m in messages) or any(
        restricts_readers(call["name"], call["args"]) for call in _tool_calls(messages)
    )


def restricts_readers(tool: str, arguments: Mapping[str, Any]) -> bool:
    """Return whether a call records a decision with `visible_to`, or tries to."""
    return tool == "record_decision" and bool(arguments.get("visible_to"))


def records_a_decision(messages: Sequence[Message]) -> bool:
    return any(call["name"] == "record_decision" for call in _successful_calls(messages))


def build_transcript(query: str, messages: Sequence[Message]) -> Transcript:
    """Build the transcript of a run from its messages."""
    replies = [m for m in reversed(messages) if m.type == "ai"]
    texts = [m.text for m in replies if m.text.strip()]
    reasoning = [text for m in replies for text in m.reasoning]
    return Transcript(
        query=query,
        answer="".join(texts[:1]),
        remarks=[*texts, *filter(None, reasoning)],
        failures=[
            f"{m.name or 'A tool'}: {m.text}"
            for m in messages
            if m.is_error and m.name not in _OWN_TOOLS
        ],
        writing_tools=list(dict.fromkeys(call["name"] for call in _writing_calls(messages))),
    )


def _tool_calls(messages: Sequence[Message]) -> list[ToolCall]:
    return [call for m in messages for call in m.tool_calls]


def _successful_calls(messages: Sequence[Message]) -> list[ToolCall]:
    done = {m.tool_call_id for m in messages if m.type == "tool" and not m.is_error}
    return [call for call in _tool_calls(messages) if call["id"] in done]


def _writing_calls(messages: Sequence[Message]) -> Iterator[ToolCall]:
    """Yield the successful calls to tools that may write, other than codegraph's own."""
    for call in _successful_calls(messages):
        verbs = set(words.split(call["name"]))
        only_reads = bool(verbs & _READ_VERBS and not verbs & _WRITE_VERBS)
        # Some editors are one tool, whose `command` says what to do.
        only_reads |= str(call["args"].get("command")) in _READ_VERBS
        if call["name"] not in _OWN_TOOLS and not only_reads:
            yield call


def _names_in_argument(value: object, key: str = "") -> Iterator[str]:
    """Yield the paths and symbols in a tool's arguments, judged by each argument's key."""
    if isinstance(value, dict):
        for inner_key, inner in value.items():
            yield from _names_in_argument(inner, str(inner_key))
    elif isinstance(value, list):
        for inner in value[:_MAX_NAMES]:
            yield from _names_in_argument(inner, key)
    elif isinstance(value, str) and _COMMAND_KEY.search(key):
        yield from (name for name in find_code_names(value) if "/" in name or "." in name)
    elif isinstance(value, str) and _TARGET_KEY.search(key):
        is_name = 0 < len(value) <= _MAX_NAME_LENGTH and value.isprintable()
        if is_name:
            yield value
