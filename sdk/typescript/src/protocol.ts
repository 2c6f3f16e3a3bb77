/** The requests that codegraph answers. Their other side is agents/middleware/requests.py. */

import type { JSONSchema } from "@langchain/core/utils/json_schema";

export const PROTOCOL = 1;

/** State that codegraph hands out and gets back. The SDK never looks inside. */
export type Opaque = Record<string, unknown>;

/** What codegraph showed, noted where no model reads: a tool's artifact, or a reply's metadata. */
export type Marks = Record<string, unknown>;

export interface Message {
  type: string;
  id: string | null;
  text: string;
  marks: Marks;
  is_generated?: boolean;
  reasoning?: string[];
  tool_calls?: { id: string | null; name: string; args: Record<string, unknown> }[];
  tool_call_id?: string;
  name?: string;
  is_error?: boolean;
}

/** What is kept in the agent's state, so that any process can carry a run on. */
export interface RunState {
  /** It is unset between runs. `follows` is the id of the previous turn's last message. */
  start?: { session: string; started: number; follows: string | null };
  /** The marked messages of the requests that failed since the last one that worked. */
  missed: Message[];
  notes?: Opaque;
}

/** A run with the same `key` is stored once, however often it is sent. */
export interface FinishedRun extends RunState {
  messages: Message[];
  key: string;
  is_last_try?: boolean;
}

export interface ToolDescription {
  name: string;
  description: string;
  schema: JSONSchema;
}

/** A decision: what was done to some code, and why. It has the keys of `show --format json`. */
export interface Trace {
  id: string;
  intent: string;
  action: string;
  justification: string | null;
  constraints: { type: string; text: string }[];
  concepts: string[];
  agent: string;
  status: string;
  confidence: number;
  anchors: { id: string; path: string; line: number | null }[];
  created: string;
  [key: string]: unknown;
}

export type Outcome = "promoted" | "pruned" | "skills";

/** For each method, its arguments and its result. */
export interface Methods {
  describe: [object, { tools: ToolDescription[] }];
  context: [RunState & { messages: Message[] }, { text: string; marks: Marks; notes: Opaque }];
  record: [FinishedRun, { trace: string | null; notes: Opaque }];
  tool: [
    { name: string; arguments: unknown; session: string | null },
    { text: string; marks: Marks },
  ];
  validate: [{ trace: string; success: boolean; evidence?: string }, { trace: Trace }];
  evolve: [{ outcome: Outcome; unreported: Opaque }, { names: string[]; unreported: Opaque }];
}

/** `unfinished` means that codegraph stopped waiting for work that goes on. */
export type Reply =
  | { result: unknown }
  | { error: string; invalid?: boolean; unfinished?: boolean };

/** Carries a request's JSON to codegraph. It throws a `CodegraphError` if no reply comes. */
export interface Transport {
  send(body: string, isLastTry: boolean): Promise<Reply>;
  close(): Promise<void>;
}
