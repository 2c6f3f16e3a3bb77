/**
 * The middleware that adds context before each model call, and records a trace after the run.
 *
 * It keeps no state of a run. That is all in the graph's state, so runs that overlap cannot mix.
 * It has no `wrapToolCall`, since with one LangChain ends the run when any tool throws.
 */

import { randomBytes, randomUUID } from "node:crypto";
import { AIMessage, type BaseMessage, SystemMessage } from "@langchain/core/messages";
import { Command, ReducedValue, StateSchema } from "@langchain/langgraph";
import { createMiddleware } from "langchain";
import { z } from "zod";
import type { Client } from "./client.js";
import type { ContextGraphConfig } from "./config.js";
import { onlyMarks, readMessage } from "./messages.js";
import type { Marks, Message, RunState } from "./protocol.js";

const stateSchema = new StateSchema({
  // Middleware further out may call the model twice in one step, which a plain value forbids.
  _codegraph: new ReducedValue(z.custom<RunState>().optional(), { reducer: (_, next) => next }),
  /** The id of the run's trace, or null if it got none. */
  codegraphTrace: z.string().nullable().default(null),
});

/** The part of the agent's state that codegraph reads. */
export interface State {
  messages: BaseMessage[];
  _codegraph?: RunState;
}

interface Runtime {
  configurable?: { thread_id?: unknown };
}

export function buildMiddleware(client: Client, config: ContextGraphConfig) {
  const { baseSystemPrompt, agentDescription, domain } = config;
  const role = agentDescription && `Your role: ${agentDescription}`;
  const opening = [baseSystemPrompt, role, domain && `Your domain: ${domain}`];

  async function fetchContext(run: RunState, messages: Message[]) {
    try {
      const { text, marks, notes } = await client.ask("context", { ...run, messages });
      return { text, marks, updated: { ...run, notes, missed: [] } };
    } catch (error) {
      client.report("this model call has no context", error);
      return { text: "", marks: {}, updated: withMissed(run, messages) };
    }
  }

  return createMiddleware({
    name: "ContextGraphMiddleware",
    stateSchema,

    beforeAgent: (state, runtime) => ({ _codegraph: newRun(state, runtime), codegraphTrace: null }),

    wrapModelCall: async (request, handler) => {
      const { state, runtime } = request;
      const run = currentRun(state, runtime);
      const { text, marks, updated } = await fetchContext(run, state.messages.map(readMessage));
      // What changes from call to call comes last, so a provider can cache all before it.
      const prompt = [...opening, text].filter(Boolean).join("\n\n");
      const systemMessage = withText(request.systemMessage, prompt);
      const response = await handler({ ...request, systemMessage });
      if (AIMessage.isInstance(response)) {
        addMarks([response], marks);
        return new Command({ update: { _codegraph: updated } });
      }
      // A structured response cannot come with an update, so only its marks say what was shown.
      addMarks((response as Partial<State>).messages ?? [], marks);
      return response;
    },

    afterAgent: async (state, runtime) => {
      const run = currentRun(state, runtime);
      const messages = state.messages.map(readMessage);
      try {
        const { trace, notes } = await client.record({ ...run, messages, key: randomUUID() });
        return { _codegraph: { notes, missed: [] }, codegraphTrace: trace };
      } catch (error) {
        client.report("this run may not be recorded yet", error);
        return { _codegraph: { ...withMissed(run, messages), start: undefined } };
      }
    },
  });
}

/** Return the session of a run, or of a tool that is called without the middleware. */
export function sessionOf(runtime: Runtime): string | undefined {
  return String(runtime.configurable?.thread_id ?? "") || process.env.CODEGRAPH_SESSION;
}

function newRun(state: State, runtime: Runtime): RunState {
  const start = {
    session: sessionOf(runtime) || `run-${randomBytes(6).toString("hex")}`,
    started: Date.now() / 1000,
    follows: state.messages.findLast(({ type }) => type === "ai" || type === "tool")?.id ?? null,
  };
  return { missed: [], ...state._codegraph, start };
}

/** Return the current run, or a new one if an earlier middleware skipped `beforeAgent`. */
function currentRun(state: State, runtime: Runtime): RunState {
  return state._codegraph?.start ? state._codegraph : newRun(state, runtime);
}

function withMissed(run: RunState, messages: Message[]): RunState {
  return { ...run, missed: onlyMarks([...run.missed, ...messages]) };
}

/** Without a checkpointer, only the messages tell the next turn what this one was shown. */
function addMarks(messages: BaseMessage[], marks: Marks): void {
  for (const reply of messages.filter(({ type }) => type === "ai")) {
    reply.response_metadata = { ...reply.response_metadata, ...marks };
    reply.lc_kwargs.response_metadata = reply.response_metadata; // What a checkpointer stores.
  }
}

/** Add the text as a block of its own, so that the program's blocks keep their cache settings. */
function withText(system: SystemMessage, text: string): SystemMessage {
  if (!text) return system;
  return system.text ? system.concat(`\n\n${text}`) : new SystemMessage(text);
}
