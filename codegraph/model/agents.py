"""What agents did, and what each may see."""

from codegraph.record import Record


class Event(Record):
    """`target` is what was written. The rest is of an agent's own work.

    That is who asked what, the code that it touched, and the ids of what it was told. It
    alone sees those.
    """

    id: str
    time: str
    agent: str
    session: str | None
    action: str
    target: str | None
    summary: str
    query: str | None = None
    user: str | None = None
    targets: tuple[str, ...] = ()
    retrieved: tuple[str, ...] = ()


class LogReport(Record):
    events: tuple[Event, ...]


class Hidden(Record):
    name: str
    reason: str


class AgentView(Record):
    name: str
    sharing: str
    sees: tuple[str, ...]
    hidden: tuple[Hidden, ...]


class AgentsReport(Record):
    """`default` is the sharing of the agents that are not listed."""

    reader: str
    default: str
    agents: tuple[AgentView, ...]
