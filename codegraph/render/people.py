"""People as a person reads them."""

from codegraph.model.people import PeopleReport, Person
from codegraph.render.page import NO_LIMIT, Page, bold, dim
from codegraph.text import count

_MOST_LOOKALIKES = 5


def people(page: Page, report: PeopleReport, limit: int) -> None:
    if not report.people:
        page.line("Nobody is known who matches.")
    shown = report.people[: limit or None]
    page.columns([([bold(p.name), " ", _handles(p)], [dim(_activity(p))]) for p in shown])
    page.more(len(report.people) - len(shown), NO_LIMIT)
    alike = report.lookalikes[: _MOST_LOOKALIKES if limit else None]
    if alike:
        page.gap()
        page.line(bold("May be one person"))
        pairs = ((f"  {_bare(e.same_as)}  {_bare(e.person)}", e.reason) for e in alike)
        page.columns([([pair], [dim(reason)]) for pair, reason in pairs])
        page.more(len(report.lookalikes) - len(alike), indent="  ")
        page.line(dim("  If so: codegraph people merge A B. If not: codegraph people unmerge A B"))


def _bare(person_id: str) -> str:
    return person_id.partition(":")[2]


def _handles(person: Person) -> str:
    own = (email for email in person.emails if "@users.noreply." not in email)
    return " ".join((*own, *(f"@{login}" for login in person.logins)))


def _activity(person: Person) -> str:
    counts = ((person.commits, "commit"), (person.reviews, "review comment"))
    return ", ".join((*(count(*each) for each in counts if each[0]), f"last {person.last}"))
