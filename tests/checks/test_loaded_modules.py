"""What an ordinary check loads. Most of its time goes into imports."""

import sys

PROGRAM = """
import gc, sys
from codegraph.cli.main import main
main(["check", "--staged"])
print("\\0", sum(type(each).__name__ == "ForwardRef" for each in gc.get_objects()), *sys.modules)
"""
MAX_MODULES = 175
# Modules, and packages with all that they hold, for which an edit to a body gives no work.
NOT_NEEDED = (
    *("checks.absence", "checks.breaks_rule", "checks.collides", "checks.undone_commits"),
    *("git.history", "git.worktrees", "graph.endpoints", "graph.fields", "graph.templates"),
    *("knowledge", "languages.core.routes", "languages.typescript", "rules", "search"),
    *("base.words", "index.pruning", "index.workers", "memory.secrets", "traces.dismissals"),
    *("selection.ways", "teamwork", "traces.anchors", "traces.lookup", "traces.pieces"),
)


def check_and_list(repo):
    repo.git("add", "-A")
    output, listed = repo.call(sys.executable, "-P", "-c", PROGRAM).stdout.split("\0")
    forward_references, *modules = listed.split()
    own = [each.removeprefix("codegraph.") for each in modules if each.startswith("codegraph.")]
    return output, int(forward_references), own


def test_an_edit_to_a_body_loads_only_what_it_needs(make):
    repo = make(
        {
            "tax.py": "def rate(country):\n    return 1\n",
            "cart.py": "from tax import rate\n\ndef total():\n    return rate('de')\n",
        }
    )
    repo.workspace.index()
    repo.edit("tax.py", "return 1", "return 2")
    output, forward_references, own = check_and_list(repo)
    assert "cart.py" in output
    assert [each for each in own if f"{each}.".startswith(tuple(f"{p}." for p in NOT_NEEDED))] == []
    assert len(own) <= MAX_MODULES
    if sys.version_info < (3, 12):
        # One quoted type in a NamedTuple sets up the compiler, which costs as much as ten modules.
        assert forward_references == 0
