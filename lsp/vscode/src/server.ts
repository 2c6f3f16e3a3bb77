/** Starts, restarts and stops the one server that all workspace folders share. */

import * as vscode from "vscode";
import { LanguageClient, type LanguageClientOptions, State } from "vscode-languageclient/node";
import { configuredPath, locateServer } from "./locate";
import { executeWithAnswers } from "./prompts";
import { didCheck, impactRequest, type Repository } from "./protocol";

/** Why there is no impact to show. The view's texts in package.json go by these names. */
export type Outage = "starting" | "missing" | "failed";

export class Server {
  private client: LanguageClient | undefined;
  private outage: Outage = "starting";
  private lastTransition: Promise<void> = Promise.resolve();
  private readonly changed = new vscode.EventEmitter<void>();

  /** Fires when `impact` may have a new answer. */
  readonly onDidChange = this.changed.event;

  constructor(
    private readonly languages: string[],
    private readonly log: vscode.LogOutputChannel,
  ) {}

  restart(): Promise<void> {
    return this.inTurn(async () => {
      await this.disposeClient();
      await this.startClient();
    });
  }

  stop(): Promise<void> {
    return this.inTurn(() => this.disposeClient());
  }

  /** Whether the server's commands exist now. If not, the user is told why. */
  async ready(): Promise<boolean> {
    await this.lastTransition;
    if (this.client?.isRunning()) return true;
    void this.explainOutage();
    return false;
  }

  async impact(): Promise<Repository[] | Outage> {
    const client = this.client;
    if (!client?.isRunning()) return this.outage;
    try {
      return (await client.sendRequest(impactRequest, {})).repositories;
    } catch (error) {
      if (client !== this.client) return "starting";
      this.log.error(`The request for the impact failed: ${error}`);
      return "failed";
    }
  }

  /** Two clients at once would both register the server's commands. */
  private inTurn(transition: () => Promise<void>): Promise<void> {
    this.lastTransition = this.lastTransition.then(transition).catch((error) => {
      this.log.error(`${error}`);
      this.report("failed");
    });
    return this.lastTransition;
  }

  private async startClient(): Promise<void> {
    this.report("starting");
    const program = await locateServer(this.log);
    if (!program) {
      this.report("missing");
      void this.explainOutage();
      return;
    }
    const client = new LanguageClient("codegraph", "codegraph", program, this.clientOptions());
    this.client = client;
    client.onNotification(didCheck, () => this.changed.fire());
    client.onDidChangeState(({ newState }) => {
      if (client === this.client) this.report(newState === State.Stopped ? "failed" : "starting");
    });
    await client.start();
  }

  private async disposeClient(): Promise<void> {
    const client = this.client;
    this.client = undefined;
    // A client whose server has crashed or hangs refuses to stop; it is dropped all the same.
    await client?.dispose().catch((error) => this.log.warn(`${error}`));
  }

  private clientOptions(): LanguageClientOptions {
    const settings = vscode.workspace.getConfiguration("codegraph");
    return {
      documentSelector: this.languages.map((language) => ({ scheme: "file", language })),
      outputChannel: this.log,
      middleware: { executeCommand: executeWithAnswers },
      initializationOptions: {
        agent: settings.get("agent") || undefined,
        base: settings.get("base") || undefined,
        notify: true,
        // To pull the findings of closed files, the client library would poll every two seconds.
        diagnostics: "push",
      },
    };
  }

  private report(outage: Outage): void {
    this.outage = outage;
    this.changed.fire();
  }

  private async explainOutage(): Promise<void> {
    const ways: Record<string, string[]> = {
      "Try Again": ["codegraph.restart"],
      "Set the Path": ["workbench.action.openSettings", "codegraph.path"],
      "Open the Log": ["codegraph.openLog"],
    };
    const message = this.outage === "missing" ? howToInstall() : "codegraph is not running.";
    const choice = await vscode.window.showWarningMessage(message, ...Object.keys(ways));
    const [command, ...args] = ways[choice ?? ""] ?? [];
    if (command) await vscode.commands.executeCommand(command, ...args);
  }
}

function howToInstall(): string {
  return configuredPath()
    ? `The setting codegraph.path names "${configuredPath()}", which does not run "codegraph lsp".`
    : 'codegraph was not found. Install it with "pipx install ." in a clone of its repository, ' +
        "or give pipx the git URL. The distribution is codegraph-context; the packages called " +
        "codegraph on PyPI and npm are other projects.";
}
