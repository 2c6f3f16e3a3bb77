"""The notes on a run, which the agent's graph keeps in its state."""

from collections.abc import Sequence
from typing import TypedDict

from codegraph.agents.middleware import messages
from codegraph.agents.middleware.messages import Message

MAX_NAMES = 200


class Run(TypedDict):
    """What is known of one run so far, as plain values that any checkpointer can store.

    The values outlast the messages, which may be summarised. `follows` is the id of the previous
    turn's last message. `named` and `written` are the code that tools were given and may have
    changed. `is_guarded` means that the conversation has seen something restricted.
    """

    session: str
    started: float
    follows: str | None
    query: str
    named: list[str]
    written: list[str]
    retrieved: list[str]
    has_recorded: bool
    is_guarded: bool


def new_run(
    session: str, started: float, follows: str | None, unfinished: Run | None, *, is_private: bool
) -> Run:
    """Start a run. `is_private` says that the conversation's last recorded run was private.

    If the last run failed or was not recorded, what it was shown still limits what is shared.
    """
    return Run(
        session=session,
        started=started,
        follows=follows,
        query="",
        named=[],
        written=[],
        retrieved=unfinished["retrieved"] if unfinished else [],
        has_recorded=False,
        is_guarded=is_private or bool(unfinished and unfinished["is_guarded"]),
    )


def update_run(run: Run, conversation: Sequence[Message]) -> Run:
    """Return the run updated from the conversation's messages.

    The query is read each time, since other middleware may have redacted it.
    """
    run_messages = messages.after(conversation, run["follows"])
    named = merge_unique(run["named"], messages.names_in_tool_calls(run_messages))
    written = merge_unique(run["written"], messages.names_in_writing_calls(run_messages))
    return {
        **with_retrieved(run, messages.retrieved_ids(run_messages)),
        "query": messages.user_query(run_messages) or run["query"],
        "named": named[-MAX_NAMES:],
        "written": written[-MAX_NAMES:],
        "has_recorded": run["has_recorded"] or messages.records_a_decision(run_messages),
        "is_guarded": run["is_guarded"] or messages.has_restricted(conversation),
    }


def with_retrieved(run: Run, ids: Sequence[str]) -> Run:
    """Return the run with a note that the model was shown these items."""
    return {**run, "retrieved": merge_unique(run["retrieved"], ids)}


def merge_unique(older: Sequence[str], newer: Sequence[str]) -> list[str]:
    """Concatenate two lists, and keep only the last occurrence of each value."""
    return list(dict.fromkeys(reversed((*older, *newer))))[::-1]
