import type { EmbeddingsInterface } from "@langchain/core/embeddings";
import type { BaseChatModel } from "@langchain/core/language_models/chat_models";

/** A failure of codegraph, or a request that it refused. The message names the cause. */
export class CodegraphError extends Error {
  override name = "CodegraphError";

  /** @param isInvalid The request itself is wrong, so it would fail again. */
  constructor(
    message: string,
    readonly isInvalid = false,
  ) {
    super(message);
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isInvalid(error: unknown): boolean {
  return error instanceof CodegraphError && error.isInvalid;
}

/** The options for one agent. codegraph checks them, and has the defaults. */
export interface ContextGraphConfig {
  /** The reader, who also owns what is written. */
  agent?: string;
  /** A folder of the worktree that the agent works in. The default is the current one. */
  repository?: string;
  tenant?: string;
  project?: string;
  domain?: string;
  agentDescription?: string;
  baseSystemPrompt?: string;
  /** This and `allowedAgents` can narrow the sharing policy, but never widen it. */
  contextSharing?: "shared" | "selective" | "isolated";
  allowedAgents?: readonly string[];
  /** The most characters of context. */
  budget?: number;
  /** Seconds to wait for context, for a tool, or for a run to be recorded. */
  timeout?: number;
  /** A chat model that writes the text of the traces. */
  observer?: BaseChatModel;
  /** Seconds to wait for the observer. */
  observerTimeout?: number;
  /** A model for search by meaning, and the length of its vectors. */
  embedding?: { provider: EmbeddingsInterface; dimensions: number };
  /** The local program and its first arguments. The default is `codegraph` on the PATH. */
  command?: string | readonly string[];
  /** A team server to use in place of a local program. It is sent no prompt. */
  server?: { url: string; token: string };
  /** Gets each failure that the agent's run survives. The default is `console.warn`. */
  onError?: (error: CodegraphError) => void;
}
