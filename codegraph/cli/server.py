"""The commands that run and administer the team server. They need no repository."""

import gc
import os
from argparse import ArgumentParser, Namespace
from contextlib import AbstractContextManager
from importlib.util import find_spec
from pathlib import Path
from typing import TYPE_CHECKING

from codegraph import settings
from codegraph.base.errors import UserError, install_hint
from codegraph.base.record import as_json
from codegraph.cli.options import Action, at_least, show, show_line
from codegraph.cli.terminal import warn, write_json
from codegraph.model.traces import ImportReport
from codegraph.render.terminal import Page, bold, dim
from codegraph.settings import AgentSettings, Settings

if TYPE_CHECKING:
    from codegraph.server.admin import Administration, AuditRecord, Token

_PROJECT_EXAMPLE = "--tenant acme --project shop"


def serve_command(parser: ArgumentParser) -> Action:
    _add_database_option(parser, "--database postgresql://codegraph@db/codegraph", "--host 0.0.0.0")
    add = parser.add_argument
    add("--host", default="127.0.0.1", help="the address to listen on; default: 127.0.0.1")
    add("--port", type=at_least(0), default=8377, metavar="N", help="0 picks one; default: 8377")
    add("--model", metavar="NAME", help="embedding model: a Hugging Face name, a folder, or off")
    for name, minimum, default, help_text in (
        ("rate", 0, 6000, "requests a minute for each token; 0 for no limit"),
        ("megabytes", 1, 32, "the maximum size of a request"),
        ("connections", 1, 8, "concurrent requests, each with its own database connection"),
    ):
        help_text += f"; default: {default}"
        add(f"--{name}", type=at_least(minimum), default=default, metavar="N", help=help_text)

    def run(options: Namespace) -> None:
        url = _database_url(options)
        from codegraph.server.access import Limits
        from codegraph.server.process import serve

        gc.freeze()
        gc.set_threshold(20_000, 10, 10)  # A server runs for long, so it must collect garbage.
        limits = Limits(options.rate, options.megabytes, options.connections)
        serve(url, options.host, options.port, limits, options.model, _print_address)

    return run


def _print_address(address: str) -> None:
    print(f"Serving on {address}", flush=True)


def token_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "verb", choices=("create", "list", "revoke"), help="create prints the token, once"
    )
    parser.add_argument("token", nargs="?", metavar="TOKEN", help="for revoke: the token or its id")
    _add_project_options(
        parser, f"create {_PROJECT_EXAMPLE} --agent qa", "list", "revoke k-3fa9c1d2e0b4"
    )
    parser.add_argument("--agent", metavar="NAME", help="the token's agent; `team` for people")

    def run(options: Namespace) -> None:
        if options.token and options.verb != "revoke":
            raise UserError(f"`codegraph token {options.verb}` takes only options.")
        if options.verb == "revoke" and not (options.token or options.agent):
            raise UserError("Give the token or its id.", hint="`codegraph token list` has the ids.")
        if options.verb != "list" and not options.token:
            _require(options, "tenant", "project", "agent")
        project, token = (options.tenant, options.project), None
        with _open_admin(options) as admin:
            if options.verb == "create":
                token, created = admin.create_token(*project, options.agent)
                is_first = len(admin.tokens(*project)) == 1
            elif options.verb == "list":
                found = admin.tokens(*project)
            elif options.token:
                found = [admin.revoke_token(options.token)]
            else:
                found = admin.revoke_tokens_of(*project, options.agent)
        if token:
            if is_first:
                warn(f"{created.tenant}/{created.project} is a new project.")
            show_line(options, {"token": token, **as_json(created)}, token)
        else:
            show(options, {"tokens": found}, lambda page: _write_tokens(page, found))

    return run


def _write_tokens(page: Page, tokens: "list[Token]") -> None:
    if not tokens:
        page.line("There are no tokens.")
    page.columns(
        [
            (
                [each.id, f"  {each.tenant}/{each.project}  ", bold(each.agent)],
                [f"revoked {each.revoked}" if each.revoked else dim(f"since {each.created}")],
            )
            for each in tokens
        ]
    )


def policy_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "verb",
        choices=("show", "set", "load"),
        help="print the policy, set one agent's, or replace all of it",
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="for load: a codegraph.toml")
    set_example = f"set {_PROJECT_EXAMPLE} --agent security --sharing isolated"
    _add_project_options(
        parser, set_example, f"load codegraph.toml {_PROJECT_EXAMPLE}", f"show {_PROJECT_EXAMPLE}"
    )
    add = parser.add_argument_group("options for set").add_argument
    add("--agent", metavar="NAME", help="the agent whose policy to set")
    add("--sharing", choices=settings.SHARING, help="whom it sees: everyone, a list, or no one")
    add(
        "--allow", action="append", metavar="NAME", help="an agent it sees if selective; repeatable"
    )
    add(
        "--email", action="append", metavar="ADDRESS", help="an address it commits with; repeatable"
    )

    def run(options: Namespace) -> None:
        agent_options = ("agent", "sharing") if options.verb == "set" else ()
        _require(options, "tenant", "project", *agent_options)
        _require_file(options, "load")
        if options.allow and options.sharing != "selective":
            raise UserError("--allow goes with --sharing selective.")
        project = (options.tenant, options.project)
        with _open_admin(options) as admin:
            if options.verb == "set":
                allowed, emails = frozenset(options.allow or ()), frozenset(options.email or ())
                policy = admin.set_agent(
                    *project, options.agent, AgentSettings(options.sharing, allowed, emails)
                )
            elif options.verb == "load":
                loaded = settings.parse_settings(_read_file(options), options.file)
                policy = admin.change_policy(*project, lambda _: loaded)
            else:
                policy = admin.policy(*project)
        _show_policy(options, policy)

    return run


