import itertools
import os

import pytest
from hypothesis import HealthCheck, settings

pytest.register_assert_rewrite("support")

from support import SHOP, Repo  # noqa: E402

settings.register_profile(
    "seeded",
    derandomize=True,
    database=None,
    deadline=None,
    suppress_health_check=list(HealthCheck),
)
settings.load_profile("seeded")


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
def make(tmp_path):
    numbers = itertools.count()
    return lambda *args: Repo.create(tmp_path.resolve() / f"repo {next(numbers)}", *args)


@pytest.fixture
def shop(make):
    return make(SHOP)
