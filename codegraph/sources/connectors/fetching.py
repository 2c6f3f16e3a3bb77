"""From a connector's resources to documents in memory.

Which server a site is fetched from is kept in this clone's git config, and not in memory: others
may write there, and they must not choose where a token goes.
"""

from collections.abc import Callable
from typing import Any

from codegraph.errors import CodegraphError, UserError
from codegraph.git.remotes import home_of
from codegraph.git.repository import Repository
from codegraph.memory import entries, filing
from codegraph.memory.entries import Entry
from codegraph.memory.gate import Memory
from codegraph.model.fetching import Fetched, FetchRequest, RefreshReport, Resource
from codegraph.sources.connectors.registry import Plug
from codegraph.sources.documents.keeping import as_entries
from codegraph.sources.documents.reading import Origin, read_document
from codegraph.text import digest

_LONGEST_TEXT = 500_000
_SERVER_KEY = "codegraph.fetched.site-"


class Fetcher:
    def __init__(self, repository: Repository, memory: Memory, warn: Callable[[str], None]) -> None:
        memory.require_writer()
        self._repository, self._memory, self._warn = repository, memory, warn
        home = home_of(repository)
        self._remote = f"{home.site}/{home.project}" if home else None

    def fetch(self, connector: str, resource: str, api_url: str | None) -> Fetched:
        plug = Plug(connector)
        api_url = api_url or self._repository.preference(connector, "url") or None
        found = plug.fetch(self._request(resource, api_url, None))
        assert found
        (entry,) = as_entries(self._memory, [self._document(connector, found, found.url)])
        self._memory.write("fetch", entry.id, entry)
        self._remember(_site_of(entry), api_url or "")
        return _as_fetched(entry)

    def _server_of(self, site: str) -> str | None:
        """Empty for the connector's default. None if nothing was fetched from it here."""
        return self._repository.try_git("config", "--local", _SERVER_KEY + site)

    def _remember(self, site: str, api_url: str) -> None:
        if self._server_of(site) != api_url:
            setting = ("config", "--local", "--replace-all", "--", _SERVER_KEY + site, api_url)
            if self._repository.try_git(*setting) is None:
                self._warn("git's config cannot be written, so `refresh` needs another `fetch`.")

    def refresh(self) -> RefreshReport:
        """A site's cursor moves on only when nothing of that site has failed."""
        memory, sites = self._memory, dict[str, list[Entry]]()
        for entry in memory.filed(memory.keys_starting(filing.FETCHED)):
            if entry.owner == memory.reader:
                sites.setdefault(_site_of(entry), []).append(entry)
        updated: list[Entry] = []
        failed: dict[str, str] = {}
        for site, held in sites.items():
            try:
                updated += self._refresh_site(site, held, failed)
            except UserError as error:
                failed |= {entry.payload["source"]: str(error) for entry in held}
        unchanged = sum(map(len, sites.values())) - len(updated) - len(failed)
        return RefreshReport(
            updated=tuple(map(_as_fetched, updated)), unchanged=unchanged, failed=failed
        )

    def _refresh_site(self, site: str, held: list[Entry], failed: dict[str, str]) -> list[Entry]:
        if (server := self._server_of(site)) is None:
            raise UserError("It was fetched in another clone.", hint="`fetch` it here once.")
        api_url, key = server or None, digest(site, server)
        plug = Plug(held[0].payload["origin"]["connector"])
        origins = (entry.payload["origin"] for entry in held)
        requests = [self._request(o["resource"], api_url, o["etag"]) for o in origins]
        stale, onward = plug.changed(requests, self._memory.cursor(key).get("cursor"))
        written, updated, failures = [], [], len(failed)
        for entry, request in zip(held, requests, strict=True):
            try:
                found = plug.fetch(request) if request.resource in stale else None
            except CodegraphError as error:
                failed[entry.payload["source"]], found = str(error), None
            if found:
                said = self._document(plug.name, found, entry.payload["source"])
                is_news = _gist(said) != _gist(entry.payload)
                if is_news or said["origin"] != entry.payload["origin"]:
                    # With its old time, since a refresh is no sign that anyone wants it.
                    revised = said | {"batch": None, "revised": entries.now()}
                    written.append(entry._replace(payload=revised))
                    updated += written[-1:] * is_news
        moved = {key: {"cursor": onward}} if len(failed) == failures and onward else {}
        if written or moved:
            self._memory.write("refresh", None, *written, cursors=moved)
        return updated

    def _request(self, resource: str, api_url: str | None, cursor: str | None) -> FetchRequest:
        return FetchRequest(
            resource=resource, api_url=api_url, remote=self._remote, cursor=cursor, warn=self._warn
        )

    def _document(self, connector: str, found: Resource, source: str) -> dict[str, Any]:
        if len(found.text) > _LONGEST_TEXT:
            self._warn(f"only the first {_LONGEST_TEXT:,} characters of {source} are kept.")
        about = (found.author, found.email, found.state, found.updated, found.cursor)
        origin = Origin(connector, found.resource, *about)
        return read_document(found.text[:_LONGEST_TEXT], source, title=found.title, origin=origin)


def _site_of(entry: Entry) -> str:
    site = entry.payload["source"].split("/")[:3]
    return digest(entry.owner, entry.payload["origin"]["connector"], *site)[:32]


def _gist(said: dict[str, Any]) -> tuple[str, str | None]:
    return said["digest"], said["origin"]["state"]


def _as_fetched(entry: Entry) -> Fetched:
    said, origin = entry.payload, entry.payload["origin"]
    return Fetched(
        id=entry.id,
        connector=origin["connector"],
        resource=origin["resource"],
        url=said["source"],
        title=said["title"],
        state=origin["state"],
    )
