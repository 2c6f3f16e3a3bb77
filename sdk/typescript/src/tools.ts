/** Wraps the tools that codegraph describes as LangChain tools. */

import { ToolMessage } from "@langchain/core/messages";
import { DynamicStructuredTool, type ToolRunnableConfig } from "@langchain/core/tools";
import type { Client } from "./client.js";
import { isInvalid, messageOf } from "./config.js";
import { sessionOf, type State } from "./middleware.js";
import type { ToolDescription } from "./protocol.js";

export function buildTool(client: Client, described: ToolDescription): DynamicStructuredTool {
  const { name } = described;

  async function call(given: unknown, session: string | null) {
    try {
      const { text, marks } = await client.ask("tool", { name, arguments: given, session });
      return { content: text, artifact: marks, status: "success" as const };
    } catch (error) {
      // A wrong call is for the model to mend, and no news for the program.
      if (!isInvalid(error)) client.report(`the tool ${name} failed`, error);
      return { content: messageOf(error), status: "error" as const };
    }
  }

  async function func(given: unknown, _: unknown, config: ToolConfig = {}) {
    const session = config.state?._codegraph?.start?.session ?? sessionOf(config) ?? null;
    const answer = await call(given, session);
    const id = config.toolCall?.id;
    return id ? new ToolMessage({ ...answer, name, tool_call_id: id }) : answer.content;
  }

  // The model is shown the schema, but codegraph checks the call. It accepts more than the schema
  // does, and its errors say how to call again.
  const tool = new DynamicStructuredTool({ ...described, func });
  const unchecked = new DynamicStructuredTool({ ...described, func, schema: { type: "object" } });
  return Object.assign(tool, { call: unchecked.call.bind(unchecked) });
}

type ToolConfig = ToolRunnableConfig & { state?: State };
