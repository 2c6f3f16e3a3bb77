"""Real git repositories, written out from one string."""

import json
import re
import subprocess
import sys
import textwrap
from pathlib import Path

from codegraph import Workspace
from support.shop import GUARD, MONACO

PROJECT = Path(__file__).resolve().parents[2]


def files_in(listing):
    """Each `#- path` line starts a file."""
    _, *pieces = re.split(r"^#- (.+)\n", textwrap.dedent(listing).rstrip(" "), flags=re.MULTILINE)
    return dict(zip(pieces[0::2], pieces[1::2], strict=True))


class Repo:
    def __init__(self, root):
        self.root = Path(root)

    @classmethod
    def create(cls, root, listing=None, *init_options):
        repo = cls(root)
        repo.root.mkdir(parents=True)
        repo.git("init", "-q", "-b", "main", *init_options)
        if listing:
            repo.commit("Start", listing)
        return repo

    def write(self, files):
        for name, content in (files_in(files) if isinstance(files, str) else files).items():
            path = self.root / name
            path.parent.mkdir(parents=True, exist_ok=True)
            path.write_bytes(content if isinstance(content, bytes) else content.encode())

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def edit(self, name, old, new):
        text = self.read(name)
        assert old in text, f"{old!r} is not in {name}"
        self.write({name: text.replace(old, new)})

    def break_rate(self):
        self.edit("shop/tax.py", "def rate(country):", "def rate(country, year):")

    def call(self, *command, cwd=".", **options):
        return subprocess.run(
            [str(word) for word in command],
            cwd=self.root / cwd,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            encoding="utf-8",
            timeout=600,
            **options,
        )

    def git(self, *args):
        done = self.call("git", *args)
        assert done.returncode == 0, done.stdout + done.stderr
        return done.stdout.strip()

    def commit(self, message, files=None, *options):
        self.write(files or {})
        self.git("add", "-A")
        self.git("commit", "-q", "--allow-empty", "-m", textwrap.dedent(message).strip(), *options)
        return self.git("rev-parse", "HEAD")

    def add_fixes(self, count):
        """Commit many small fixes at once, each to a file of its own."""
        script = "".join(
            f"commit refs/heads/main\ncommitter M <m@example.com> {1_700_000_000 + n} +0000\n"
            f"data <<.\nFix part number {n}\n.\n{'from main^0' * (n == 0)}\n".rstrip("\n")
            + f"\nM 644 inline shop/part{n}.py\n"
            f"data <<.\ndef part{n}(x): return x + {n} * y{n}\n.\n"
            for n in range(count)
        )
        command = ["git", "fast-import", "--quiet"]
        subprocess.run(command, cwd=self.root, input=script.encode(), check=True)
        self.git("reset", "-q", "--hard")

    def run(self, *args, **options):
        return self.call(sys.executable, "-m", "codegraph", *args, **options)

    def text(self, *args, **options):
        done = self.run(*args, **options)
        assert done.returncode == 0, done.stderr
        return done.stdout

    def json(self, *args):
        return json.loads(self.text(*args, "--format", "json"))

    def refusal(self, *args):
        done = self.run(*args)
        assert (done.returncode, done.stdout) == (2, ""), done.stderr
        assert "Traceback" not in done.stderr
        return done.stderr

    @property
    def workspace(self):
        return Workspace.open(self.root)

    def findings(self, change=None):
        found = self.workspace.check(change).findings
        return {f"{each.level} {each.kind} {each.path}:{each.line}" for each in found}

    def changes(self):
        return {entry.id: entry.change for entry in self.workspace.impact().changed}

    def impacted(self, *targets, **options):
        return {
            node.id: node for node in self.workspace.impact(targets, limit=0, **options).impacted
        }

    def tests(self, *targets):
        return [test.path for test in self.workspace.tests(targets).tests]

    def imports(self):
        edges = self.workspace.export().edges
        return {
            f"{e.source} -> {e.target}"
            for e in edges
            if (e.type, e.kind) == ("DEPENDS_ON", "import")
        }

    def users(self, symbol):
        """Who names the symbol, other than by importing it, and how certainly.

        The whole graph and the search from the symbol must agree.
        """
        edges = self.workspace.export("symbol").edges
        named = [e for e in edges if (e.type, e.target) == ("DEPENDS_ON", symbol)]
        searched = self.workspace.impact([symbol], depth=1, limit=0).impacted
        held = {e.source for e in named if e.source.startswith(f"{symbol}.")}
        assert {edge.source for edge in named} - held <= {node.id for node in searched}
        return {edge.source: edge.certainty for edge in named if edge.kind != "import"}

    def as_agent(self, name):
        return Workspace.open(self.root, name)

    def traces(self, target, agent=None):
        return self.as_agent(agent).why(target).traces

    def commits_on(self, target, agent=None):
        return [t.source.ref for t in self.traces(target, agent) if t.source.kind == "commit"]

    def record(self, why, *targets, agent=None, **more):
        said = {"intent": "Keep totals right", "action": "Changed it", "justification": why}
        return self.as_agent(agent).record(**said, targets=targets, **more)

    def undone(self, agent=None):
        return [(each.kind, each.commit) for each in self.as_agent(agent).check().findings]

    def fix_monaco(self, *options, message=MONACO):
        self.edit("shop/tax.py", "    return 0.2", f"{GUARD}    return 0.2")
        return self.commit(message, None, *options)

    def undo_monaco(self, path="shop/tax.py"):
        self.edit(path, GUARD, "")
