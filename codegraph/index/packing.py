"""Facts as bytes. A checksum stands between a damaged file and `marshal`."""

import marshal
from typing import Any, NamedTuple

from lz4 import frame

from codegraph.index.http_keys import http_keys
from codegraph.languages import language_for
from codegraph.languages.facts import Definition, Outline, Use
from codegraph.languages.source import NotSource, as_source

_MARSHAL_VERSION = 4


class DamagedFacts(Exception):
    """They are not the bytes that were stored."""


class Packed(NamedTuple):
    """One blob as the store keeps it. `skipped` is why it has no facts, or ""."""

    key: str
    skipped: str
    outline: bytes = b""
    uses: bytes = b""
    mentions: tuple[str, ...] = ()


def blob_key(blob: str, extension: str) -> str:
    """The same bytes have other facts in another language."""
    return f"{blob}.{extension}"


def pack(key: str, content: bytes) -> Packed:
    extension = key.partition(".")[2]
    language = language_for(extension)
    try:
        source = as_source(content)
        outline, uses, mentions = language.extract(source, extension)
    except NotSource as reason:
        return Packed(key, str(reason))
    except RecursionError:
        return Packed(key, "nested too deeply")
    except (IndexError, KeyError, UnicodeError) as error:
        # Error recovery can give a node any shape. One such file must not stop the rest.
        return Packed(key, f"could not be understood ({type(error).__name__})")
    definitions = [tuple(definition) for definition in outline.definitions.values()]
    plain = (definitions, [tuple(use) for use in outline.imports], *outline[2:])
    return Packed(
        key,
        "",
        dump(plain),
        dump(uses),
        tuple(mentions.union(http_keys(source, extension, uses))),
    )


def dump(value: Any) -> bytes:
    packed: bytes = frame.compress(marshal.dumps(value, _MARSHAL_VERSION), content_checksum=True)
    return packed


def load(data: bytes) -> Any:
    try:
        return marshal.loads(frame.decompress(data))
    except RuntimeError as error:
        raise DamagedFacts(error) from None


def unpack_outline(data: bytes) -> Outline:
    definitions, imports, *rest = load(data)
    by_name = {each[0]: tuple.__new__(Definition, each) for each in definitions}
    return Outline(by_name, tuple(tuple.__new__(Use, each) for each in imports), *rest)


def unpack_uses(data: bytes) -> dict[str, list[tuple[Any, ...]]]:
    uses: dict[str, list[tuple[Any, ...]]] = load(data)
    return uses
