"""Installed outside the checkout, as users get it."""

import os
import shutil
import sys
import venv

import pytest

from support.repo import PROJECT, Repo

UV = (sys.executable, "-m", "uv")  # It takes seconds for what takes pip a minute.


@pytest.fixture
def published(make):
    """The project as it stands, committed to a repository of its own."""
    repo = make()
    listed = Repo(PROJECT).git("ls-files", "--cached", "--others", "--exclude-standard")
    for name in listed.splitlines():
        if (PROJECT / name).exists():
            (repo.root / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(PROJECT / name, repo.root / name)
    repo.commit("Publish")
    return repo


@pytest.mark.slow
@pytest.mark.parametrize("source", ["wheel", "git"])
def test_the_demo_prints_what_the_readme_shows(published, tmp_path, source):
    if source == "wheel":
        built = published.call(*UV, "build", "--out-dir", tmp_path / "dist")
        assert built.returncode == 0, built.stderr
        wanted = next((tmp_path / "dist").glob("*.whl"))
    else:
        wanted = f"git+{published.root.as_uri()}"
    venv.create(tmp_path / "env")
    tools, outside = tmp_path / "env" / ("Scripts" if os.name == "nt" else "bin"), Repo(tmp_path)
    installed = outside.call(*UV, "pip", "install", "--python", tmp_path / "env", wanted)
    assert installed.returncode == 0, installed.stderr
    shown = published.read("README.md").split("```text\n")[1].partition("```")[0]
    assert "web/LoginForm.jsx:13" in shown
    assert shown in outside.call(tools / "codegraph", "demo").stdout
    assert list((tmp_path / "env").rglob("codegraph/browser/extension/manifest.json"))


@pytest.mark.slow
def test_pre_commit_installs_and_runs_the_hook(published, shop, tmp_path, monkeypatch):
    monkeypatch.setenv("PRE_COMMIT_HOME", str(tmp_path / "pre-commit"))
    monkeypatch.setenv("PIP_NO_COMPILE", "0")  # pip reads this one inverted.
    revision = published.git("rev-parse", "HEAD")
    listed = f"repos:\n- repo: {published.root}\n  rev: '{revision}'\n  hooks:\n  - id: codegraph\n"
    shop.commit("Add pre-commit", {".pre-commit-config.yaml": listed})
    assert shop.call(sys.executable, "-m", "pre_commit", "install").returncode == 0
    assert "runs codegraph already" in shop.text("init")
    shop.git("rm", "shop/tax.py")
    done = shop.call("git", "commit", "-m", "Drop the tax")
    assert done.returncode == 0, done.stderr
    assert done.stderr.count("shop/tax.py was deleted") == 1
