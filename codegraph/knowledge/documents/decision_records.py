"""Parses architecture decision records: Nygard's, MADR and Y-statements.

A document counts as one only if it states a choice.
"""

import posixpath
import re
from collections.abc import Iterator, Mapping
from functools import cached_property
from itertools import islice

from codegraph.base.text import one_line, shorten
from codegraph.knowledge.documents.blocks import Field, line_at
from codegraph.knowledge.documents.record_fields import (
    column_fields,
    is_wrapped,
    labelled_fields,
    status_of,
)
from codegraph.knowledge.documents.sentences import (
    code_spans,
    join_passages,
    passages_of,
    split_into_sentences,
)
from codegraph.memory.payloads import DocumentContent, DocumentLink, StoredDecision, StoredPerson
from codegraph.memory.secrets import redact

_DECISION = re.compile(r"(?:the )?decisions?(?: outcome)?|outcome|chosen (?:option|solution)")
_PROPOSAL = re.compile(r"proposal|(?:proposed )?solution|policy")
_CONTEXT = re.compile(r"context.*|problem(?: statement)?|background|motivation|issue")
_RATIONALE = re.compile(r"rationale|reasons?|reasoning|justification|why|argument")
_STATUS = re.compile("status")
_DRIVERS = re.compile(r"decision drivers|constraints")
_NOT_CHOSEN = re.compile(r".*(?:options|alternatives).*")
_ADR_PATH = re.compile(r"(?i)(?:^|[/_-])(?:adrs?|decisions?|decision-records)(?:[/_-]|\d)")
_Y_STATEMENT_START = re.compile(r"(?i)in the context of\b")
_Y_STATEMENT = re.compile(
    r"(?i)(?>.+?\bfacing\b)(?>(?P<facing>.+?)[,;]? (?:we|i) decided\b)"
    r"(?P<choice>.+?)[,;]? (?P<aim>(?:in order )?to achieve\b.+)"
)
_MAX_Y_STATEMENTS = 5  # A record may quote the template before its own.
_BECAUSE = re.compile(r"(?i)\b(?:because|so that)\b")
_SUCCESSION = re.compile(
    r"(?im)^\W{0,3}(?:status\W+)?(?:(super[sc]eded|replaced)\W+by|super[sc]edes)\b(.*)"
)
_IDENTIFIER = re.compile(
    r"(?<![\w.-])[\w.-]++(?:/[\w.-]*\w)+|\b\w+\.[a-z]{1,4}\b|\b[a-z]+(?:_[a-z\d]+)+\b"
    r"|\b[A-Za-z][a-z\d]+[A-Z]\w+|\b[A-Z][a-z]+(?: [A-Z][a-z]+)+\b"
)
_PERSON = re.compile(r"([^<>()]*?)\s*(?:[<(]([^<>()\s]+@[^<>()\s]+)[>)]|\([^()]*\))?")
_MAX_LENGTH, _MAX_CONSTRAINTS, _MAX_NAMES, _MAX_PEOPLE = 800, 5, 200, 50


def with_decision(content: DocumentContent, front: Mapping[str, Field]) -> DocumentContent:
    """Add the decision, people and supersession links, if this is a decision record."""
    record = _Record(content, front)
    decision = record.decision()
    if decision is None:
        return content
    people = list(islice(record.people(), _MAX_PEOPLE))
    links = [*record.succession, *content["links"]]
    return content | {"decision": decision, "people": people, "links": links}


