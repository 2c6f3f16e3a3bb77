"""`broken-reference`: code names something that the change takes away, or that never existed."""

import re
from collections.abc import Iterator
from posixpath import basename, dirname

from codegraph.checks.broken_uses import BrokenUse, earlier_meanings, resolve_use
from codegraph.checks.context import CheckContext
from codegraph.checks.findings import RawFinding
from codegraph.graph.graph import Graph
from codegraph.graph.keyed.kind import describe_retirement
from codegraph.graph.schema import node_id, split_id
from codegraph.impact.diff import Diff
from codegraph.languages import language_name
from codegraph.languages.core import expressions as ex
from codegraph.languages.core import facts, values
from codegraph.languages.core.values import Value
from codegraph.model.changes import Changed

KIND = "broken-reference"

# Other names are for files that a build or a bundler makes up: `_version`, `./$types`.
_HAND_WRITTEN = r"[^\W_][\w-]*(?:\.(?:py|[cm]?[jt]sx?))?"


def find(context: CheckContext) -> Iterator[RawFinding]:
    missing = (each for each in context.broken_uses if not each.argument_mismatch)
    reported: set[tuple[str, str]] = set()
    # Imports come first, since a broken one is reported in place of its file's uses of the name.
    for broken in sorted(missing, key=lambda each: each.site.use.kind != "import"):
        path, use = broken.site
        is_module = broken.value.via == "module"
        key = (path, broken.value.name if is_module else use.expression[1:].replace(ex.STEP, "."))
        if key not in reported and (finding := _finding(context, broken)):
            if use.kind == "import":
                reported.add(key)
            yield finding
    yield from (each for each in context.literal_findings if each.kind == KIND)


def _finding(context: CheckContext, broken: BrokenUse) -> RawFinding | None:
    """Return the finding for a missing name, unless it may exist where the graph cannot see."""
    diff, (path, use), missing = context.diff, broken.site, broken.value
    of_module = missing.via == "module" and use.kind == "import" and _lacks_module(diff, broken)
    earlier = [value for _, value in earlier_meanings(diff, broken.site, of_module=of_module)]
    was = next((v for v in earlier if v.is_local), None)
    if missing.via == "name" and missing.exact and was is None:
        was = next((v for v in earlier if v.kind == values.EXTERNAL), None)
    if missing.kind == values.EXTERNAL:
        rules = diff.new.linker.evaluator(path).resolver
        if was is None or rules.is_available(path, missing):
            return None
    elif was is None and (use.kind != "import" or not _cannot_exist(context, missing)):
        absent = context.prover.absent(broken.site)
        if absent is None:
            return None
        missing = absent
    elif was and was.kind == values.FIELD and context.prover.is_assigned_elsewhere(broken.site):
        missing = missing.guessed()
    # A compiler goes by the declared type, whatever its subclasses have.
    is_declared = was is None and diff.new.files.outline(path).packages
    if missing.via == "member" and not is_declared and _defined_by_subclass(diff.new, missing):
        return None
    cause = None
    if was and was.kind != values.FOLDER:
        symbol = was.name if was.kind == values.SYMBOL else ""
        cause = diff.real_change(node_id(was.path, symbol))
    return RawFinding(
        kind=KIND,
        level="error" if missing.exact else "warning",
        path=path,
        line=use.line,
        message=_message(use, missing, was, cause),
        subject=(use.scope, missing.name),
        name=use.name,
        cause=cause or diff.real_change(missing.path),
    )


def _lacks_module(diff: Diff, broken: BrokenUse) -> bool:
    module = resolve_use(diff.new, *broken.site, of_module=True)
    return module.kind in (values.MISSING, values.EXTERNAL)


def _cannot_exist(context: CheckContext, missing: Value) -> bool:
    """Return whether an import of something that never was in the repository must fail."""
    if not missing.exact or missing.via not in ("export", "module") or not missing.path:
        return False
    file = missing.path
    if missing.via == "export":
        if context.prover.is_assigned_to_module(missing):
            return False
        if not basename(file).startswith("__init__."):
            return True
        file = f"{dirname(file)}/{missing.name}.py"  # It could be a submodule.
    has_folder = context.diff.new.files.has_folder(dirname(file))
    if not re.fullmatch(_HAND_WRITTEN, basename(file)) or not has_folder:
        return False
    stem = file.rpartition(".")[0] if language_name(file) else file
    # Not `.so`: most projects ignore it, and an extension module shows by its source.
    endings = ("/", ".py", ".ts", ".js", ".json")
    return not context.is_hidden([stem + ending for ending in endings])


def _defined_by_subclass(graph: Graph, missing: Value) -> bool:
    """Return whether a subclass has the member. A base class may call what only they define."""
    cls, _, name = missing.name.rpartition(".")
    for subclass in graph.subclasses(node_id(missing.path, cls)) if cls else ():
        path, subclass_name = split_id(subclass)
        found = graph.linker.evaluator(path).member(
            Value(values.INSTANCE, path, subclass_name), name
        )
        if found.kind != values.MISSING:
            return True
    return False


def _undefined(missing: Value) -> str:
    if missing.via == "member":
        return f"{missing.path} has no `{missing.name}`"
    return f"`{missing.name}` is not defined or imported here"


def _message(use: facts.Use, missing: Value, was: Value | None, cause: Changed | None) -> str:
    name = f"`{missing.name}`"
    if retirement := describe_retirement(cause):
        return retirement
    if missing.via == "module":
        return f"the module {name} {'can no longer' if was else 'cannot'} be found"
    if was is None and missing.via != "export":
        owner, _, member = missing.name.rpartition(".")
        return f"`{owner}` has no `{member}`" if owner else _undefined(missing)
    if missing.via in ("name", "type"):
        return f"{name} is no longer defined or imported here"
    if ex.SUPER in use.expression.split(ex.STEP)[-2:]:
        return f"no base class has `{use.name}` any more"
    if missing.via == "package":
        return f"{name} no longer exists"
    if missing.via == "export" and missing.name == facts.DEFAULT:
        return f"{missing.path} {'no longer has a' if was else 'has no'} default export"
    if was is None:
        return f"{missing.path} has no {name}{' to import' if use.kind == 'import' else ''}"
    return f"{missing.path} no longer {'exports' if missing.via == 'export' else 'has'} {name}"
