/** Sends requests with the agent's options, to a local codegraph or to the team server. */

import { resolve } from "node:path";
import { Backlog } from "./backlog.js";
import { CodegraphError, type ContextGraphConfig, messageOf } from "./config.js";
import { LocalTransport } from "./local.js";
import { describeModels, modelHandlers } from "./models.js";
import { withoutPrompts } from "./prompts.js";
import { type FinishedRun, type Methods, PROTOCOL, type Transport } from "./protocol.js";
import { ServerTransport } from "./server.js";

// codegraph keeps to its own timeouts, so one that is this much later is taken to hang.
const GRACE_SECONDS = 5;
const MAX_SECONDS = 200_000; // Ten times this still fits a timer.

export class Client {
  readonly #transport: Transport;
  readonly #common: object;
  readonly #onError: (error: CodegraphError) => void;
  readonly #pending = new Set<Promise<unknown>>();
  readonly #isRemote: boolean;
  readonly #backlog = new Backlog(
    (run) => this.#send("record", run),
    (loss) => this.#onError(new CodegraphError(loss)),
  );
  readonly #finishAtExit = () => void this.#finish();
  #isClosed = false;

  constructor(config: ContextGraphConfig) {
    const { repository, command, server, onError, observer, embedding, ...options } = config;
    this.#onError = onError ?? ((error) => console.warn(`codegraph: ${error.message}`));
    this.#isRemote = Boolean(server);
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
    return this.#track(this.#send(method, given));
  }

  /** Record a run. If that fails, the error is thrown, and the run is kept for another try. */
  async record(run: FinishedRun): Promise<Methods["record"][1]> {
    if (this.#isClosed) throw new CodegraphError("The context graph is closed.");
    const recorded = this.#send("record", run).then(
      (result) => {
        this.#backlog.resume();
        return result;
      },
      (error: unknown) => {
        this.#backlog.keep(run);
        this.#waitAtExit();
        throw error;
      },
    );
    return this.#track(recorded);
  }

  async #send<M extends keyof Methods>(method: M, given: Methods[M][0]): Promise<Methods[M][1]> {
    const request = { ...this.#common, method, ...given };
    const body = JSON.stringify(this.#isRemote ? withoutPrompts(request) : request);
    const reply = await this.#transport.send(body, "is_last_try" in given);
    if ("result" in reply) return reply.result as Methods[M][1];
    if (reply.unfinished && method !== "context") this.#waitAtExit();
    throw new CodegraphError(reply.error, reply.invalid);
  }

  #track<T>(work: Promise<T>): Promise<T> {
    this.#pending.add(work);
    return work.finally(() => this.#pending.delete(work));
  }

  /** Tell the program what the agent goes without, and why. */
  report(outcome: string, error: unknown): void {
    this.#onError(new CodegraphError(`${outcome}: ${messageOf(error)}`));
  }

  close(): Promise<void> {
    this.#isClosed = true;
    return this.#finish();
  }

  #waitAtExit(): void {
    process.off("beforeExit", this.#finishAtExit).once("beforeExit", this.#finishAtExit);
  }

  async #finish(): Promise<void> {
    await Promise.allSettled(this.#pending);
    await this.#backlog.finish();
    process.off("beforeExit", this.#finishAtExit);
    await this.#transport.close();
  }
}

function withSnakeCaseKey([key, value]: [string, unknown]): [string, unknown] {
  return [key.replace(/[A-Z]/g, (letter) => `_${letter.toLowerCase()}`), value];
}

/** Return a timeout for the SDK's own timers. codegraph refuses one that is not valid. */
function seconds(given: unknown, usual: number): number {
  return typeof given === "number" && given > 0 ? Math.min(given, MAX_SECONDS / 2) : usual;
}
