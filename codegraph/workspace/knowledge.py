"""The workspace's methods about documents, and the questions that they answer."""

import os
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

from codegraph.errors import UserError
from codegraph.memory import entries
from codegraph.workspace.given import require_depth
from codegraph.workspace.place import Place
from codegraph.workspace.readings import TreeReading

if TYPE_CHECKING:
    from codegraph.model.knowledge import Answer, IngestReport
    from codegraph.sources.documents.batches import Batches


class KnowledgeMethods:
    _place: Place

    def ingest(self, paths: Sequence[str | os.PathLike[str]]) -> "IngestReport":
        """Read Markdown, reStructuredText and plain text, all or none. A folder is walked.

        A changed document replaces what it said, and one that left a folder is taken out.
        """
        from codegraph.sources.documents.batches import EMPTY, as_gone

        given = [paths] if isinstance(paths, str | os.PathLike) else paths

        def work(reading: TreeReading) -> "IngestReport":
            reading.memory.require_writer()
            batches = _batches(reading)
            held = {s: e.payload for s, e in batches.own.items() if "gone" not in e.payload}
            texts, gone = _texts(reading, given, [s for s in held if "origin" not in held[s]])
            read = list(_changed(reading, texts, held))
            dates = _credit(reading, [said for said in read if "decision" in said])
            changes = [*read, *(as_gone(held[source]) for source in gone)]
            batch = entries.new_id("b") if changes else EMPTY
            if changes:
                reading.memory.write("ingest", batch, *batches.adding(batch, changes, dates))
            return _report(batch, read, len(texts) - len(read), len(gone))

        return self._place.on_tree(work)

    def undo_ingest(self, batch: str) -> int:
        """Restore what was there before one of the reader's batches.

        Returns how many documents that changed. Those that a later batch read again stay.
        """
        from codegraph.sources.documents.batches import EMPTY
        from codegraph.workspace.forgetting import erase_vectors

        def work(reading: TreeReading) -> int:
            reading.memory.require_writer()
            batches = _batches(reading)
            if not (written := batches.undoing(batch)):
                raise UserError(
                    f"{reading.memory.reader} has no batch with the id {batch!r}.",
                    hint="`codegraph log` shows the batches. Only its owner takes one back.",
                )
            reading.memory.write("undo", batch, *written)
            erase_vectors(self._place, [entry.id for entry in written])
            return len({e.id for e in written} & {e.id for e in batches.own.values()})

        return 0 if batch == EMPTY else self._place.on_tree(work)

    def ask(
        self, question: str, *, depth: int = 2, limit: int = 10, semantic: bool | None = None
    ) -> "Answer":
        """The paths through documents, traces, people and code, with at most `limit` sources.

        It also goes by meaning if `semantic`, or by default where that model is on this machine.
        """
        from codegraph.workspace.search import answers_of

        require_depth(depth)
        if limit < 1:
            raise UserError(f"The limit is {limit}, but must be 1 or more.")
        if not question.strip():
            raise UserError("The question is empty.")
        found = self._place.on_tree(lambda r: answers_of(r, semantic).to(question, depth, limit))
        observer = self._place.observer() if found.paths else None
        if observer and (prose := observer.answer(question, found.paths)):
            return found._replace(answer=prose, observer=observer.name)
        return found


def _batches(reading: TreeReading) -> "Batches":
    from codegraph.sources.documents.batches import Batches

    return Batches(reading.memory, reading.library, lambda: reading.traces.locator)


def _texts(
    reading: TreeReading, given: Sequence[str | os.PathLike[str]], known: Sequence[str]
) -> tuple[dict[str, str], list[str]]:
    """The texts by source, and those of the `known` sources whose files are gone."""
    from codegraph.sources.documents import files

    place, root = reading.place, reading.place.repository.root
    found: list[Path] = []
    gone: list[str] = []
    if not given or not all(map(os.fspath, given)):
        raise UserError("No document is named.", hint="Give files or folders, such as docs.")
    for written in given:
        path = place.file_named(written)
        source, prefix = files.source_of(path, root), files.prefix_of(path, root)
        lost = [
            s for s in known if (s == source or s.startswith(prefix)) and not (root / s).exists()
        ]
        if os.path.isdir(path):
            inside = files.documents_in(path, root, reading.graph.files.paths)
            if not inside and not lost:
                raise UserError(f"{os.fspath(written)} holds no .md, .rst or .txt file.")
            found += inside
        elif os.path.exists(path) or not lost:
            found.append(path)
        gone += lost
    return files.texts_of({files.source_of(file, root): file for file in found}), sorted({*gone})


def _changed(
    reading: TreeReading, texts: dict[str, str], held: dict[str, dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    """A document that no model has read counts as changed once there is one."""
    from codegraph.sources.documents.reading import digest_of, read_document

    observer = reading.place.observer()
    for done, (source, text) in enumerate(texts.items(), 1):
        before = held.get(source, {})
        is_same = before.get("digest") == digest_of(text)
        if not is_same or (observer and "observer" not in before):
            said = read_document(text, source)
            said = observer.read(said) if observer else said
            if not is_same or "observer" in said:
                yield said
        reading.indexer.progress("Reading", done, len(texts))


def _credit(reading: TreeReading, records: Sequence[dict[str, Any]]) -> dict[str, str]:
    """Gives each record the commit that added it, and returns when that was."""
    from codegraph.sources.documents.authors import first_commits

    added = first_commits(reading.place.repository, (said["source"] for said in records))
    for said in records:
        if commit := added.get(said["source"]):
            said["commit"] = commit.hash
    now = entries.now()
    return {source: min(entries.timestamp(commit.time), now) for source, commit in added.items()}


def _report(
    batch: str, read: Sequence[dict[str, Any]], unchanged: int, removed: int
) -> "IngestReport":
    from codegraph.memory.names import name_key
    from codegraph.model.knowledge import IngestReport

    stated = {
        (name_key(each["subject"]), each["type"], name_key(each["object"]))
        for said in read
        for each in said["statements"]
    }
    return IngestReport(
        batch=batch,
        documents=len(read),
        entities=len({end for one, _, other in stated for end in (one, other)}),
        relationships=len(stated),
        decisions=sum("decision" in said for said in read),
        unchanged=unchanged,
        removed=removed,
    )
