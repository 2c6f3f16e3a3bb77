/** Sends requests with the agent's options, to a local codegraph or to the team server. */

import { resolve } from "node:path";
import { CodegraphError, type ContextGraphConfig } from "./config.js";
import { LocalTransport } from "./local.js";
import { describeModels, modelHandlers } from "./models.js";
import { type Methods, PROTOCOL, type Transport } from "./protocol.js";
import { ServerTransport } from "./server.js";

// codegraph keeps to its own timeouts, so one that is this much later is taken to hang.
const GRACE_SECONDS = 5;
const MAX_SECONDS = 200_000; // Ten times this still fits a timer.

export class Client {
  readonly #transport: Transport;
  readonly #common: object;
  readonly #onError: (error: CodegraphError) => void;
  readonly #pending = new Set<Promise<unknown>>();
  #isClosed = false;

  constructor(config: ContextGraphConfig) {
    const { repository, command, server, onError, observer, embedding, ...options } = config;
    this.#onError = onError ?? ((error) => console.warn(`codegraph: ${error.message}`));
    this.#common = {
      protocol: PROTOCOL,
      repository: resolve(repository ?? "."),
      options: Object.fromEntries(Object.entries(options).map(withSnakeCaseKey)),
      ...describeModels(config),
    };
    const observerSeconds = observer ? seconds(options.observerTimeout, 20) : 0;
    const limit = seconds(options.timeout, 30) + observerSeconds + GRACE_SECONDS;
    this.#transport = server
      ? new ServerTransport(server, limit)
      : new LocalTransport([command ?? "codegraph"].flat(), limit, {
          requests: modelHandlers(config, observerSeconds),
          warn: (warning) => this.#onError(new CodegraphError(warning)),
        });
  }

  async ask<M extends keyof Methods>(method: M, given: Methods[M][0]): Promise<Methods[M][1]> {
    if (this.#isClosed) throw new CodegraphError("The context graph is closed.");
    const body = JSON.stringify({ ...this.#common, method, ...given });
    const sent = this.#transport.send(method, body);
    this.#pending.add(sent);
    const reply = await sent.finally(() => this.#pending.delete(sent));
    if ("error" in reply) throw new CodegraphError(reply.error, reply.invalid);
    return reply.result as Methods[M][1];
  }

  /** Tell the program what the agent goes without, and why. */
  report(outcome: string, error: unknown): void {
    this.#onError(new CodegraphError(`${outcome}: ${messageOf(error)}`));
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.allSettled(this.#pending);
    await this.#transport.close();
  }
}

export function messageOf(error: unknown): string {
  return error instanceof Error ? error.message : String(error);
}

export function isInvalid(error: unknown): boolean {
  return error instanceof CodegraphError && error.isInvalid;
}

function withSnakeCaseKey([key, value]: [string, unknown]): [string, unknown] {
  return [key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), value];
}

/** Return a timeout for the SDK's own timers. codegraph refuses one that is not valid. */
function seconds(given: unknown, usual: number): number {
  return typeof given === "number" && given > 0 ? Math.min(given, MAX_SECONDS / 2) : usual;
}
