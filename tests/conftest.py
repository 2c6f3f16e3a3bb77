import itertools
import os
import ssl

import pytest
from hypothesis import HealthCheck, settings

from codegraph.knowledge.forges import client, github, gitlab
from support import bolt_server
from support.cluster import Cluster, Server, programs
from support.forge_server import PROJECT, TOKEN_VARIABLES, ForgeServer, issue_comment
from support.model_server import model_server
from support.quick_tier import quick_tier
from support.repo import Repo
from support.sample_issue import BODY, TITLE, TOKEN
from support.shop import SHOP
from support.stores import InFile, OnServer
from support.website import DATES, SAFARI

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_addoption(parser):
    parser.addoption("--quick", action="store_true", help="run only the quick tier")


def pytest_configure(config):
    config.addinivalue_line("markers", "slow: takes several seconds, so --quick leaves it out")
    config.addinivalue_line("markers", "both_stores: runs on the memory file and on a server")
    config.addinivalue_line("markers", "on_server: its repositories keep their memory on a server")
    if not hasattr(config, "workerinput"):
        config.add_cleanup(bolt_server.prepare_run())


def pytest_collection_modifyitems(config, items):
    if config.getoption("quick"):
        selected = set(quick_tier(items))
        config.hook.pytest_deselected(items=[item for item in items if item not in selected])
        items[:] = [item for item in items if item in selected]


def pytest_generate_tests(metafunc):
    if metafunc.definition.get_closest_marker("both_stores"):
        metafunc.parametrize("store", ["sqlite", "postgresql"], indirect=True)


@pytest.fixture(scope="session")
def cluster():
    if not programs():
        lacking = "PostgreSQL with pgvector is not installed. scripts/test gets it with micromamba."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lacking)
    with Cluster() as running:
        yield running


@pytest.fixture(scope="session")
def served(cluster):
    database = cluster.new_database()
    with Server(database, "--model=off", "--rate=0") as server:
        yield cluster, database, server.url


@pytest.fixture
def database(monkeypatch):
    """A live graph database. What the test puts there is deleted afterwards."""
    if not bolt_server.is_available():
        lacking = "ArcadeDB is not installed. scripts/test gets it, where it has a wheel."
        (pytest.fail if os.environ.get("CI") else pytest.skip)(lacking)
    from support.live_database import LiveDatabase  # The driver is slow to import.

    url, variables = bolt_server.shared_server()
    for name, value in variables.items():
        monkeypatch.setenv(name, value)
    with LiveDatabase(url) as live:
        yield live


@pytest.fixture
def store(request):
    usual = "postgresql" if request.node.get_closest_marker("on_server") else "sqlite"
    if getattr(request, "param", usual) == "sqlite":
        return InFile()
    return OnServer(*request.getfixturevalue("served"), tenant=os.urandom(4).hex())


@pytest.fixture(autouse=True)
def plain_git(monkeypatch):
    """No test sees the settings, the hooks or the commit in progress of whoever runs it."""
    for name in list(os.environ):
        if name.startswith(("GIT_", "CODEGRAPH_", "PRE_COMMIT", "NO_COLOR")):
            monkeypatch.delenv(name)
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", os.devnull)
    monkeypatch.setenv("GIT_CONFIG_NOSYSTEM", "1")
    monkeypatch.setenv("GIT_EDITOR", "true")
    for role in ("AUTHOR", "COMMITTER"):
        monkeypatch.setenv(f"GIT_{role}_NAME", "Maintainer")
        monkeypatch.setenv(f"GIT_{role}_EMAIL", "maintainer@example.com")


@pytest.fixture
def make(tmp_path, store):
    numbers = itertools.count()

    def made(*args):
        repo = Repo.create(tmp_path.resolve() / f"repo {next(numbers)}", *args)
        store.attach(repo)
        return repo

    return made


@pytest.fixture
def shop(make):
    return make(SHOP)


@pytest.fixture
def forge(monkeypatch):
    """A stand-in for GitHub and GitLab that serves the sample issue."""
    monkeypatch.setattr(client, "sleep", lambda seconds: None)
    monkeypatch.setattr(ssl.SSLContext, "load_verify_locations", lambda *_, **__: None)
    for name in TOKEN_VARIABLES:
        monkeypatch.setenv(name, TOKEN)
    with ForgeServer() as server:
        # So that not even a fault in the product sends a request anywhere else.
        monkeypatch.setattr(github, "DEFAULT_API_URL", f"{server.origin}/default")
        monkeypatch.setattr(gitlab, "DEFAULT_API_URL", f"{server.origin}/default")
        server.token = TOKEN
        server.set_issue(12, TITLE, BODY, issue_comment(1, "Andorra is different."))
        yield server


@pytest.fixture
def hosted(shop, forge):
    """The shop, with `forge` as the host of its remote."""
    shop.git("remote", "add", "origin", f"git@example.com:{PROJECT}.git")
    shop.git("config", "codegraph.github.url", forge.github_url)
    shop.git("config", "codegraph.gitlab.url", forge.gitlab_url)
    return shop


@pytest.fixture
def model(monkeypatch):
    """A stand-in for the observer's model, which codegraph is set up to ask."""
    with model_server() as server:
        monkeypatch.setenv("CODEGRAPH_OBSERVER_URL", f"http://127.0.0.1:{server.server_port}/v1")
        monkeypatch.setenv("CODEGRAPH_OBSERVER_MODEL", "small")
        monkeypatch.setenv("CODEGRAPH_OBSERVER_KEY", "our-key")
        yield server


@pytest.fixture
def web(shop):
    """The shop with its web site. `safari` is the id of the trace of that fix."""
    shop.commit("Start the site", {"web/dates.ts": DATES, "web/http.ts": "class HTTPQueries {}\n"})
    shop.edit("web/dates.ts", "Date(text);", 'Date(text.replaceAll("-", "/").trim());')
    shop.safari = shop.workspace.show(shop.commit(SAFARI)).id
    shop.fix_monaco()
    return shop
