/** Asks for the texts that the server's commands need, which LSP has no way to do. */

import * as vscode from "vscode";
import type { ExecuteCommandSignature } from "vscode-languageclient/node";
import { DISMISS, RECORD } from "./protocol";

interface Form {
  title: string;
  questions: Record<string, string>;
}

const FORMS: Record<string, Form> = {
  [RECORD]: {
    title: "Record a decision",
    questions: {
      intent: "What were you trying to achieve?",
      action: "What did you do?",
      justification: "Why this way?",
    },
  },
  [DISMISS]: {
    title: "Dismiss the finding",
    questions: { reason: "Why does it not apply?" },
  },
};

export async function executeWithAnswers(
  command: string,
  args: unknown[],
  execute: ExecuteCommandSignature,
): Promise<unknown> {
  const form = FORMS[command];
  if (!form) return execute(command, args);
  const argument = { ...(args[0] as Record<string, string>) };
  const open = Object.entries(form.questions).filter(([field]) => !argument[field]);
  for (const [index, [field, prompt]] of open.entries()) {
    const answer = await vscode.window.showInputBox({
      title: open.length > 1 ? `${form.title} (${index + 1}/${open.length})` : form.title,
      prompt,
      ignoreFocusOut: true,
      validateInput: (text) => (text.trim() ? undefined : "Write a few words, or press Escape."),
    });
    if (answer === undefined) return undefined;
    argument[field] = answer.trim();
  }
  return execute(command, [argument]);
}
