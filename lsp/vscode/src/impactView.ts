/** The tree in the side bar, kept in step with the server. */

import * as vscode from "vscode";
import { type Row, rowsOf } from "./rows";
import type { Server } from "./server";

const ICON_COLORS: Record<string, vscode.ThemeColor> = {
  error: new vscode.ThemeColor("problemsErrorIcon.foreground"),
  warning: new vscode.ThemeColor("problemsWarningIcon.foreground"),
};

export class ImpactView implements vscode.TreeDataProvider<Row>, vscode.Disposable {
  private rows: Row[] = [];
  private latestRequest = 0;
  private readonly changed = new vscode.EventEmitter<void>();
  private readonly view: vscode.TreeView<Row>;
  private readonly subscription: vscode.Disposable;

  readonly onDidChangeTreeData = this.changed.event;

  constructor(private readonly server: Server) {
    this.view = vscode.window.createTreeView("codegraph.impact", {
      treeDataProvider: this,
      showCollapseAll: true,
    });
    this.subscription = server.onDidChange(() => this.refresh());
  }

  getChildren(parent?: Row): Row[] {
    return parent ? (parent.children ?? []) : this.rows;
  }

  getTreeItem(row: Row): vscode.TreeItem {
    const { Expanded, None } = vscode.TreeItemCollapsibleState;
    return {
      label: row.label,
      description: row.description,
      tooltip: row.tooltip,
      iconPath: row.icon && new vscode.ThemeIcon(row.icon, ICON_COLORS[row.icon]),
      collapsibleState: row.children ? Expanded : None,
      contextValue: row.subject && ("finding" in row.subject ? "finding" : "target"),
      command: row.place && openCommand(row.place),
    };
  }

  dispose(): void {
    this.subscription.dispose();
    this.view.dispose();
  }

  private async refresh(): Promise<void> {
    const request = ++this.latestRequest;
    const answer = await this.server.impact();
    if (request !== this.latestRequest) return;

    const repositories = typeof answer === "string" ? [] : answer;
    const whyEmpty =
      typeof answer === "string" ? answer : repositories.length ? "unchanged" : "noRepository";
    void vscode.commands.executeCommand("setContext", "codegraph.state", whyEmpty);
    const findings = repositories.flatMap((repository) => repository.findings).length;
    this.view.badge = { value: findings, tooltip: `Findings: ${findings}` };

    // Most keystrokes change nothing here, and a redraw closes the tooltip being read.
    const rows = rowsOf(repositories);
    if (JSON.stringify(rows) === JSON.stringify(this.rows)) return;
    this.rows = rows;
    this.changed.fire();
  }
}

function openCommand({ root, path, line }: NonNullable<Row["place"]>): vscode.Command {
  const file = vscode.Uri.joinPath(vscode.Uri.parse(root), path);
  const selection = line ? new vscode.Range(line - 1, 0, line - 1, 0) : undefined;
  return { command: "vscode.open", title: "Open", arguments: [file, { selection }] };
}
