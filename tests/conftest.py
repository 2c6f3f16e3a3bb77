import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from cluster import Cluster, Server, programs  # noqa: E402
from stores import InFile, OnServer  # noqa: E402
from support import SHOP, Repo  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "both_stores: runs on the memory file and on a server")
    config.addinivalue_line("markers", "on_server: its repositories keep their memory on a server")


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
