"""Measures how often `ask` finds the source of an answer, against keyword search.

python benchmarks/ask.py ~/src/flask

`questions.jsonl` has model-labelled questions over Flask's `docs/` at one commit, each with the
lines where the paragraphs that answer it begin. A two-hop question describes a thing by what the
paragraph `via` says of it, and asks what another paragraph says. Tune only on the `tuning` half.
"""

import argparse
import json
import sqlite3
import tempfile
from collections import Counter
from collections.abc import Callable
from pathlib import Path

from codegraph import Workspace
from codegraph.base import words
from codegraph.knowledge.documents.reading import read_document
from speed import CODEGRAPH, run

COMMIT = "2ac89889f4cc330eabd50f295dcef02828522c69"
QUESTIONS = Path(__file__).with_name("questions.jsonl")
SIZES = (5, 10)

Finder = Callable[[str, int], list[str]]


class KeywordSearch:
    """The baseline: SQLite's BM25 over each paragraph, its heading and its document's title."""

    def __init__(self, root: Path) -> None:
        self.start_of: dict[str, str] = {}
        self._db = sqlite3.connect(":memory:")
        columns = f"location UNINDEXED, title, heading, text, tokenize='{words.TOKENIZER}'"
        self._db.execute(f"CREATE VIRTUAL TABLE passages USING fts5 ({columns})")
        for file in sorted((root / "docs").rglob("*.rst")):
            source = file.relative_to(root).as_posix()
            document = read_document(file.read_text(encoding="utf-8"), source)
            for section in document["sections"]:
                for passage in section["passages"]:
                    first, text = passage["line"], passage["text"]
                    row = (f"{source}:{first}", document["title"], section["heading"], text)
                    self._db.execute("INSERT INTO passages VALUES (?, ?, ?, ?)", row)
                    lines = range(first, first + text.count("\n") + 1)
                    self.start_of |= {f"{source}:{line}": row[0] for line in lines}

    def find(self, question: str, limit: int) -> list[str]:
        wanted = " OR ".join(f'"{word}"' for word in words.content_words(question))
        query = "SELECT location FROM passages WHERE passages MATCH ? ORDER BY rank LIMIT ?"
        return [location for (location,) in self._db.execute(query, (wanted, limit))]


def ask_finder(workspace: Workspace, depth: int, semantic: bool) -> Finder:
    """Return a function that gives the sources that `ask` finds for a question."""

    def find(question: str, limit: int) -> list[str]:
        paths = workspace.ask(question, depth=depth, limit=limit, semantic=semantic).paths
        return list(dict.fromkeys(hop.source for path in paths for hop in path))[:limit]

    return find


def measure(root: Path, halves: list[str], semantic: bool) -> None:
    workspace, keywords = Workspace.open(root), KeywordSearch(root)
    workspace.ingest(["docs"])
    finders = {
        "keywords": keywords.find,
        "ask --depth 1": ask_finder(workspace, 1, False),
        "ask": ask_finder(workspace, 2, False),
    }
    if semantic:
        run([*CODEGRAPH, "index", "--semantic"], root)
        finders["ask --semantic"] = ask_finder(workspace, 2, True)
    all_questions = [
        json.loads(line) for line in QUESTIONS.read_text(encoding="utf-8").splitlines()
    ]
    assert all(
        keywords.start_of[each] == each
        for question in all_questions
        for each in question["answers"]
    )
    for half in halves:
        questions = [each for each in all_questions if each["half"] == half]
        total = Counter(each["hops"] for each in questions)
        print(f"{half}: found of {total[1]} with one hop + of {total[2]} with two")
        for name, find in finders.items():
            cells = []
            for limit in SIZES:
                hits: Counter[int] = Counter()
                for question in questions:
                    found = map(keywords.start_of.get, find(question["question"], limit))
                    hits[question["hops"]] += not set(question["answers"]).isdisjoint(found)
                cells.append(f"in {limit:2} sources {hits[1]:2} + {hits[2]:2} = {hits.total():2}")
            print(f"  {name:16}{'    '.join(cells)}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("flask", type=Path)
    parser.add_argument("--tuning", action="store_true", help="leave the other half unseen")
    parser.add_argument("--semantic", action="store_true", help="also with the embedding model")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        clone = Path(scratch, "flask")
        run(["git", "clone", "-q", str(options.flask.resolve()), str(clone)], Path(scratch))
        run(["git", "checkout", "-q", COMMIT], clone)
        halves = ["tuning"] if options.tuning else ["tuning", "held out"]
        measure(clone, halves, options.semantic)
