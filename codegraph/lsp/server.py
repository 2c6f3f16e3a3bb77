"""The handlers of the protocol's methods. Each passes its request to the document's project."""

import gc
import logging
import sys
from collections.abc import Awaitable, Callable
from typing import Any, TypeVar

from lsprotocol import types as lsp
from pygls.lsp.server import LanguageServer

from codegraph import __version__
from codegraph.base.errors import CodegraphError
from codegraph.base.record import as_json
from codegraph.lsp import actions, diagnostics
from codegraph.lsp.actions import Commands
from codegraph.lsp.client import Client
from codegraph.lsp.navigation import SHOW, Navigator
from codegraph.lsp.positions import normalize_line_ends
from codegraph.lsp.project import Project
from codegraph.lsp.project_registry import Projects

T = TypeVar("T")


class Server(LanguageServer):
    """The language server, with the editor and the projects that `initialize` sets up."""

    client: Client
    projects: Projects
    agent: str | None = None

    async def navigate(
        self, uri: str, work: Callable[[Navigator, str], T], *, quick: bool = False
    ) -> T | None:
        """Run `work` with a navigator and the document's path, or return None if it cannot."""
        if not (found := self.projects.find(uri)):
            return None
        project, path = found
        worker = project.quick_worker if quick else project.slow_worker
        return await project.query(worker, lambda *state: work(Navigator(*state), path))

    async def wait_for_check(self, project: Project) -> None:
        """Wait for a pending check. Do not wait for indexing if the editor can be updated later."""
        if project.snapshots() or not self.client.accepts_updates:
            await project.is_checked.wait()


# pygls ends lines at form feeds too, so incremental changes would corrupt a buffer that has one.
server = Server("codegraph", __version__, text_document_sync_kind=lsp.TextDocumentSyncKind.Full)


def serve(agent: str | None) -> int:
    """Serve over stdio until the editor exits, and return the exit code."""
    server.agent = agent
    # Imported objects are never freed, so the garbage collector need not visit them.
    gc.freeze()
    logging.getLogger("pygls").setLevel(logging.ERROR)  # It warns of each late cancellation.
    gc.set_threshold(20_000, 20, 100)
    # Switch threads often, or the quick worker would wait for the GIL after each system call.
    sys.setswitchinterval(0.001)
    protocol, sys.stdout = sys.stdout.buffer, sys.stderr
    server.start_io(stdout=open(protocol.fileno(), "wb", closefd=False))  # noqa: SIM115
    return 0 if server.protocol._shutdown else 1


@server.feature(lsp.INITIALIZE)
def initialize(params: lsp.InitializeParams) -> None:
    raw_options = params.initialization_options
    options = dict(raw_options) if isinstance(raw_options, dict) else {}
    options["agent"] = options.get("agent") or server.agent
    server.client = Client(server, options, params.client_info.name if params.client_info else "")
    server.projects = Projects(server.client, options)
    if server.client.pulls_diagnostics:
        pull_options = lsp.DiagnosticOptions(
            inter_file_dependencies=True, workspace_diagnostics=True, identifier=diagnostics.SOURCE
        )
        server.feature(lsp.TEXT_DOCUMENT_DIAGNOSTIC, pull_options)(pull_document)
        server.feature(lsp.WORKSPACE_DIAGNOSTIC)(pull_workspace)


@server.feature(lsp.INITIALIZED)
def initialized(_: lsp.InitializedParams) -> None:
    folders = [folder.uri for folder in server.workspace.folders.values()]
    for uri in filter(None, folders or [server.workspace.root_uri]):
        server.projects.add_folder(uri)


@server.feature(lsp.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS)
def did_change_workspace_folders(params: lsp.DidChangeWorkspaceFoldersParams) -> None:
    for folder in params.event.added:
        server.projects.add_folder(folder.uri)
    for folder in params.event.removed:
        server.projects.remove_folder(folder.uri)
    for document in server.workspace.text_documents.values():
        _update_buffer(document.uri, document.source)


def _update_buffer(uri: str, text: str) -> None:
    if found := server.projects.find(uri, opening=True):
        project, path = found
        project.update_buffer(path, normalize_line_ends(text))


@server.feature(lsp.TEXT_DOCUMENT_DID_OPEN)
def did_open(params: lsp.DidOpenTextDocumentParams) -> None:
    _update_buffer(params.text_document.uri, params.text_document.text)
    if found := server.projects.find(params.text_document.uri):
        project, path = found
        project.record_usage(path)


@server.feature(lsp.TEXT_DOCUMENT_DID_CHANGE)
def did_change(params: lsp.DidChangeTextDocumentParams) -> None:
    for change in params.content_changes[-1:]:
        _update_buffer(params.text_document.uri, change.text)


@server.feature(lsp.TEXT_DOCUMENT_DID_SAVE)
@server.feature(lsp.TEXT_DOCUMENT_DID_CLOSE)
def did_save_or_close(
    params: lsp.DidSaveTextDocumentParams | lsp.DidCloseTextDocumentParams,
) -> None:
    if found := server.projects.find(params.text_document.uri):
        project, path = found
        project.release_buffer(path)


async def pull_document(params: lsp.DocumentDiagnosticParams) -> lsp.DocumentDiagnosticReport:
    if not (found := server.projects.find(params.text_document.uri)):
        return lsp.RelatedFullDocumentDiagnosticReport([])
    project, path = found
    await server.wait_for_check(project)
    report = lsp.RelatedFullDocumentDiagnosticReport(project.diagnostics.get(path, []))
    if server.client.supports("text_document.diagnostic.related_document_support"):
        positions = project.positions()
        report.related_documents = {
            positions.uri(other): lsp.FullDocumentDiagnosticReport(
                project.diagnostics.get(other, [])
            )
            for other in sorted(project.paths_ever_reported - {path})
        }
    return report


