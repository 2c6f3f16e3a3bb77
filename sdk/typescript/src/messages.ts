/** Converts LangChain's messages to the form that codegraph reads. */

import { AIMessage, type BaseMessage, ToolMessage } from "@langchain/core/messages";
import type { Marks, Message } from "./protocol.js";

export function readMessage(message: BaseMessage): Message {
  const { type, id = null } = message;
  if (ToolMessage.isInstance(message)) {
    const isError = message.status === "error";
    return {
      type,
      id,
      // An answer may be a whole file, and codegraph reads only failures.
      text: isError ? message.text : "",
      marks: marksIn(message.artifact),
      tool_call_id: message.tool_call_id,
      name: message.name,
      is_error: isError,
    };
  }
  const common = { type, id, text: message.text, marks: marksIn(message.response_metadata) };
  if (!AIMessage.isInstance(message)) {
    return { ...common, is_generated: "lc_source" in message.additional_kwargs };
  }
  return {
    ...common,
    reasoning: message.contentBlocks.flatMap((block) =>
      block.type === "reasoning" && typeof block.reasoning === "string" ? [block.reasoning] : [],
    ),
    tool_calls: message.tool_calls?.map(({ id = null, name, args }) => ({ id, name, args })),
  };
}

/** Return the messages that have marks, each once, with nothing but those marks. */
export function onlyMarks(messages: readonly Message[]): Message[] {
  const marked = messages.filter(({ marks }) => Object.keys(marks).length > 0);
  const byMarks = new Map(marked.map((each) => [JSON.stringify(each.marks), each]));
  return [...byMarks.values()].map(({ type, id, marks }) => ({ type, id, text: "", marks }));
}

function marksIn(metadata: unknown): Marks {
  if (typeof metadata !== "object" || metadata === null || ArrayBuffer.isView(metadata)) return {};
  return Object.fromEntries(Object.entries(metadata).filter(([key]) => /^codegraph_/.test(key)));
}
