"""Tab completion, set up as the manual says, in real shells on a terminal."""

import os
import select
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from support.manual import blocks

pty = pytest.importorskip("pty")

WITHOUT_SETTINGS = {"bash": ["--norc"], "zsh": ["-f"], "fish": ["--no-config"]}
# In zsh, `-u` accepts folders that other users own, and `-D` writes no cache.
BEFORE = {"zsh": "autoload -U compinit; compinit -u -D\n"}


def set_up_line(shell):
    lines = "".join(blocks("docs/setup.md", "text")).splitlines()
    return next(line for line in lines if f"--completion {shell}" in line).partition("#")[0]


def type_into(command, keys, folder):
    """Start the shell on a terminal, type the keys, and return what it shows until it exits."""
    ours, theirs = pty.openpty()
    # As after `pipx install`, none of argcomplete's own scripts is on the PATH.
    (folder / "bin").mkdir()
    (folder / "bin/codegraph").symlink_to(Path(sys.executable).with_name("codegraph"))
    path = f"{folder / 'bin'}{os.pathsep}{os.defpath}"
    shell = subprocess.Popen(
        command,
        stdin=theirs,
        stdout=theirs,
        stderr=theirs,
        cwd=folder,
        env={"HOME": str(folder), "PATH": path, "TERM": "dumb", "LANG": "C.UTF-8"},
        start_new_session=True,
        preexec_fn=lambda: os.close(os.open(os.ttyname(0), os.O_RDWR)),  # Makes it the terminal.
    )
    os.close(theirs)
    shown = b""
    try:
        os.write(ours, keys.encode())
        while select.select([ours], [], [], 120)[0] and (chunk := os.read(ours, 4096)):
            shown += chunk
    except OSError:
        pass  # Linux reports a closed terminal as an error.
    finally:
        shell.kill()
        shell.wait()
        os.close(ours)
    return shown.decode(errors="replace")


@pytest.mark.parametrize("shell", WITHOUT_SETTINGS)
def test_tab_completes_a_command_an_option_its_value_and_a_path(shell, tmp_path):
    program = shutil.which(shell)
    if not program:
        (pytest.fail if os.environ.get("CI") else pytest.skip)(f"{shell} is not installed")
    (tmp_path / "invoice.py").touch()
    # The function is defined only once the line is entered, and records what was completed.
    record = "function codegraph; echo $argv > line; end"
    if shell != "fish":
        record = 'codegraph() { echo "$@" > line; }'
    keys = (
        f"{BEFORE.get(shell, '')}{set_up_line(shell)}\n"
        f"{record}; codegraph -C . tes\t--form\tjs\tinv\t\nexit\n"
    )

    shown = type_into([program, *WITHOUT_SETTINGS[shell]], keys, tmp_path)

    assert (tmp_path / "line").read_text() == "-C . tests --format json invoice.py\n", shown