async def pull_workspace(params: lsp.WorkspaceDiagnosticParams) -> lsp.WorkspaceDiagnosticReport:
    by_uri: dict[str, list[lsp.Diagnostic]] = {}
    for project in server.projects:
        await server.wait_for_check(project)
        positions = project.positions()
        # A file whose findings are gone needs an empty report.
        by_uri |= {positions.uri(path): [] for path in project.paths_ever_reported}
        by_uri |= {positions.uri(path): items for path, items in project.diagnostics.items()}
    reports = (
        lsp.WorkspaceFullDocumentDiagnosticReport(uri, items) for uri, items in by_uri.items()
    )
    return lsp.WorkspaceDiagnosticReport(list(reports))


@server.feature(lsp.TEXT_DOCUMENT_HOVER)
async def hover(params: lsp.HoverParams) -> lsp.Hover | None:
    uri, markdown = params.text_document.uri, server.client.supports_markdown
    answer = await server.navigate(
        uri,
        lambda navigator, path: navigator.hover(path, params.position, markdown=markdown),
        quick=True,
    )
    result, later = answer or (None, None)
    if later and (found := server.projects.find(uri)):
        project, _ = found
        project.prepare_next_hover(later)
    return result


@server.feature(lsp.TEXT_DOCUMENT_CODE_LENS)
async def code_lenses(params: lsp.CodeLensParams) -> list[lsp.CodeLens]:
    return await server.navigate(params.text_document.uri, Navigator.lenses) or []


@server.feature(lsp.CODE_LENS_RESOLVE)
async def resolve_lens(lens: lsp.CodeLens) -> lsp.CodeLens:
    if lens.command is None and isinstance(lens.data, dict):
        await server.navigate(
            str(lens.data.get("uri")), lambda navigator, _: navigator.resolve_lens(lens)
        )
    lens.command = lens.command or lsp.Command(title="", command="")
    return lens


@server.feature(lsp.TEXT_DOCUMENT_REFERENCES)
async def references(params: lsp.ReferenceParams) -> list[lsp.Location] | None:
    include_declaration = params.context.include_declaration
    return await server.navigate(
        params.text_document.uri,
        lambda navigator, path: navigator.references(
            path, params.position, include_declaration=include_declaration
        ),
    )


@server.feature(lsp.TEXT_DOCUMENT_PREPARE_CALL_HIERARCHY)
async def prepare_call_hierarchy(
    params: lsp.CallHierarchyPrepareParams,
) -> list[lsp.CallHierarchyItem] | None:
    uri = params.text_document.uri
    return (
        await server.navigate(
            uri,
            lambda navigator, path: navigator.prepare_call_hierarchy(path, params.position),
            quick=True,
        )
        or None
    )


@server.feature(lsp.CALL_HIERARCHY_INCOMING_CALLS)
async def incoming_calls(
    params: lsp.CallHierarchyIncomingCallsParams,
) -> list[lsp.CallHierarchyIncomingCall] | None:
    return await server.navigate(
        params.item.uri, lambda navigator, _: navigator.incoming_calls(str(params.item.data))
    )


@server.feature(lsp.CALL_HIERARCHY_OUTGOING_CALLS)
async def outgoing_calls(
    params: lsp.CallHierarchyOutgoingCallsParams,
) -> list[lsp.CallHierarchyOutgoingCall] | None:
    return await server.navigate(
        params.item.uri, lambda navigator, _: navigator.outgoing_calls(str(params.item.data))
    )


@server.feature(lsp.TEXT_DOCUMENT_CODE_ACTION)
async def code_actions(params: lsp.CodeActionParams) -> list[lsp.CodeAction]:
    if not (found := server.projects.find(params.text_document.uri)):
        return []
    (project, path), line = found, params.range.start.line + 1
    enclosing = None
    # An editor asks by itself at each move of the cursor, and would show a bulb for any answer.
    if params.context.trigger_kind != lsp.CodeActionTriggerKind.Automatic:
        enclosing = await project.query(
            project.quick_worker,
            lambda engine, snapshots, _: engine.enclosing_node(snapshots, path, line),
        )
    only = params.context.only
    offered = actions.build_code_actions(project, path, params.range, enclosing)
    return [action for action in offered if not only or action.kind in only]


def _register_command(
    name: str, run: Callable[[Commands, dict[str, Any]], Awaitable[object]]
) -> None:
    """Register a command, so that its errors are shown in the editor."""

    async def handle(*arguments: Any) -> object:
        argument = arguments[0] if arguments and isinstance(arguments[0], dict) else {}
        try:
            if not (found := server.projects.find(str(argument.get("uri")))):
                raise CodegraphError(f"{name} needs the `uri` of a file in a repository.")
            project, _ = found
            return await run(Commands(project, server.client), argument)
        except (CodegraphError, OSError) as error:
            server.client.show_message(str(error), lsp.MessageType.Error)
            return None

    server.command(name)(handle)


_register_command(SHOW, Commands.show)
_register_command(actions.RECORD, Commands.record)
_register_command(actions.DISMISS, Commands.dismiss)


@server.feature("codegraph/impact")
async def impact(_: Any) -> dict[str, Any]:
    """Return the findings and the impact of each worktree's change, for the editor's tree view."""
    reports = ((project, project.report) for project in server.projects)
    return {
        "repositories": [
            {"uri": project.positions().uri(""), "findings": as_json(project.findings)}
            | as_json(report.summary)
            for project, report in reports
            if report
        ]
    }
