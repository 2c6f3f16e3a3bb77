import type { Client } from "./client.js";
import type { Opaque, Outcome, Trace } from "./protocol.js";

/** Votes on and evolves the memory that the agent can see. A failure is a `CodegraphError`. */
export class Lifecycle {
  readonly #client: Client;
  #unreported: Opaque = {};
  #lastEvolution: Promise<unknown> = Promise.resolve();

  constructor(client: Client) {
    this.#client = client;
  }

  /** Vote on a trace. Each piece of evidence counts once. Without any, the agent has one vote. */
  async validateTrace(id: string, vote: { success: boolean; evidence?: string }): Promise<Trace> {
    const given = { trace: id, success: vote.success, evidence: vote.evidence };
    return (await this.#client.ask("validate", given)).trace;
  }

  /** Evolve memory, and return the ids of the traces that became rules. */
  synthesizeRules(): Promise<string[]> {
    return this.#evolve("promoted");
  }

  /** Evolve memory, and return the ids of the traces that became anti-patterns. */
  pruneFailures(): Promise<string[]> {
    return this.#evolve("pruned");
  }

  /** Evolve memory, and return the names of all skills. */
  synthesizeSkills(): Promise<string[]> {
    return this.#evolve("skills");
  }

  /** Each call does all three, and leaves the others their results. So they take turns. */
  #evolve(outcome: Outcome): Promise<string[]> {
    const evolution = this.#lastEvolution.then(async () => {
      const reply = await this.#client.ask("evolve", { outcome, unreported: this.#unreported });
      this.#unreported = reply.unreported;
      return reply.names;
    });
    this.#lastEvolution = evolution.catch(() => undefined);
    return evolution;
  }
}
