"""The tutorial's commands are run in one shell, and print what it shows."""

import os
import re
import sys
from pathlib import Path

from support.manual import blocks
from support.repo import Repo

# A command after `$`, its further lines after `>`, and then its output.
STEP = re.compile(r"^\$ (.*\n(?:> .*\n)*)((?:(?!\$ ).*\n)*)", re.MULTILINE)
END_OF_STEP = "--- end of step ---"


def without_ids_and_dates(text):
    return re.sub(r"\b[0-9a-f]{7,}\b|\d{4}-\d\d-\d\d", "#", text)


def matches(shown, printed):
    """Return whether the output is as shown, where a line of `...` stands for any lines."""
    parts = without_ids_and_dates(shown).split("...\n")
    return re.fullmatch(r"(?:.*\n)*".join(map(re.escape, parts)), without_ids_and_dates(printed))


def test_the_tutorial_prints_what_it_shows(tmp_path, monkeypatch):
    steps = STEP.findall("".join(blocks("docs/tutorial.md", "console")))
    assert steps
    commands = [command.replace("\n> ", "\n") for command, _ in steps]
    script = "exec 2>&1\n" + "".join(f"{command}echo '{END_OF_STEP}'\n" for command in commands)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)

    done = Repo(tmp_path).call("bash", "-ec", script)

    assert done.returncode == 0, done.stdout
    outputs = done.stdout.split(f"{END_OF_STEP}\n")[:-1]
    for (command, shown), printed in zip(steps, outputs, strict=True):
        assert matches(shown, printed), f"$ {command}{printed}"
