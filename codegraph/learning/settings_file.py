"""Adds a rule to `codegraph.toml`, and leaves the rest of the file as its authors saved it."""

import codecs
import os
import shutil
from pathlib import Path

import tomlkit
from tomlkit.items import Array

from codegraph import config
from codegraph.errors import UserError
from codegraph.model import Rule
from codegraph.text import decode

_MARKS = (
    (codecs.BOM_UTF32_LE, "utf-32-le"),
    (codecs.BOM_UTF32_BE, "utf-32-be"),
    (codecs.BOM_UTF16_LE, "utf-16-le"),
    (codecs.BOM_UTF16_BE, "utf-16-be"),
    (codecs.BOM_UTF8, "utf-8"),
    *((b"", codec) for codec in ("utf-8", "latin-1", "utf-16-le", "utf-16-be")),
)


def add_rule(root: Path, rule: Rule) -> None:
    file = (root / config.FILE_NAME).resolve()
    saved = file.read_bytes() if file.exists() else b""
    written = _as_saved(_with_rule(decode(saved) or "", rule), saved)
    config.parse_settings(written)
    draft = file.with_name(f".{file.name}.{os.getpid()}")
    try:
        draft.write_bytes(written)
        if saved:
            shutil.copymode(file, draft)
        draft.replace(file)
    except OSError as error:
        draft.unlink(missing_ok=True)
        raise UserError(f"{config.FILE_NAME} cannot be written: {error.strerror}.") from None


def _with_rule(text: str, rule: Rule) -> str:
    given = {"text": rule.text, "forbid": rule.forbid, "prefer": rule.prefer}
    fields = {key: value for key, value in {**given, "paths": list(rule.paths)}.items() if value}
    document = tomlkit.parse(text)
    if isinstance(listed := document.get("rules"), Array):  # As in `rules = [{...}]`.
        inline = tomlkit.inline_table()
        inline.update(fields)
        listed.append(inline)
        return document.as_string()
    gap = "" if not text.strip() or text.endswith("\n\n") else "\n" * (2 - text.endswith("\n"))
    return f"{text}{gap}{tomlkit.dumps({'rules': [fields]})}"


def _as_saved(text: str, saved: bytes) -> bytes:
    """In the encoding and with the line ends that the file has."""
    for mark, codec in _MARKS:
        try:
            old = saved.removeprefix(mark).decode(codec) if saved.startswith(mark) else None
        except UnicodeDecodeError:
            continue
        if old is not None and decode(old.encode()) == decode(saved) and "\0" not in old:
            ended = text.replace("\n", "\r\n") if "\r\n" in old else text
            try:
                return mark + ended.encode(codec)
            except UnicodeEncodeError:
                return ended.encode()
    return text.encode()
