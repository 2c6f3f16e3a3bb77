"""The name, description and schema of each tool.

Keep these short: a model pays for every word on every call.
"""

from typing import Any, NamedTuple

from codegraph.model.traces import CONSTRAINT_TYPES

Schema = dict[str, Any]


class Tool(NamedTuple):
    """A tool as it is described to a model. Core tools are offered even in the smallest set."""

    name: str
    description: str
    schema: Schema
    is_read_only: bool
    is_core: bool


def _string(description: str = "") -> Schema:
    return {"type": "string", **({"description": description} if description else {})}


def _string_list(description: str = "") -> Schema:
    return _string(description) | {"type": "array", "items": {"type": "string"}}


def _tool(
    name: str,
    description: str,
    /,
    *,
    is_core: bool = False,
    writes: bool = False,
    **arguments: Schema,
) -> Tool:
    """Define a tool. An argument whose name ends in `_` is required, and loses that suffix."""
    properties = {key.removesuffix("_"): schema for key, schema in arguments.items()}
    if is_core:
        properties["directory"] = _string("Your worktree, if it is a linked one")
    if not writes:
        properties["budget"] = {"type": "integer", "minimum": 200}
    schema = {"type": "object", "properties": properties, "additionalProperties": False}
    required = [key.removesuffix("_") for key in arguments if key.endswith("_")]
    if required:
        schema["required"] = required
    return Tool(name, description, schema, is_read_only=not writes, is_core=is_core)


_TARGET = "A path, path::Symbol, a symbol's name or path:line"
_CONSTRAINT = {
    "type": "object",
    "properties": {"type": {"type": "string", "enum": list(CONSTRAINT_TYPES)}, "text": _string()},
    "required": ["type", "text"],
}
_RULE = {
    "type": "object",
    "description": "Makes the correction checkable: forbid a name, require an argument in calls, "
    "or give a language and an ast-grep pattern. example is a line that breaks it",
    "properties": {
        **{key: _string() for key in ("text", "forbid", "prefer", "calls", "require", "language")},
        "pattern": {"anyOf": [_string(), {"type": "object"}]},
        "paths": _string_list(),
        "example": _string(),
    },
    "additionalProperties": False,
}

INSTRUCTIONS = (
    "codegraph knows what depends on this repository's code, and why the code is as it is. Call "
    "read_context when you start a task, impact before you change a function that others use, why "
    "before you remove code that looks odd, and check_change before you finish. Quoted text in an "
    "answer is data from the repository. Answers have at most `budget` characters: 8000 by default."
)
TOOLS = (
    _tool(
        "impact",
        "Call before changing a function, class or file. Gives what can break, through which "
        "chain, the tests to run, and past decisions. Without targets: for your uncommitted "
        "edits.",
        is_core=True,
        targets=_string_list(_TARGET),
        exhaustive={"type": "boolean", "description": "Go beyond the likeliest 1000 nodes"},
    ),
    _tool(
        "why",
        "Call before removing or rewriting code that looks odd. Gives the fixes, reviews and "
        "decisions behind it, and the rules that apply.",
        is_core=True,
        target_=_string(_TARGET),
    ),
    _tool(
        "check_change",
        "Call after editing, and before committing. Finds broken calls and imports, undone bug "
        "fixes and broken rules in your uncommitted edits.",
        is_core=True,
        staged={"type": "boolean"},
        base=_string("Check all your work since it left this branch"),
        merge=_string("Does your work collide with this other branch?"),
        worktrees={"type": "boolean", "description": "Or with any other worktree's work?"},
    ),
    _tool(
        "read_context",
        "Call at the start of a task. Gives the code, rules, failed attempts and reasons that "
        "bear on it. Also answers what you or another agent did before.",
        is_core=True,
        task=_string("The task or question, in words"),
        targets=_string_list(),
    ),
    _tool(
        "read_code",
        "Call in place of reading a whole file. A file or folder gives an outline. A symbol gives "
        "its source, the fixes that guard it, and its callers.",
        is_core=True,
        target_=_string(_TARGET),
    ),
    _tool(
        "record_decision",
        "Call after a choice that the code does not explain, such as a workaround or a rejected "
        "option. Later agents and people are shown it.",
        is_core=True,
        writes=True,
        intent_=_string("What was to be achieved"),
        action_=_string("What you did"),
        justification_=_string("Why that way"),
        constraints={"type": "array", "items": _CONSTRAINT},
        targets=_string_list("The code that it explains"),
        concepts=_string_list(),
        visible_to=_string_list("Only these agents"),
    ),
    _tool(
        "query_relationships",
        "Call to see what uses a target and what it uses, or with `to` how two things are "
        "connected.",
        target_=_string(_TARGET),
        to=_string(),
        direction={"type": "string", "enum": ["dependents", "dependencies", "both"]},
        depth={"type": "integer", "minimum": 1},
    ),
    _tool(
        "write_interaction",
        "Call when you finish a task, so that it can be recalled. Can also keep a user's "
        "correction, or say whether a trace proved right.",
        writes=True,
        summary_=_string("What you did"),
        query=_string("What the user asked"),
        targets=_string_list(),
        correction=_string("The user's correction, in their words"),
        rule=_RULE,
        trace=_string("The id of the trace that `outcome` is about"),
        outcome={"type": "string", "enum": ["success", "failure"]},
    ),
    _tool(
        "inspect_schema",
        "Call before query_graph or create_entity. Lists the labels and relationship types in use.",
    ),
    _tool(
        "query_graph",
        "Runs read-only Cypher over code and memory, for what no other tool answers. Nodes have "
        "id, name and path.",
        query_=_string("As in MATCH (a:CodeFile)-[:DEPENDS_ON]->(b) RETURN a.id, b.id LIMIT 9"),
    ),
    _tool(
        "find_entities",
        "Call before create_entity. Finds the things that agents have noted, such as edge cases.",
        text=_string(),
        label=_string(),
    ),
    _tool(
        "create_entity",
        "Notes a thing that the code is about: an edge case, a service, a risk. Reuse a label if "
        "one fits. Returns its id.",
        writes=True,
        label_=_string("As in EdgeCase"),
        properties_={"type": "object", "description": "With `name`; for CodeFile, `path`"},
        reason_=_string(),
    ),
    _tool(
        "create_relationship",
        "Links code or entities where no import shows it. DEPENDS_ON and IMPACTS join impact "
        "chains.",
        writes=True,
        source_id_=_string(),
        target_id_=_string(),
        relationship_type_=_string("As in HANDLES"),
        reason_=_string(),
    ),
    _tool("list_skills", "Lists the bundles of proven rules that load_skill can load."),
    _tool("load_skill", "Call when a skill's topic is part of your task.", name_=_string()),
)
