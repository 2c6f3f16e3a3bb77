"""A user's home folder with a browser profile, and clones that opt in to the extension."""

import io
import json

from codegraph.browser import clones, host, install
from codegraph.git.repository import Repository
from codegraph.memory import entries
from codegraph.operations.browsing import project_url
from codegraph.session.context import RepoContext
from support.forge_server import PROJECT, TOKEN_VARIABLES


def use_home(monkeypatch, home):
    """Move to an empty home without tokens, and return the folder of Chromium's profile there."""
    monkeypatch.setenv("HOME", str(home))
    for name in (*TOKEN_VARIABLES, "XDG_CONFIG_HOME", "XDG_DATA_HOME", "GH_CONFIG_DIR"):
        monkeypatch.delenv(name, raising=False)
    profile = home / ".config/chromium"
    profile.mkdir(parents=True)
    return profile


def store_token(repo, token):
    helper = f"!f() {{ echo username=me; echo password={token}; }}; f"
    repo.git("config", "credential.helper", helper)


def opt_in(repo):
    repository = Repository.discover(repo.root)
    return install.opt_in(repository, project_url(repository))


def observed_clone(repo, forge, kind="github", site=None):
    """Give the repository a remote on the forge and a stored token, and opt it in."""
    repo.git("remote", "add", "origin", f"{site or forge.origin}/{PROJECT}.git")
    repo.git("config", f"codegraph.{kind}.url", getattr(forge, f"{kind}_url"))
    store_token(repo, forge.token)
    opt_in(repo)
    return repo


def ask_host(request):
    replies = io.BytesIO()
    sent = request if isinstance(request, bytes) else host.encode(request)
    host.serve(clones.install_dir(), io.BytesIO(sent), replies)
    return json.loads(replies.getvalue()[4:])


def memory_of(repo):
    return RepoContext(Repository.discover(repo.root), repo.root, None).memory()


def fetched(repo):
    documents = memory_of(repo).select(entries.DOCUMENT)
    return sorted(each.payload["origin"]["resource"] for each in documents)