class _Record:
    def __init__(self, content: DocumentContent, front: Mapping[str, Field]) -> None:
        self._content = content
        self._fields = {key.replace("_", " ").replace("-", " "): v for key, v in front.items()}
        # An option that was considered may have a status of its own.
        passed_over = set(self._under(_NOT_CHOSEN, deep=True))
        if _NOT_CHOSEN.fullmatch(content["title"].casefold()):
            passed_over = set()
        own = [each for each in passages_of(content) if each not in passed_over]
        body = min(
            (line for part in (_CONTEXT, _DECISION) for _, line in self._under(part)), default=0
        )
        head = [each for each in own if each[1] < body] + self._under(_STATUS)
        # A heading may be a whole field, as in `## Status: Rejected`.
        sections = (each for each in content["sections"] if each["line"] < body)
        own += [(each["heading"], each["line"]) for each in sections]
        for name, field in (*column_fields(head), *labelled_fields(own)):
            self._fields.setdefault(name, field)

    def _under(self, heading: re.Pattern[str], *, deep: bool = False) -> list[tuple[str, int]]:
        """Return the passages under matching headings, and if `deep` their subsections'."""
        found: list[tuple[str, int]] = []
        within = None
        for section in self._content["sections"]:
            if within is not None and (section["level"] <= within or (found and not deep)):
                within = None
            if heading.fullmatch(section["heading"].casefold().strip("0123456789.: ")):
                within = section["level"]
            if within is not None:
                found += ((each["text"], each["line"]) for each in section["passages"])
        return found

    def _field(self, name: str) -> list[tuple[str, int]]:
        pattern = re.compile(name)
        given = [each for key, each in self._fields.items() if pattern.fullmatch(key)]
        return [(redact(value), line) for value, line in given] + self._under(pattern)

    def decision(self) -> StoredDecision | None:
        source, statuses = self._content["source"], self._field("status")
        if "template" in posixpath.basename(source).casefold():
            return None
        chosen, context = self._under(_DECISION), self._under(_CONTEXT)
        if not chosen and statuses and _ADR_PATH.search(source):
            chosen = self._under(_PROPOSAL)
        if chosen and (statuses or context or _ADR_PATH.search(source)):
            line, (action, because) = chosen[0][1], _choice_and_reason(chosen)
            why = join_passages(self._under(_RATIONALE)) or because or join_passages(context)
            constraints = [text for text, _ in self._under(_DRIVERS)]
        elif statement := self._y_statement():
            found, line = statement
            action, why = f"Decided {found['choice']}", found["aim"]
            constraints = [found["facing"]]
        else:
            return None
        has_successor = any(link["type"] == "SUPERSEDED_BY" for link in self.succession)
        return {
            "status": status_of(statuses, has_successor=has_successor),
            "line": line,
            "action": _brief(action),
            "justification": _brief(why) or None,
            "constraints": [
                {"type": "blocker", "text": _brief(text)} for text in constraints[:_MAX_CONSTRAINTS]
            ],
            "names": list(dict.fromkeys(self._names()))[:_MAX_NAMES],
        }

    def _y_statement(self) -> tuple[re.Match[str], int] | None:
        """Find a Y-statement, written as a paragraph or as a list of its parts."""
        passages = list(passages_of(self._content))
        starts = (at for at, (text, _) in enumerate(passages) if _Y_STATEMENT_START.match(text))
        for at in islice(starts, _MAX_Y_STATEMENTS):
            line = passages[at][1]
            whole = one_line(
                next(split_into_sentences(join_passages(passages[at : at + 7])[:3000], line)).text
            )
            if (found := _Y_STATEMENT.match(whole)) and not re.search("[<{]", found["choice"]):
                return found, line
        return None

    def _names(self) -> Iterator[str]:
        """Yield the names that may be code, except in options that were only considered."""
        passed_over = set(self._under(_NOT_CHOSEN, deep=True))
        for text, line in [(self._content["title"], 0), *passages_of(self._content)]:
            if (text, line) not in passed_over:
                yield from (name for name, _ in code_spans(text, line))
                yield from _IDENTIFIER.findall(re.sub(r"`[^`]*`|(?<!\S)\S+://\S+", " ", text))
        paths = (link["to"].partition("#")[0] for link in self._content["links"])
        yield from (
            path for path in paths if ":" not in path and not path.endswith((".md", ".rst"))
        )
        for each in self._content["statements"]:
            yield from (each["subject"], each["object"])

    @cached_property
    def succession(self) -> list[DocumentLink]:
        """Return supersession links from the status, or a line above the decision."""
        return list(islice(self._succession(), _MAX_NAMES))

    def _succession(self) -> Iterator[DocumentLink]:
        links: dict[int, list[str]] = {}
        for link in self._content["links"]:
            links.setdefault(link["line"], []).append(link["to"])
        candidates = [*self._field("status")]
        for name in ("superseded by", "supersedes"):
            candidates += [(f"{name} {text}", line) for text, line in self._field(name)]
        first = self._content["sections"][0]["passages"]
        for text, line in dict.fromkeys((*candidates, *((p["text"], p["line"]) for p in first))):
            for found in _SUCCESSION.finditer(text):
                if is_wrapped(text, found.start()):
                    continue
                here = line_at(text, line, found.end())
                named, linked = found[2].strip(" :."), links.get(here)
                is_named = linked or re.search(r"\d", named)
                for to in (linked or [one_line(named)]) if is_named else ():
                    kind = "SUPERSEDED_BY" if found[1] else "SUPERSEDES"
                    yield {"type": kind, "to": to, "line": here}

    def people(self) -> Iterator[StoredPerson]:
        roles = {"DECIDED": "deciders?|decision.makers?|decided by", "AUTHORED": "authors?"}
        for role, name in roles.items():
            for text, line in self._field(name):
                for written in re.split(r"[,;\n](?![^()]*\))| and | & ", text):
                    found = _PERSON.fullmatch(one_line(written).strip(" \"'[]@.")[:200])
                    if found and 0 < len(found[1].split()) <= 4 and "{" not in written:
                        yield {"name": found[1], "email": found[2], "type": role, "line": line}


def _choice_and_reason(passages: list[tuple[str, int]]) -> tuple[str, str]:
    """Split "We choose this, because that". The reason may be the list that follows.

    A "because" further on only explains a detail, and the context says more.
    """
    (written, line), *rest = passages
    text = written.lstrip()  # So that a place in its first sentence is a place in it.
    opening = next(split_into_sentences(text, line), None)
    found = opening and _BECAUSE.search(opening.text)
    if not found or not (choice := text[: found.start()].strip(" ,\n")):
        return join_passages(passages), ""
    is_listed = not text[found.end() :].strip(" :")
    reason = f"{text[found.start() :]} {join_passages(rest) if is_listed else ''}"
    return choice, reason[0].upper() + reason[1:]


def _brief(text: str) -> str:
    return shorten(one_line(text), _MAX_LENGTH)
