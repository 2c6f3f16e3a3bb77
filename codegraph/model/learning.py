"""Rules and skills, and what a correction yields."""

from codegraph.model.changes import Level
from codegraph.model.traces import Trace
from codegraph.record import Record


class Rule(Record):
    """`check` reports what breaks a rule only if it is `enforced`. `contradicts` are rules' ids.

    An active rule that is not `confirmed` was promoted, and falls with its trace.
    """

    id: str
    text: str
    status: str
    forbid: str | None
    prefer: str | None
    paths: tuple[str, ...]
    level: Level
    agent: str
    traces: tuple[str, ...]
    enforced: bool = False
    confirmed: bool = False
    concepts: tuple[str, ...] = ()
    contradicts: tuple[str, ...] = ()


class RulesReport(Record):
    rules: tuple[Rule, ...]


class Correction(Record):
    trace: Trace
    rule: Rule | None


class Skill(Record):
    name: str
    description: str
    rules: tuple[str, ...]


class SkillsReport(Record):
    skills: tuple[Skill, ...]


class EvolveReport(Record):
    """The traces that this run changed, and every skill that there is after it."""

    promoted: tuple[str, ...]
    pruned: tuple[str, ...]
    skills: tuple[str, ...]
    demoted: tuple[str, ...]
    restored: tuple[str, ...]