def _show_policy(options: Namespace, policy: Settings) -> None:
    """Print a policy as `codegraph.toml` tables, so that it can be edited and loaded again."""
    import tomlkit

    agents = {
        name: {
            "sharing": each.sharing,
            **({"allowed_agents": sorted(each.allowed_agents)} if each.allowed_agents else {}),
            **({"emails": sorted(each.emails)} if each.emails else {}),
        }
        for name, each in sorted(policy.agents.items())
    }
    tables = {
        "retention": {"days": policy.retention_days},
        "sharing": {"default": policy.default_sharing},
        **({"agents": agents} if agents else {}),
    }
    show(options, tables, lambda page: page.write(tomlkit.dumps(tables).splitlines()))


def admin_command(parser: ArgumentParser) -> Action:
    parser.add_argument(
        "verb",
        choices=("audit", "export", "import", "expire"),
        help="export and import need a project",
    )
    parser.add_argument("file", nargs="?", metavar="FILE", help="the export to import")
    transfer_examples = (
        f"export {_PROJECT_EXAMPLE} > memory.jsonl",
        f"import memory.jsonl {_PROJECT_EXAMPLE}",
    )
    _add_project_options(parser, "audit --tenant acme", *transfer_examples, "expire")
    help_text = "how much of the audit log to show; 0 shows all; default: 50"
    parser.add_argument("--limit", type=at_least(0), default=50, metavar="N", help=help_text)

    def run(options: Namespace) -> None:
        _require_file(options, "import")
        if options.verb in ("export", "import"):
            _require(options, "tenant", "project")
        verbs = {"audit": _audit, "export": _export, "import": _import, "expire": _expire}
        verbs[options.verb](options)

    return run


def _audit(options: Namespace) -> None:
    def line(each: "AuditRecord") -> str:
        who = f"{each.agent} ({each.token})" if each.agent else "administrator"
        return f"{each.time}  {each.tenant}/{each.project}  {who}  {each.action}  {each.detail}"

    with _open_admin(options) as admin:
        found = admin.audit_log(options.tenant, options.project, options.limit)
    show(options, {"events": found}, lambda page: page.write(map(line, found)))


def _export(options: Namespace) -> None:
    with _open_admin(options) as admin:
        lines = admin.export_memory(options.tenant, options.project)
    write_json(lines)


def _import(options: Namespace) -> None:
    file = Path(options.folder, options.file)
    with _open_admin(options) as admin:
        imported, skipped = admin.import_memory(options.tenant, options.project, file)
    message = f"Entries imported: {imported}. Skipped: {skipped}."
    show_line(options, ImportReport(imported=imported, skipped=skipped), message)


def _expire(options: Namespace) -> None:
    with _open_admin(options) as admin:
        erased = admin.expire(options.tenant, options.project)
    show_line(options, {"expired": erased}, f"Entries erased: {erased}.")


def _add_database_option(parser: ArgumentParser, *examples: str) -> None:
    help_text = "PostgreSQL's URL; default: $CODEGRAPH_DATABASE"
    parser.add_argument("--database", metavar="URL", help=help_text)
    parser.epilog = "Examples:\n" + "\n".join(f"  {parser.prog} {each}" for each in examples)


def _add_project_options(parser: ArgumentParser, *examples: str) -> None:
    _add_database_option(parser, *examples)
    parser.add_argument("--tenant", metavar="NAME", help="the organisation")
    parser.add_argument("--project", metavar="NAME", help="one of its projects")
    parser.add_argument("--format", choices=("text", "json"), default="text", help="default: text")


def _require(options: Namespace, *names: str) -> None:
    """Raise an error that names each of these options that was not given."""
    if missing := [f"--{name}" for name in names if getattr(options, name) is None]:
        raise UserError(f"`{options.verb}` needs {', '.join(missing)}.")


def _require_file(options: Namespace, verb: str) -> None:
    """Raise an error unless a FILE is given with this verb, and only with it."""
    if (options.verb == verb) != (options.file is not None):
        raise UserError(f"`{verb}` needs a FILE, and the other actions take none.")


def _read_file(options: Namespace) -> bytes:
    try:
        return Path(options.folder, options.file).read_bytes()
    except OSError as error:
        raise UserError(f"{options.file} cannot be read: {error.strerror}.") from None


def _database_url(options: Namespace) -> str:
    """Return the database's URL, after checking that the `server` extra is installed."""
    if not all(map(find_spec, ("psycopg", "psycopg_pool", "starlette", "uvicorn"))):
        raise UserError("The team server is not installed.", hint=install_hint("server"))
    url = os.environ.get("CODEGRAPH_DATABASE") if options.database is None else options.database
    if not url:
        raise UserError("Name the database, with --database URL or $CODEGRAPH_DATABASE.")
    return url


def _open_admin(options: Namespace) -> "AbstractContextManager[Administration]":
    url = _database_url(options)
    from codegraph.server.admin import administering

    return administering(url)
