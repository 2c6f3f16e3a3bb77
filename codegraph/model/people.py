"""The people of a project."""

from codegraph.record import Record


class Person(Record):
    """`reviews` counts review comments. `last` is the day of the latest commit or comment."""

    id: str
    name: str
    emails: tuple[str, ...]
    logins: tuple[str, ...]
    commits: int
    reviews: int
    last: str


class Lookalike(Record):
    """The ids of two people who may be one."""

    person: str
    same_as: str
    reason: str


class PeopleReport(Record):
    people: tuple[Person, ...]
    lookalikes: tuple[Lookalike, ...]
