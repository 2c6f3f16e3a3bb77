/** Keeps the text of prompts on this machine. Every request to the team server passes here. */

import type { Message, Opaque } from "./protocol.js";

// Any other argument of a tool may be the user's words, or the prompt of another agent.
const NAMES_CODE_OR_READERS = /path|file|target|symbol|command|cmd|patch|diff|visible_to/i;

interface Request {
  method: string;
  options?: Opaque;
  messages?: Message[];
  missed?: Message[];
  notes?: Opaque;
  arguments?: unknown;
}

/** Return the request with only the agent's side of the conversation. */
export function withoutPrompts(request: Request): Request {
  const { options, messages, missed, notes, arguments: given } = request;
  return {
    ...request,
    options: { ...options, base_system_prompt: undefined, agent_description: undefined },
    messages: messages?.filter(isAgents).map(withOnlyNamesOfCode),
    missed: missed?.filter(isAgents),
    // A checkpoint may have the notes of a run that began with a local codegraph.
    notes: notes?.run ? { ...notes, run: { ...notes.run, query: "" } } : notes,
    // The server's tools do not ask for `query`, which is what the user said, but a model may.
    arguments: isObject(given) ? { ...given, query: undefined } : given,
  };
}

function isAgents({ type }: Message): boolean {
  return type === "ai" || type === "tool";
}

function withOnlyNamesOfCode(message: Message): Message {
  const calls = message.tool_calls?.map((call) => ({ ...call, args: namesIn(call.args) }));
  return { ...message, tool_calls: calls };
}

function namesIn(given: Opaque): Opaque {
  const keep = (key: string, value: unknown): unknown => {
    if (Array.isArray(value)) return value.map((each) => keep(key, each));
    if (isObject(value)) return namesIn(value);
    return NAMES_CODE_OR_READERS.test(key) ? value : null;
  };
  return Object.fromEntries(Object.entries(given).map(([key, value]) => [key, keep(key, value)]));
}

function isObject(value: unknown): value is Opaque {
  return typeof value === "object" && value !== null && !Array.isArray(value);
}
