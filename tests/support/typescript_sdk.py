"""The TypeScript SDK as a user has it: packed, and installed in a folder outside the checkout."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

SOURCES = Path(__file__).resolve().parents[2] / "sdk/typescript"
KNOWN_TOOLS = SOURCES / "src/known-tools.ts"
CODEGRAPH = [sys.executable, "-m", "codegraph"]
QUIET = ("--ignore-scripts", "--no-audit", "--no-fund", "--prefer-offline")


def npm(*words, cwd):
    command = [shutil.which("npm"), *map(str, words)]
    done = subprocess.run(command, cwd=cwd, capture_output=True, text=True)
    assert done.returncode == 0, done.stdout + done.stderr


def has_build_tools():
    return bool(shutil.which("npm")) and (SOURCES / "node_modules").is_dir()


def install_build_tools():
    """Install what the lock file lists, unless that was done. It also fills npm's cache."""
    installed, lock = SOURCES / "node_modules/.package-lock.json", SOURCES / "package-lock.json"
    is_current = installed.exists() and installed.stat().st_mtime >= lock.stat().st_mtime
    if shutil.which("npm") and not is_current:
        npm("ci", *QUIET, cwd=SOURCES)


def install_in(app):
    """Build and pack the SDK, and install it in a new application."""
    app.mkdir(exist_ok=True)
    npm("pack", "--pack-destination", app, cwd=SOURCES)
    (app / "package.json").write_text('{"private": true}')
    # It only holds the peers to the versions that npm has cached. npm drops what is not needed.
    shutil.copy(SOURCES / "package-lock.json", app)
    npm("install", *QUIET, *app.glob("*.tgz"), cwd=app)
    shutil.copy(Path(__file__).with_name("typescript_agent.mjs"), app / "agent.mjs")


class Node:
    """A Node process that runs one script after another, so LangChain is loaded only once."""

    def __init__(self, app):
        self.process = subprocess.Popen(
            ["node", "--input-type=module", "-e", "(await import('./agent.mjs')).serve()"],
            cwd=app,
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            encoding="utf-8",
        )

    def __call__(self, script, **values):
        """Run an async function's body, which sees `values` and what agent.mjs exports."""
        values["CODEGRAPH"] = CODEGRAPH
        request = {"script": script, "values": values, "env": dict(os.environ)}
        print(json.dumps(request), file=self.process.stdin, flush=True)
        reply = json.loads(self.process.stdout.readline())
        assert "error" not in reply, reply["error"]
        return reply.get("result")

    def __enter__(self):
        return self

    def __exit__(self, *_):
        with self.process:
            self.process.kill()


def known_tools():
    """Return what known-tools.ts must hold."""
    from codegraph.agents.middleware.requests import describe_tools
    from codegraph.agents.tools.catalogue import TOOLS
    from codegraph.server.tools import TOOLS as SERVER_TOOLS

    text = (
        "// The tools to offer if codegraph cannot be asked for them. This file is written by:\n"
        "// python tests/support/typescript_sdk.py --tools\n\n"
        'import type { ToolDescription } from "./protocol.js";\n'
    )
    for name, tools in (("LOCAL_TOOLS", TOOLS), ("SERVER_TOOLS", SERVER_TOOLS.values())):
        lines = "".join(f"  {json.dumps(tool)},\n" for tool in describe_tools(tools))
        text += f"\nexport const {name}: ToolDescription[] = [\n{lines}];\n"
    return text


if __name__ == "__main__":
    if "--tools" in sys.argv:
        KNOWN_TOOLS.write_text(known_tools(), newline="\n")
    else:
        install_build_tools()
