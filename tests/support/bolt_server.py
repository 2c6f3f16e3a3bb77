"""A real Bolt server for the tests: ArcadeDB on loopback, or the one that the environment names.

To test against Neo4j, set CODEGRAPH_TEST_BOLT_URL, and NEO4J_USERNAME, NEO4J_PASSWORD and
NEO4J_DATABASE as for `export --to`. Run as a program, this only installs ArcadeDB.
"""

import json
import os
import shutil
import signal
import socket
import sqlite3
import subprocess
import sys
import tempfile
import time
from contextlib import ExitStack, closing, suppress
from pathlib import Path

# The wheel has its own Java and is large, so it stays out of the `dev` extra.
PACKAGE = "arcadedb-embedded==26.10.2.post1"
INSTALLED = Path(__file__).resolve().parents[2] / ".venv-arcadedb" / PACKAGE.partition("==")[2]
OTHER_SERVER = os.environ.get("CODEGRAPH_TEST_BOLT_URL")
_FOLDER_VARIABLE = "BOLT_SERVER_FOLDER"


def java():
    return shutil.which("java", path=INSTALLED / "arcadedb_embedded/jre/bin")


def is_available():
    return bool(OTHER_SERVER or java())


def install():
    """Install ArcadeDB. Where it has no wheel this fails, and the tests that need it skip."""
    if not is_available():
        command = [sys.executable, "-m", "uv", "pip", "install", "--quiet", "--no-deps"]
        subprocess.run([*command, "--only-binary=:all:", "--target", INSTALLED, PACKAGE])


def prepare_run():
    """Name the folder through which a run's workers share one server. Return what stops it."""
    folder = Path(tempfile.gettempdir(), f"codegraph-bolt-{os.urandom(8).hex()}")
    os.environ[_FOLDER_VARIABLE] = str(folder)

    def stop():
        with suppress(OSError):
            os.kill(int((folder / "pid").read_text()), getattr(signal, "SIGKILL", signal.SIGTERM))
        shutil.rmtree(folder, ignore_errors=True)

    return stop


def shared_server():
    """Return the URL and the variables to log in with. The first worker to ask starts ArcadeDB."""
    if OTHER_SERVER:
        return OTHER_SERVER, {k: v for k, v in os.environ.items() if k.startswith("NEO4J_")}
    folder = Path(os.environ[_FOLDER_VARIABLE])
    folder.mkdir(mode=0o700, exist_ok=True)
    started = folder / "started.json"
    with closing(sqlite3.connect(folder / "lock", timeout=300)) as lock:
        lock.execute("BEGIN EXCLUSIVE")
        if not (folder / "pid").exists():
            started.write_text(json.dumps(_start(folder)))
    url, password = json.loads(started.read_text())
    database = os.environ.get("PYTEST_XDIST_WORKER", "gw0")
    return url, {"NEO4J_USERNAME": "root", "NEO4J_PASSWORD": password, "NEO4J_DATABASE": database}


def _start(folder):
    with ExitStack() as stack:
        probes = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(2)]
        port, http_port = (probe.getsockname()[1] for probe in probes)
    password = os.urandom(8).hex()
    workers = int(os.environ.get("PYTEST_XDIST_WORKER_COUNT", "1"))
    settings = {
        "server.rootPassword": password,
        "server.saltIterations": 1,
        "server.plugins": "Bolt:com.arcadedb.bolt.BoltProtocolPlugin",
        # ArcadeDB locks whole pages, so workers that shared a database would wait for each other.
        "server.defaultDatabases": ";".join(f"gw{number}[]" for number in range(workers)),
        "server.httpIncomingHost": "127.0.0.1",
        "server.httpIncomingPort": http_port,
        "bolt.host": "127.0.0.1",
        "bolt.port": port,
    }
    command = [
        java(),
        *("-Xmx2g", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"),
        *(f"-Darcadedb.{name}={value}" for name, value in settings.items()),
        *("-cp", INSTALLED / "arcadedb_embedded/jars/*", "com.arcadedb.server.ArcadeDBServer"),
    ]
    log = folder / "output"
    with log.open("w") as output:
        process = subprocess.Popen(
            command, cwd=folder, stdin=subprocess.DEVNULL, stdout=output, stderr=output
        )
    (folder / "pid").write_text(str(process.pid))
    deadline = time.monotonic() + 240
    while "Server started" not in (printed := log.read_text(errors="replace")):
        assert process.poll() is None and time.monotonic() < deadline, printed
        time.sleep(0.2)
    return f"bolt://127.0.0.1:{port}", password


if __name__ == "__main__":
    install()
