/** What codegraph adds to LSP. Paths are relative to the repository, and lines count from 1. */

import { NotificationType, RequestType } from "vscode-languageclient/node";

export const impactRequest = new RequestType<object, { repositories: Repository[] }, void>(
  "codegraph/impact",
);
export const didCheck = new NotificationType<object>("codegraph/didCheck");

export const SHOW = "codegraph.show";
export const RECORD = "codegraph.record";
export const DISMISS = "codegraph.dismiss";

/** What one of those commands is about. `uri` is any file or folder of the repository. */
export type Subject = { uri: string; target: string } | { uri: string; finding: string };

export interface Repository {
  uri: string;
  changed: Changed[];
  impacted: Reached[];
  tests: { path: string; chain: Step[] }[];
  findings: Finding[];
  partial: boolean;
}

export interface Changed {
  id: string;
  path: string;
  line: number | null;
  change: string;
}

export interface Reached {
  id: string;
  path: string | null;
  chain: Step[];
}

export interface Step {
  from: string;
  to: string;
  kind: string;
  certainty: "resolved" | "inferred" | "possible";
  path: string | null;
  line: number | null;
}

export interface Finding {
  id: string;
  kind: string;
  level: "error" | "warning";
  path: string;
  line: number;
  message: string;
}
