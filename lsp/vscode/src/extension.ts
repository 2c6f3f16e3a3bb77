/** Wires the server, the impact tree and the commands to VS Code. */

import * as vscode from "vscode";
import { ImpactView } from "./impactView";
import { DISMISS, RECORD, SHOW, type Subject } from "./protocol";
import type { Row } from "./rows";
import { Server } from "./server";

const READ_AT_START = ["codegraph.path", "codegraph.agent", "codegraph.base"];

let running: Server | undefined;

export function activate(context: vscode.ExtensionContext): void {
  const log = vscode.window.createOutputChannel("codegraph", { log: true });
  const server = new Server(languagesOf(context.extension), log);
  const run = async (command: string, subject: Subject | undefined) => {
    if (subject && (await server.ready())) await vscode.commands.executeCommand(command, subject);
  };
  const register = vscode.commands.registerCommand;
  context.subscriptions.push(
    log,
    new ImpactView(server),
    register("codegraph.restart", () => server.restart()),
    register("codegraph.openLog", () => log.show()),
    register("codegraph.showHere", () => run(SHOW, subjectAtCursor())),
    register("codegraph.recordHere", () => run(RECORD, subjectAtCursor())),
    register("codegraph.impact.show", (row: Row) => run(SHOW, row.subject)),
    register("codegraph.impact.dismiss", (row: Row) => run(DISMISS, row.subject)),
    vscode.workspace.onDidChangeConfiguration((event) => {
      if (READ_AT_START.some((name) => event.affectsConfiguration(name))) void server.restart();
    }),
  );
  running = server;
  void server.restart();
}

export async function deactivate(): Promise<void> {
  await running?.stop();
}

/** The manifest has to list the languages anyway, so they are listed only there. */
function languagesOf(extension: vscode.Extension<unknown>): string[] {
  const events: string[] = extension.packageJSON.activationEvents;
  return events.flatMap((event) => /^onLanguage:(.+)/.exec(event)?.[1] ?? []);
}

function subjectAtCursor(): Subject | undefined {
  const editor = vscode.window.activeTextEditor;
  if (!editor) return undefined;
  const { uri } = editor.document;
  return { uri: uri.toString(), target: `${uri.fsPath}:${editor.selection.active.line + 1}` };
}
