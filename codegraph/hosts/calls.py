"""What a host tells a hook, in one form for all hosts, and the reply that each expects."""

import json
import re
from collections.abc import Iterator
from pathlib import Path
from typing import Any, Literal, NamedTuple

from codegraph.errors import UserError
from codegraph.hosts import shell

Kind = Literal["start", "prompt", "read", "edit"]

_STARTS = ("sessionstart", "subagentstart")
_PROMPTS = ("userpromptsubmit", "beforesubmitprompt", "beforeagent")
_AFTER_TOOLS = ("posttooluse", "aftertool")
_READERS = ("Read", "read_file", "read_many_files")
_SHELLS = ("Bash", "Shell", "run_shell_command", "run_in_terminal")
_EDITORS = (
    *("Edit", "MultiEdit", "Write", "Delete", "apply_patch", "replace", "write_file"),
    *("editFiles", "create_file", "insert_edit_into_file"),
    *("replace_string_in_file", "multi_replace_string_in_file"),
)
_PATH_FIELDS = ("file_path", "filePath", "absolute_path", "path", "files", "paths", "include")
_PATCHED = re.compile(r"^\*\*\* (?:(?:Add|Update|Delete) File|Move to): (.+?)\s*$", re.MULTILINE)
# Hosts put hooks' context and subagents' reports into a prompt, where they would pass for rules.
_NOT_THE_USERS = re.compile(
    r"(?s)<(hook_context|system-reminder|task-notification|teammate-message)\b.*?(?:</\1>|\Z)"
)


class Call(NamedTuple):
    """`event` is the host's own name for it. `folders` start with the agent's working directory.

    A subagent shares its parent's `session`, but has heard nothing of it. `turn` tells two prompts
    with the same words apart. `lines` are those that were read, if not all.
    """

    host: str
    event: str
    kind: Kind
    session: str
    subagent: str
    folders: tuple[Path, ...]
    is_context_lost: bool = False
    prompt: str = ""
    turn: str = ""
    files: tuple[Path, ...] = ()
    lines: range | None = None

    @property
    def takes_context(self) -> bool:
        return self.kind != "prompt" or self.host not in ("cursor", "vscode")

    def reply(self, context: str) -> str:
        if self.host == "cursor":
            return json.dumps({"additional_context": context})
        specific = {"hookEventName": self.event, "additionalContext": context}
        return json.dumps({"hookSpecificOutput": specific})


def parse(host: str, written: bytes, default_folder: Path) -> Call | None:
    """None for what is of no interest. Some hosts ignore matchers, and send every tool's call."""
    try:
        payload = json.loads(written)
    except (ValueError, RecursionError):
        payload = None
    if not isinstance(payload, dict):
        raise UserError("standard input holds no JSON object.")
    event = _text(payload, "hook_event_name", "hookEventName")
    named = [_text(payload, "cwd"), *_texts(payload.get("workspace_roots"))]
    call = Call(
        host=_sender(host, payload),
        event=event,
        kind="start",
        session=_text(payload, "session_id", "conversation_id", "sessionId"),
        subagent=_text(payload, "agent_id"),
        folders=tuple(default_folder / each for each in named if each) or (default_folder,),
    )
    if event.lower() in _STARTS:
        return call._replace(is_context_lost=payload.get("source") in ("clear", "compact"))
    if event.lower() in _PROMPTS:
        turn = _text(payload, "prompt_id", "turn_id", "generation_id", "timestamp")
        prompt = _NOT_THE_USERS.sub("", _text(payload, "prompt"))
        return call._replace(kind="prompt", prompt=prompt, turn=turn)
    if event.lower() in _AFTER_TOOLS:
        return _after_tool(call, _text(payload, "tool_name"), payload.get("tool_input"))
    return None


def _sender(host: str, payload: dict[str, Any]) -> str:
    """Cursor and VS Code also run the hooks in Claude Code's settings, with their own payloads."""
    if host == "claude" and "cursor_version" in payload:
        return "cursor"
    if host == "claude" and ("hookEventName" in payload or "timestamp" in payload):
        return "vscode"
    return host


def _after_tool(call: Call, tool: str, given: object) -> Call | None:
    fields = given if isinstance(given, dict) else {}
    folder, command = call.folders[0], _text(fields, "command", "input")
    patched = _PATCHED.findall(command) if "apply_patch" in (tool, command[:11]) else []
    if tool in _EDITORS or patched:
        files = tuple(folder / path for path in (*patched, *_paths(fields)))
        return call._replace(kind="edit", files=tuple(dict.fromkeys(files)))
    if tool in _READERS:
        read, lines = [folder / path for path in _paths(fields)], _lines(fields)
    elif tool in _SHELLS:
        used = shell.files_used(command, folder / _text(fields, "workdir", "dir_path", "cwd"))
        if used.written:
            return call._replace(kind="edit", files=tuple(dict.fromkeys(used.written)))
        read, lines = used.read, used.lines
    else:
        return None
    files = tuple(dict.fromkeys(filter(shell.is_file, read)))
    return call._replace(kind="read", files=files, lines=lines) if files else None


def _paths(fields: dict[str, Any]) -> Iterator[str]:
    replacements = fields.get("replacements")
    for each in (fields, *(replacements if isinstance(replacements, list) else ())):
        for name in _PATH_FIELDS if isinstance(each, dict) else ():
            yield from _texts(each.get(name))


def _lines(fields: dict[str, Any]) -> range | None:
    def number(*names: str) -> int:
        return next((fields[name] for name in names if type(fields.get(name)) is int), 0)

    first, length = number("offset", "start_line", "startLine"), number("limit")
    last = number("end_line", "endLine") or (first + length if length else 0)
    return range(first, (last or 10**9) + 1) if first or last else None


def _texts(value: object) -> list[str]:
    listed = value if isinstance(value, list) else [value]
    return [each for each in listed if isinstance(each, str) and each]


def _text(fields: dict[str, Any], *names: str) -> str:
    return next((text for name in names if isinstance(text := fields.get(name), str) and text), "")
