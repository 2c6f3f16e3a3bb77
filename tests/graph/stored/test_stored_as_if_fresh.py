"""After any edits, commits and checkouts, the stored graph gives what a fresh link gives."""

import os
import random
import re

import pytest

from codegraph.graph.stored import overlay
from support.linked_projects import PROJECTS
from support.repo import Repo, files_in
from support.stored_graph import assert_as_if_fresh

ROUNDS = int(os.environ.get("STORED_GRAPH_ROUNDS", "1"))


def edited(text, words, chance):
    """Return a text with a word replaced, or with a line deleted, added, repeated or moved."""
    lines = text.splitlines(keepends=True) or ["\n"]
    at, other = chance.randrange(len(lines)), chance.randrange(len(lines))
    own = re.findall(r"\w+", lines[at])
    match chance.randrange(7):
        case 0:
            del lines[at]
        case 1:
            lines.insert(at, "\n\n")
        case 2:
            lines.insert(at, lines[other])
        case 3:
            lines.insert(other, lines.pop(at))
        case _ if own:
            lines[at] = lines[at].replace(chance.choice(own), chance.choice(words))
    return "".join(lines)


def change(repo, originals, chance):
    """Change one file at random."""
    path = chance.choice(sorted(originals))
    file, move = repo.root / path, chance.randrange(13)
    if not file.exists() or move < 3:
        repo.write({path: originals[path]})
    elif move == 3:
        file.unlink()
    elif move == 4:  # A namesake in another folder may hide a module, or define a name twice.
        copy = os.path.join(os.path.dirname(chance.choice(sorted(originals))), file.name)
        repo.write({copy: originals.setdefault(copy, originals[path])})
    elif move == 5:
        renamed = os.path.join(os.path.dirname(path), f"new{file.name}")
        originals.setdefault(renamed, originals[path])
        file.replace(repo.root / renamed)
    elif move == 6:
        repo.write({"codegraph.toml": f'exclude = ["/{path}"]'})
    else:
        alike = "".join(text for each, text in originals.items() if each[-3:] == path[-3:])
        repo.write({path: edited(repo.read(path), re.findall(r"\w+", alike) or ["a"], chance)})


@pytest.mark.parametrize("seed", range(ROUNDS))
@pytest.mark.parametrize("project", PROJECTS)
def test_any_sequence_of_changes_gives_what_a_fresh_link_gives(make, monkeypatch, project, seed):
    monkeypatch.setattr(overlay, "MIN_FILES", 0)
    monkeypatch.setattr(overlay, "_MAX_SHARE_CHANGED", 1)
    monkeypatch.setattr(overlay, "_MAX_GROWTH", 100)
    chance, originals = random.Random(f"{project} {seed}"), files_in(PROJECTS[project])
    worktrees = [make(originals)]
    other = worktrees[0].root.parent / "other"
    worktrees[0].git("worktree", "add", "-q", "--detach", other)
    worktrees.append(Repo(other))
    commits = ["main"]
    assert_as_if_fresh(worktrees[0].workspace, chance)
    moves = ["commit", "checkout", "other worktree"] * 2 + ["edit"] * 5
    for move in chance.sample(moves, len(moves)):
        repo = worktrees[move == "other worktree" or chance.random() < 0.1]
        for _ in range(chance.randint(1, 3)):
            change(repo, originals, chance)
        if move == "commit":
            commits.append(repo.commit("Go on", None, "--allow-empty"))
        elif move == "checkout":
            repo.git("checkout", "-q", "--force", "--detach", chance.choice(commits))
        # Some overlays become bases, and each question brings only its own tables up to date.
        monkeypatch.setattr(overlay, "_SECONDS_WORTH_SAVING", chance.choice((-1, 1e9)))
        questions = chance.sample(("walks", "links", "tests"), chance.randint(2, 3))
        assert_as_if_fresh(repo.workspace, chance, questions)
