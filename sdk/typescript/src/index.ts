/** codegraph's middleware, tools and lifecycle for LangChain.js agents. */

import type { DynamicStructuredTool } from "@langchain/core/tools";
import { Client } from "./client.js";
import { type ContextGraphConfig, isInvalid } from "./config.js";
import { LOCAL_TOOLS, SERVER_TOOLS } from "./known-tools.js";
import { Lifecycle } from "./lifecycle.js";
import { buildMiddleware } from "./middleware.js";
import { buildTool } from "./tools.js";

export { CodegraphError, type ContextGraphConfig } from "./config.js";
export type { Trace } from "./protocol.js";
export type { Lifecycle };

/** The middleware, tools and lifecycle of one agent. Any number of runs may use it at once. */
export interface ContextGraph {
  middleware: [ReturnType<typeof buildMiddleware>];
  tools: DynamicStructuredTool[];
  lifecycle: Lifecycle;
  /** Wait for pending writes, and end the local process. A program that exits can skip this. */
  close(): Promise<void>;
}

/**
 * Create the `ContextGraph` of one agent. An invalid option or repository throws.
 *
 * If codegraph cannot be reached, `onError` is told. The middleware, the tools and the lifecycle
 * try again at each call.
 */
export async function createContextGraph(config: ContextGraphConfig = {}): Promise<ContextGraph> {
  const client = new Client(config);
  const { tools } = await client.ask("describe", {}).catch(async (error: unknown) => {
    if (isInvalid(error)) {
      await client.close();
      throw error;
    }
    client.report("the agent starts without memory", error);
    return { tools: config.server ? SERVER_TOOLS : LOCAL_TOOLS };
  });
  return {
    middleware: [buildMiddleware(client, config)],
    tools: tools.map((described) => buildTool(client, described)),
    lifecycle: new Lifecycle(client),
    close: () => client.close(),
  };
}
