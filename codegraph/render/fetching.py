"""What was fetched, bookmarked or expired, as a person reads it."""

from collections import Counter
from collections.abc import Sequence

from codegraph.model.fetching import Fetched, RefreshReport
from codegraph.model.retention import BookmarksReport, ExpiryReport, Perishable
from codegraph.render.page import NO_LIMIT, Page, bold, dim, identifier
from codegraph.text import count, one_line, shortened

_NOUNS = {"document": "fetched item", "event": "event"}


def fetched(page: Page, item: Fetched) -> None:
    state = dim(f"  ({item.state})" if item.state else "")
    page.line(identifier(item.id), " ", bold(item.title), state)
    page.line("  ", dim(item.url))


def refreshed(page: Page, report: RefreshReport) -> None:
    for item in report.updated:
        fetched(page, item)
    if report.updated or report.unchanged:
        failed = f", {len(report.failed):,} failed" * bool(report.failed)
        page.line(f"{len(report.updated):,} updated, {report.unchanged:,} unchanged{failed}.")
    else:
        page.line("Nothing has been fetched. `codegraph fetch` brings in an issue or a page.")


def bookmarks(page: Page, report: BookmarksReport) -> None:
    page.line("Kept from expiry:" if report.bookmarks else "Nothing is bookmarked.")
    _list(page, report.bookmarks)


def expired(page: Page, report: ExpiryReport, limit: int, is_dry_run: bool) -> None:
    period = f"{report.days:g} day{'s' * (report.days != 1)}"
    if not report.expired:
        page.line(f"Nothing is due. The retention period is {period}.")
        return
    kinds = Counter(each.kind for each in report.expired)
    what = " and ".join(count(kinds[kind], noun) for kind, noun in _NOUNS.items() if kinds[kind])
    page.line(f"{'Would erase' if is_dry_run else 'Erased'} {what}, not observed for {period}:")
    shown = sorted(report.expired, key=lambda each: each.kind)[: limit or None]
    _list(page, shown)
    page.more(len(report.expired) - len(shown), NO_LIMIT if is_dry_run else "", "  ")


def _list(page: Page, items: Sequence[Perishable]) -> None:
    for item in items:
        summary = shortened(one_line(item.summary), max(40, page.width - 30))
        page.line("  ", identifier(item.id), dim(f" {item.created[:10]} "), summary)
