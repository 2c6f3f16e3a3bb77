"""Fetches resources through connectors, and stores them as documents in memory.

Which server a site is fetched from is kept in this clone's git config, and not in memory: others
may write there, and they must not choose where a token goes.
"""

from collections import deque
from collections.abc import Callable

from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.text import digest
from codegraph.git import config
from codegraph.git.remotes import find_hosted_project
from codegraph.git.repository import Repository
from codegraph.knowledge.connectors.registry import LoadedConnector
from codegraph.knowledge.documents.reading import Origin, read_document
from codegraph.knowledge.documents.storage import as_entries, forgotten_among
from codegraph.knowledge.forges.gitlab import CONFIDENTIAL_WARNING
from codegraph.knowledge.forges.rate_limits import RateLimited
from codegraph.memory import entries, search_keys
from codegraph.memory.entries import DocumentEntry
from codegraph.memory.payloads import DocumentContent
from codegraph.memory.sharing.gate import Memory
from codegraph.model.connectors import Fetched, FetchRequest, RefreshReport, Resource

_MAX_TEXT_LENGTH = 500_000
_SERVER_KEY = "codegraph.fetched.site-"


class Fetcher:
    """Fetches and refreshes one reader's documents."""

    def __init__(self, repository: Repository, memory: Memory, warn: Callable[[str], None]) -> None:
        memory.require_writer()
        self._repository, self._memory, self._warn = repository, memory, warn
        home = find_hosted_project(repository)
        self._remote = f"{home.site}/{home.project}" if home else None

    def fetch(self, connector: str, resource: str, api_url: str | None) -> Fetched:
        loaded = LoadedConnector(connector)
        api_url = api_url or self._repository.preference(connector, "url") or None
        found = loaded.fetch(self._request(resource, api_url, None))
        assert found
        return self._store(connector, found, api_url)

    def fetch_observed(self, connector: str, resource: str, api_url: str | None) -> list[str]:
        """Fetch an item that the user only looked at, and return the ids of its stored copies.

        A look is not a request, so it adds no item that is confidential or was forgotten.
        """
        memory, warnings = self._memory, list[str]()
        key = search_keys.FETCHED + resource.casefold()
        copies = list(entries.DOCUMENT.filter(memory.find_by_keys([key])))
        own = next((each for each in copies if each.owner == memory.reader), None)
        etag = own.payload["origin"]["etag"] if own else None
        request = FetchRequest(
            resource=resource,
            api_url=api_url,
            remote=self._remote,
            cursor=etag,
            warn=warnings.append,
        )
        found = LoadedConnector(connector).fetch(request)
        is_confidential = any(each.endswith(CONFIDENTIAL_WARNING) for each in warnings)
        if found and not is_confidential and (own or not forgotten_among(memory, [found.url], "")):
            self._store(connector, found, api_url)
        return [each.id for each in copies]

    def _store(self, connector: str, found: Resource, api_url: str | None) -> Fetched:
        (entry,) = as_entries(self._memory, [self._document(connector, found, found.url)])
        self._memory.write("fetch", entry.id, entry)
        self._save_server(_site_of(entry), api_url or "")
        return _as_fetched(entry)

    def _server_of(self, site: str) -> str | None:
        """Return the site's API URL: "" for the default, None if never fetched here."""
        return config.get_local(self._repository, _SERVER_KEY + site)

    def _save_server(self, site: str, api_url: str) -> None:
        if self._server_of(site) != api_url:
            try:
                config.set_local(self._repository, _SERVER_KEY + site, api_url)
            except CodegraphError:
                self._warn("git's config cannot be written, so `refresh` needs another `fetch`.")

    def refresh(self) -> RefreshReport:
        """Fetch what has changed. What fails is kept with the site's cursor, for the next run."""
        memory, sites = self._memory, dict[str, list[DocumentEntry]]()
        for entry in entries.DOCUMENT.filter(
            memory.find_by_keys(memory.keys_starting(search_keys.FETCHED))
        ):
            if entry.owner == memory.reader:
                sites.setdefault(_site_of(entry), []).append(entry)
        updated: list[DocumentEntry] = []
        failed: dict[str, str] = {}
        for site, stored in sites.items():
            try:
                updated += self._refresh_site(site, stored, failed)
            except UserError as error:
                failed |= {entry.payload["source"]: str(error) for entry in stored}
        unchanged = sum(map(len, sites.values())) - len(updated) - len(failed)
        return RefreshReport(
            updated=tuple(map(_as_fetched, updated)), unchanged=unchanged, failed=failed
        )

    def _refresh_site(
        self, site: str, stored: list[DocumentEntry], failed: dict[str, str]
    ) -> list[DocumentEntry]:
        if (server := self._server_of(site)) is None:
            raise UserError("It was fetched in another clone.", hint="`fetch` it here once.")
        api_url, key = server or None, digest(site, server)
        loaded = LoadedConnector(stored[0].payload["origin"]["connector"])
        saved = self._memory.cursor(key)
        cursor, current = saved.get("cursor"), {entry.id: entry for entry in stored}
        waiting = deque(each for each in saved.get("pending", ()) if each in current)
        errors: dict[str, str] = {}

        def request_for(entry_id: str) -> FetchRequest:
            origin = current[entry_id].payload["origin"]
            return self._request(origin["resource"], api_url, origin["etag"])

        def fetch_waiting() -> None:
            while waiting:
                try:
                    if found := loaded.fetch(request_for(waiting[0])):
                        current[waiting[0]] = self._revised(current[waiting[0]], loaded.name, found)
                except RateLimited:
                    raise
                except CodegraphError as error:
                    errors[waiting[0]] = str(error)
                waiting.popleft()

        try:
            fetch_waiting()  # First, or a rate limit could stop every run at the same item.
            requests = {each: request_for(each) for each in current}
            stale, cursor = loaded.changed(list(requests.values()), cursor)
            waiting += (k for k, v in requests.items() if v.resource in stale and k not in errors)
            fetch_waiting()
            unfinished = {}
        except UserError as error:
            unfinished = dict.fromkeys(waiting or current, str(error))
        written = [(old, current[old.id]) for old in stored if current[old.id] != old]
        state = {"cursor": cursor, "pending": [*waiting, *errors]}
        moved = {key: state} if state != {"cursor": None, "pending": []} | saved else {}
        if written or moved:
            self._memory.write("refresh", None, *(new for _, new in written), cursors=moved)
        updated = {
            new.id: new for old, new in written if _version(new.payload) != _version(old.payload)
        }
        for entry_id, problem in (unfinished | errors).items():
            if entry_id not in updated:
                failed[current[entry_id].payload["source"]] = problem
        return list(updated.values())

    def _revised(self, entry: DocumentEntry, connector: str, found: Resource) -> DocumentEntry:
        content = self._document(connector, found, entry.payload["source"])
        if (
            _version(content) == _version(entry.payload)
            and content["origin"] == entry.payload["origin"]
        ):
            return entry
        # Keep its old time, since a refresh does not show that anyone wants it.
        return entry._replace(payload={**content, "batch": None, "revised": entries.now()})

    def _request(self, resource: str, api_url: str | None, cursor: str | None) -> FetchRequest:
        return FetchRequest(
            resource=resource, api_url=api_url, remote=self._remote, cursor=cursor, warn=self._warn
        )

    def _document(self, connector: str, found: Resource, source: str) -> DocumentContent:
        if len(found.text) > _MAX_TEXT_LENGTH:
            self._warn(f"only the first {_MAX_TEXT_LENGTH:,} characters of {source} are kept.")
        about = (found.author, found.email, found.state, found.updated, found.cursor)
        origin = Origin(connector, found.resource, *about)
        return read_document(
            found.text[:_MAX_TEXT_LENGTH], source, title=found.title, origin=origin
        )


def _site_of(entry: DocumentEntry) -> str:
    site = entry.payload["source"].split("/")[:3]
    return digest(entry.owner, entry.payload["origin"]["connector"], *site)[:32]


def _version(content: DocumentContent) -> tuple[str, str | None]:
    """Return what must differ for a document to count as updated."""
    return content["digest"], content["origin"]["state"]


def _as_fetched(entry: DocumentEntry) -> Fetched:
    content, origin = entry.payload, entry.payload["origin"]
    return Fetched(
        id=entry.id,
        connector=origin["connector"],
        resource=origin["resource"],
        url=content["source"],
        title=content["title"],
        state=origin["state"],
    )
