"""Starts child processes and waits for them."""

import os
import subprocess
import sys
from collections.abc import Callable, Mapping, Sequence
from pathlib import Path
from typing import IO, Any, NamedTuple

from codegraph.base import meanwhile

Process = subprocess.Popen[bytes]
PIPE, DEVNULL = subprocess.PIPE, subprocess.DEVNULL
# Ignore PYTHON* variables and the current folder, so that a repository's files are never imported.
SAFE_PYTHON_FLAGS = ("-E", "-P")
_SECONDS_TO_CLEAN_UP = 1
_WINDOWS_DETACH_FLAGS = sum(
    getattr(subprocess, flag, 0)
    for flag in ("CREATE_NEW_PROCESS_GROUP", "CREATE_NO_WINDOW", "BELOW_NORMAL_PRIORITY_CLASS")
)


class Result(NamedTuple):
    """How a process ended, and what it printed. A negative status is the signal that ended it."""

    status: int
    stdout: bytes
    stderr: bytes
    timed_out: bool = False


def python_command(function: Callable[..., object], *args: str) -> list[str]:
    """Return the command that calls a module-level function in a new process of this Python.

    The child gets this process's import path, so it finds the same codegraph however that was
    installed.
    """
    path = [os.path.abspath(folder) for folder in sys.path if folder]
    program = (
        f"import sys; sys.path[:] = {path!a}; "
        f"from {function.__module__} import {function.__name__} as main; main(*sys.argv[1:])"
    )
    return [sys.executable, *SAFE_PYTHON_FLAGS, "-Xutf8", "-c", program, *args]


def start(
    command: Sequence[str],
    *,
    cwd: Path | str | None = None,
    env: Mapping[str, str] | None = None,
    stderr: int | IO[Any] = PIPE,
) -> Process:
    """Start a process with pipes for its input and output."""
    return subprocess.Popen(command, cwd=cwd, env=env, stdin=PIPE, stdout=PIPE, stderr=stderr)


def wait(process: Process, stdin: bytes = b"", timeout: float | None = None) -> Result:
    """Send the input and wait for the end. A timeout or an interrupt stops the process."""
    try:
        meanwhile.do_one()
        stdout, stderr = process.communicate(stdin, timeout)
    except subprocess.TimeoutExpired as expired:
        _terminate(process)
        return Result(process.returncode, expired.stdout or b"", expired.stderr or b"", True)
    except BaseException:
        _terminate(process)
        raise
    return Result(process.returncode, stdout, stderr or b"")


def _terminate(process: Process) -> None:
    """Stop a process without reading its pipes, which its own children may keep open."""
    with process:
        process.terminate()  # Unlike a kill, this lets git remove its lock files.
        try:
            process.wait(_SECONDS_TO_CLEAN_UP)
        except subprocess.TimeoutExpired:
            process.kill()


def run(
    command: Sequence[str],
    *,
    stdin: bytes = b"",
    cwd: Path | None = None,
    env: Mapping[str, str] | None = None,
    timeout: float | None = None,
) -> Result:
    """Run a command to its end, or until the timeout."""
    return wait(start(command, cwd=cwd, env=env), stdin, timeout)


def kill(process: Process) -> None:
    """End a process at once, and close its pipes."""
    process.kill()
    process.communicate()


def may_leave_running() -> bool:
    """Return whether long work may outlive this process. In CI it would race with the clean-up."""
    return os.environ.get("CI", "").lower() in ("", "0", "false")


def start_detached(
    command: Sequence[str], *, stdin: bytes, cwd: Path, env: Mapping[str, str]
) -> None:
    """Start a process that outlives this one, sharing neither its pipes nor its process group."""
    process = subprocess.Popen(
        command,
        cwd=cwd,
        env=env,
        stdin=PIPE,
        stdout=DEVNULL,
        stderr=DEVNULL,
        start_new_session=True,
        creationflags=_WINDOWS_DETACH_FLAGS,
    )
    assert process.stdin
    with process.stdin:
        process.stdin.write(stdin)


def last_line(output: bytes) -> str:
    """Return the last line of a process's output, which is where a traceback names the error."""
    return output.decode(errors="replace").strip().rpartition("\n")[2]
