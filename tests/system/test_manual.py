"""What the README and the manual show is run, and what they name exists."""

import os
import re
import shlex
import shutil
import sys
from pathlib import Path

import pytest

from codegraph.cli.main import _COMMANDS, main
from codegraph.settings import parse_settings
from support.desktop import use_home
from support.forge_server import ForgeServer, review_comment
from support.manual import PAGES, blocks, mentioned_commands, read
from support.repo import PROJECT
from support.shop import RATE

COMMANDS = {entry[0] for group in _COMMANDS.values() for entry in group}
# They install or measure, or belong to another program. `serve` would listen beyond loopback.
NOT_RUN = (
    *("pip", "python", ".venv/", "scripts/", "micromamba", "cd lsp/", "export PATH"),
    *("cypher-shell", "neo4j-admin", "codegraph serve"),
)
NAMED_IN_THE_MANUAL = """
    #- README.md
    Billing uses the queue.
    #- docs/tax.md
    `rate` depends on the law.
    #- codegraph.toml
    [agents.qa]
    sharing = "shared"
    #- app/models.py
    class User:
        def save(self): ...
    #- app/api.py
    from flask import Flask
    app = Flask(__name__)
    @app.get("/api/users/<id>")
    def user(id): ...
    #- src/auth/report.py
    def monthly_report(): ...
"""


def shown_commands(page):
    lines = "".join(blocks(page, "sh")).replace("\\\n", "").splitlines()
    return [line for line in lines if line and not line.startswith(NOT_RUN)]


@pytest.fixture
def sample(make):
    """The demo's shop, with all else that an example takes for granted."""
    repo = make(NAMED_IN_THE_MANUAL)
    shutil.copytree(PROJECT / "fixtures/shop", repo.root, dirs_exist_ok=True)
    dates = "LEAP = 4\n" * 40
    repo.commit(
        "Add dates", {"app/dates.py": dates, "dates.py": dates}, "--author=A <ada@example.com>"
    )
    repo.commit("Tidy up", None, "--author=B <1+countess@users.noreply.github.com>")
    for remote in ("origin", "upstream"):
        repo.git("init", "-q", "--bare", f"../{remote}")
        repo.git("remote", "add", remote, f"../{remote}")
        repo.git("push", "-q", remote, "main")
    for banned in ("eval", "exec"):
        trace = repo.record(f"Never use {banned}", RATE, concepts=["tax"])
        for run in ("one", "two"):
            repo.workspace.validate(trace.id, success=True, evidence=run)
    repo.workspace.evolve()
    repo.edit("shop/tax.py", "0.0)", "0)")
    return repo


def blanks_of_the_server(request, sample):
    _, database, url = request.getfixturevalue("served")
    who = ("--tenant=acme", "--project=shop", "--agent=team")
    token = sample.json("token", "create", f"--database={database}", *who)["token"]
    return {r"postgresql://\S+": database, r"https://\S+\.example\.com": url, r"cgt_\.+": token}


@pytest.mark.slow
@pytest.mark.parametrize("page", [page for page in PAGES if shown_commands(page)])
def test_the_commands_run(page, sample, request, monkeypatch, tmp_path):
    script = "\n".join(shown_commands(page))
    blanks = blanks_of_the_server(request, sample) if "cgt_" in script else {}
    if " ID" in script:
        one, other = (sample.as_agent("qa").correct(f"Never use {x}.") for x in ("axios", "lodash"))
        blanks["(?<=validate )ID"], blanks["(?<=confirm )ID"] = one.trace.id, one.rule.id
        blanks[r"\bID\b"] = other.rule.id
    if "--browser" in script:
        use_home(monkeypatch, tmp_path / "home")
        sample.git("remote", "set-url", "upstream", "https://github.com/acme/shop.git")
    for blank, value in blanks.items():
        script = re.sub(blank, shlex.quote(value), script)
    monkeypatch.setenv("PATH", str(Path(sys.executable).parent), prepend=os.pathsep)
    monkeypatch.setenv("PYTHONPATH", str(sample.root), prepend=os.pathsep)
    with ForgeServer() as forge:
        forge.review_comments.append(review_comment(1))
        monkeypatch.setenv("CODEGRAPH_GITHUB_URL", forge.github_url)
        done = sample.call("bash", "-exo", "pipefail", "-c", script)
    assert done.returncode == 0, done.stderr


def test_the_python_example_runs(sample, monkeypatch, capsys):
    monkeypatch.chdir(sample.root)
    sample.break_rate()
    sample.git("add", "-A")
    exec(blocks("docs/commands.md", "python")[0], {})
    assert "shop/cart.py 9 the call to `rate`" in capsys.readouterr().out


@pytest.mark.parametrize("page", PAGES)
def test_the_commands_and_options_that_it_names_exist(page, capsys):
    for command, options in mentioned_commands(page, COMMANDS):
        assert main([command, "--help"]) == 0, command
        assert options <= set(re.findall(r"--[\w-]+", capsys.readouterr().out)), command


def test_each_command_and_page_is_listed():
    listed = re.findall(r"`([a-z]+)", read("docs/commands.md"))
    assert COMMANDS - {*listed} == set()
    assert [page for page in PAGES[1:] if f"({page})" not in read("README.md")] == []


@pytest.mark.parametrize("page", PAGES)
def test_its_links_lead_somewhere_and_its_settings_are_known(page):
    for file, anchor in re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", read(page)):
        target = (PROJECT / page).parent / file if file else PROJECT / page
        assert target.exists(), file
        headings = re.findall(r"^#+ (.+)", read(target), re.MULTILINE) if anchor else []
        slugs = [re.sub(r"[^\w -]", "", each).replace(" ", "-").lower() for each in headings]
        assert anchor in ("", *slugs), f"{file}#{anchor}"
    for settings in blocks(page, "toml"):
        if "entry-points" not in settings:
            assert parse_settings(settings.encode()).warnings == ()
