"""Where a repository is hosted, as its remotes say."""

import re
from typing import NamedTuple

from codegraph.git.repository import Repository

_URL = re.compile(
    r"(?:(?P<scheme>https?)://(?:[^/]*@)?(?P<server>[^/]+)/"
    r"|(?:ssh|git|git\+ssh)://(?:[^/]*@)?(?P<ssh>[^/:]+)(?::\d*)?/"
    r"|(?:[^/]*@)?(?P<scp>[^/:\\]{2,}):(?!//)/?)"
    r"(?P<project>[\w.+-]+(?:/[\w.+-]+)+)/*"
)
# An alias of ssh's for a second account, or the host that takes ssh on port 443.
_PUBLIC = re.compile(r"(?:ssh\.|altssh\.|www\.)?(github|gitlab)(?:\.com)?(?:[-_][\w-]+)?")


class Home(NamedTuple):
    """`site` is a scheme and a host, without any credentials."""

    site: str
    project: str

    @property
    def forge(self) -> str | None:
        """`github` or `gitlab`, where the host's name tells."""
        return next((name for name in ("gitlab", "github") if name in self.site), None)


def home_of(repository: Repository) -> Home | None:
    """`upstream` comes first, since a fork's commits name the issues of its source."""
    listed = repository.try_git("config", "--get-regexp", r"^remote\..*\.url$") or ""
    urls = dict(line.partition(" ")[::2] for line in reversed(listed.split("\n")))
    names = ("remote.upstream.url", "remote.origin.url", *reversed(urls))
    return next(filter(None, (parse_remote(urls.get(name, "")) for name in names)), None)


def parse_remote(url: str) -> Home | None:
    found = _URL.fullmatch(url.strip())
    if not found:
        return None
    host = (found["server"] or found["ssh"] or found["scp"]).lower()
    project = found["project"].removesuffix(".git")
    public = _PUBLIC.fullmatch(host)
    if public and (not found["server"] or host.endswith(".com")):
        return Home(f"https://{public[1]}.com", project)
    return Home(f"{found['scheme'] or 'https'}://{host}", project)
