/** Finds the program that serves `codegraph lsp`. */

import { execFile } from "node:child_process";
import { homedir } from "node:os";
import * as path from "node:path";
import { promisify } from "node:util";
import * as vscode from "vscode";

export interface Program {
  command: string;
  args: string[];
}

const PROBE_MILLISECONDS = 20_000;
const IN_ENVIRONMENT = process.platform === "win32" ? "Scripts/codegraph.exe" : "bin/codegraph";

export async function locateServer(log: vscode.LogOutputChannel): Promise<Program | undefined> {
  for await (const program of candidates(log)) {
    const fault = await faultOf(program);
    log.info(`${[program.command, ...program.args].join(" ")}: ${fault ?? "found"}`);
    if (fault === undefined) return program;
  }
  return undefined;
}

export function configuredPath(): string {
  return vscode.workspace.getConfiguration("codegraph").get("path", "").trim();
}

async function* candidates(log: vscode.LogOutputChannel): AsyncGenerator<Program> {
  const folders = (vscode.workspace.workspaceFolders ?? []).map((folder) => folder.uri);
  if (configuredPath()) {
    // Falling back to another program would hide a mistake in the setting.
    yield { command: expand(configuredPath(), folders[0]?.fsPath ?? homedir()), args: ["lsp"] };
    return;
  }
  for (const folder of folders) {
    for (const environment of [".venv", "venv"]) {
      yield { command: path.join(folder.fsPath, environment, IN_ENVIRONMENT), args: ["lsp"] };
    }
  }
  for (const python of await selectedInterpreters(folders, log)) {
    // Without -P, a module in the workspace could stand in for one that the server imports.
    yield { command: python, args: ["-P", "-m", "codegraph", "lsp"] };
  }
  yield { command: "codegraph", args: ["lsp"] };
}

/** A bare name is left for the PATH to resolve. */
function expand(setting: string, folder: string): string {
  const expanded = setting
    .replace(/^~(?=[\\/])/, () => homedir())
    .replace("${workspaceFolder}", () => folder);
  return /[\\/]/.test(expanded) ? path.resolve(folder, expanded) : expanded;
}

interface PythonExtension {
  environments: {
    getActiveEnvironmentPath(folder: vscode.Uri): { path: string };
    resolveEnvironment(path: string): Promise<{ executable: { uri?: vscode.Uri } } | undefined>;
  };
}

async function selectedInterpreters(
  folders: vscode.Uri[],
  log: vscode.LogOutputChannel,
): Promise<Set<string>> {
  const interpreters = new Set<string>();
  const extension = vscode.extensions.getExtension<PythonExtension>("ms-python.python");
  if (!extension) return interpreters;
  try {
    const { environments } = await extension.activate();
    for (const folder of folders) {
      const selected = environments.getActiveEnvironmentPath(folder).path;
      const executable = (await environments.resolveEnvironment(selected))?.executable.uri;
      if (executable) interpreters.add(executable.fsPath);
    }
  } catch (error) {
    log.warn(`The Python extension named no interpreter: ${error}`);
  }
  return interpreters;
}

/** Other projects install a `codegraph` too, so being there is not enough. */
async function faultOf({ command, args }: Program): Promise<string | undefined> {
  try {
    const options = { timeout: PROBE_MILLISECONDS, windowsHide: true };
    const { stdout } = await promisify(execFile)(command, [...args, "--help"], options);
    return stdout.includes("codegraph lsp") ? undefined : "another program of that name";
  } catch (error) {
    return (error as NodeJS.ErrnoException).code === "ENOENT" ? "not there" : `${error}`.trim();
  }
}
