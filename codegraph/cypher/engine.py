"""Runs a validated query in a worker process, and explains its failures."""

import pickle
import re

from codegraph.base import processes
from codegraph.base.errors import CodegraphError, UserError
from codegraph.base.text import shorten
from codegraph.cypher import dialect, worker
from codegraph.cypher.guard import EXAMPLE
from codegraph.cypher.projection import Projection
from codegraph.cypher.subgraph import Subgraph
from codegraph.cypher.tokens import Token
from codegraph.cypher.values import to_json_value
from codegraph.cypher.worker import Answer, Job, Limits
from codegraph.model.knowledge import QueryResult

_MAX_LOADING_SECONDS = 120
_NARROWING_HINT = (
    "Start from one node, as in {id: 'app/models.py'}, and name labels and types. "
    "Bound each path, as in [:IMPACTS*1..3], or write [:IMPACTS* SHORTEST] for all that it reaches."
)
# What people bring from other engines, and how this one says it.
_DIALECT_HINTS = {
    r"(?i)shortestPaths?\s*\(": "Write a shortest path as p = (a)-[:IMPACTS* SHORTEST]->(b).",
    r"(?i)\[\s*\w+\s+IN\s": "Map a list with list_transform(items, x -> x.id), or use list_filter.",
    r"\[\s*0\s*\]": "Lists count from 1. label(n) gives a node's label.",
    r"(?i)\b(WHERE|AND|OR|NOT) \( \w+ : \w+ \)(?! [-<])": "Test a label with no brackets.",
}


def run(tokens: list[Token], graph: Subgraph, limits: Limits) -> QueryResult:
    """Run a query on the subgraph of its scope."""
    projection = Projection(graph, dialect.properties_read(tokens), dialect.label_sets(tokens))
    query = dialect.rewrite_for_engine(tokens, projection)
    # The engine would otherwise make every row before it gives the first.
    ending = f" LIMIT {limits.rows + 1}" if limits.rows and dialect.can_append_limit(tokens) else ""
    statements = [*projection.statements(token.name for token in tokens if token.role == "type")]
    statements += [(macro, {}) for macro in dialect.MACROS]
    answer = run_job(Job(statements, query + ending, limits))
    if answer.error is not None:
        raise _query_error(
            answer.error.replace(ending, ""), " ".join(token.text for token in tokens)
        )
    return QueryResult(
        columns=tuple(dialect.column_names(tokens) or map(str.rstrip, answer.columns)),
        rows=tuple(tuple(to_json_value(pickle.loads(row), projection)) for row in answer.rows),
        truncated=answer.truncated,
    )


def run_job(job: Job) -> Answer:
    """Run a job in a worker, and raise an error if it hits a limit or crashes."""
    limits = job.limits
    result = processes.run(
        processes.python_command(worker.serve),
        stdin=pickle.dumps(job),
        timeout=_MAX_LOADING_SECONDS + limits.seconds,
    )
    status, output, errors = result.status, result.stdout, result.stderr
    if result.timed_out:
        status, errors = worker.OUT_OF_TIME, b"it took too long"
    if status == worker.OUT_OF_TIME and output:
        raise UserError(
            f"The query was stopped after {limits.seconds:g} seconds.", hint=_NARROWING_HINT
        )
    if status == worker.OUT_OF_MEMORY:
        megabytes = limits.memory_bytes >> 20
        raise UserError(
            f"The query was stopped at {megabytes:,} MB of memory.", hint=_NARROWING_HINT
        )
    if status == worker.TOO_LARGE:
        raise UserError(
            f"The answer is over {limits.answer_bytes >> 20:,} MB.",
            hint="Ask for fewer rows, or for properties in place of whole nodes and paths.",
        )
    if not output.startswith(worker.LOADED):
        reason = processes.last_line(errors) or "it was killed"
        raise CodegraphError(f"The Cypher engine could not load the graph: {reason}")
    if status:
        raise UserError("The Cypher engine crashed on this query.", hint="Simplify the query.")
    answer: Answer = pickle.loads(output.removeprefix(worker.LOADED))
    return answer


def _query_error(error: str, query: str) -> UserError:
    # The engine's positions and excerpt are those of the reworded query.
    reason = re.sub(r"^\w+ exception: | \(line: \d+, offset: \d+\).*", "", error, flags=re.DOTALL)
    reason = re.sub(r"(?i)\{`_is\d+`: true\}|`_is\d+`: true, |`|\bcypher_", "", reason).strip()
    hints = [hint for pattern, hint in _DIALECT_HINTS.items() if re.search(pattern, query)]
    return UserError(
        f"The query cannot run: {shorten(reason, 600)}",
        hint=" ".join(hints) or f"Fix the query and try again. A working example: {EXAMPLE}",
    )
