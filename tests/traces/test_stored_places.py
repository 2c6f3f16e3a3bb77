"""The stored places of commits are those that a fresh search finds."""

import os
import random
import zlib

import pytest

from codegraph.api import context_of
from codegraph.session import retry
from codegraph.traces import stored_places
from codegraph.traces.commit_places import CommitPlaces

PATHS = ("one.py", "two.py", "three.py")


def function(n):
    body = "".join(f"    total{n} += price{n}_{at} * rate{n}_{at}\n" for at in range(4))
    return f"def step{n}(total{n}):\n{body}    return total{n}\n\n"


@pytest.fixture
def steps(make):
    repo = make(dict.fromkeys((*PATHS, "test_steps.py"), "LIMIT = 1\n\n"))
    for n in range(6):
        path, test = PATHS[n % 3], f"def test_step{n}():\n    assert step{n}(0) == {n} + offset\n\n"
        files = {path: function(n), "test_steps.py": test}
        repo.commit(
            f"Fix step {n} for an empty list\n\nThe vendor sends none on holidays.",
            {name: repo.read(name) + text for name, text in files.items()},
        )
    return repo


@retry.on_tree
def stored_and_fresh(session):
    traces = session.traces
    stored = traces.all_traces()
    return stored, [each for each in map(traces.from_commit, traces.mined_rows()) if each.anchors]


@retry.on_tree
def all_traces(session, progress=None):
    return session.traces.all_traces(progress)


def change(repo, chance):
    paths = sorted(file.name for file in repo.root.glob("*.py"))
    source, target = chance.sample(paths, 2)
    blocks = repo.read(source).split("\n\n")[:-1]
    at = chance.randrange(len(blocks)) if blocks else None
    match chance.randrange(7):
        case 0:
            (repo.root / source).rename(repo.root / f"{source[:-3]}_{chance.randrange(99)}.py")
            return
        case 1 | 2 | 3 if blocks:
            repo.write({target: f"{blocks.pop(at)}\n\n{repo.read(target)}"})
        case 4 if blocks:
            blocks[at] = blocks[at].replace("def ", "def new_")
        case 5 if blocks:
            blocks[at] = blocks[at].replace("price", "cost")
        case _:
            blocks.insert(0, f"OTHER = {chance.random()}")
    repo.write({source: "".join(f"{block}\n\n" for block in blocks)})


@pytest.mark.parametrize("seed", range(2 * int(os.environ.get("ROUNDS", "1"))))
def test_after_any_edits_and_commits_they_are_as_if_fresh(steps, seed):
    chance, commits = random.Random(seed), [steps.git("rev-parse", "HEAD").strip()]
    for _ in range(14):
        stored, fresh = stored_and_fresh(context_of(steps.workspace))
        assert stored == fresh != []
        move = chance.randrange(10)
        if move < 3:
            commits.append(steps.commit("Tidy up", None, "--allow-empty"))
        elif move == 3:
            steps.git("checkout", "-q", "--force", "--detach", chance.choice(commits))
        elif move == 4:
            steps.write({".git-blame-ignore-revs": f"{chance.choice(commits)}\n"})
        else:
            change(steps, chance)


def test_only_the_commits_of_an_edited_file_are_looked_for_again(steps, monkeypatch):
    monkeypatch.setattr(stored_places, "_MIN_COMMITS_FOR_PROGRESS", 5)
    context, shown, searched, find = context_of(steps.workspace), [], set(), CommitPlaces.find
    first = all_traces(context, lambda *progress: shown.append(progress))
    assert (len(first), shown[-1]) == (6, ("Placing traces", 6, 6))
    monkeypatch.setattr(CommitPlaces, "find", lambda *args: searched.add(args[2]) or find(*args))
    assert (all_traces(context), searched) == (first, set())
    steps.write({"two.py": "\n" + steps.read("two.py")})
    assert (all_traces(context) != first, searched) == (True, {"two.py"})


@pytest.mark.parametrize("kept", [0, 40, -1])
def test_a_damaged_file_is_replaced(steps, kept):
    context = context_of(steps.workspace)
    first = all_traces(context)
    (file,) = (steps.root / ".git/codegraph/index").glob("*.places")
    assert b"vendor" not in zlib.decompress(file.read_bytes())  # It holds places, and no reason.
    file.write_bytes(damaged := file.read_bytes()[:kept])
    assert all_traces(context) == first
    assert file.read_bytes() != damaged
