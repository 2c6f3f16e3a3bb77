/** Talks to the team server over HTTP, for a program with no codegraph of its own. */

import { CodegraphError } from "./config.js";
import type { Reply, Transport } from "./protocol.js";

export class ServerTransport implements Transport {
  readonly #url: URL;
  readonly #token: string;

  constructor(
    { url, token }: { url: string; token: string },
    private readonly seconds: number,
  ) {
    const base = URL.canParse(url) ? new URL(url) : undefined;
    if (!base || !/^https?:$/.test(base.protocol) || base.username || base.password) {
      const form = "as in https://codegraph.example.com, with no user or password";
      throw new CodegraphError(`server.url must be an address, ${form}.`, true);
    }
    this.#url = new URL(`${base.origin}${base.pathname.replace(/\/$/, "")}/v1/sdk`);
    // fetch would quote a token that is no valid header in its error. The server refuses this one.
    this.#token = encodeURIComponent(token?.trim() ?? "");
  }

  async send(body: string): Promise<Reply> {
    try {
      return await this.#post(body);
    } catch (error) {
      const cause = this.#causeOf(error);
      throw new CodegraphError(`The server at ${this.#url.origin} did not answer (${cause}).`);
    }
  }

  async close(): Promise<void> {}

  async #post(body: string): Promise<Reply> {
    const response = await fetch(this.#url, {
      method: "POST",
      headers: { authorization: `Bearer ${this.#token}`, "content-type": "application/json" },
      body,
      redirect: "manual", // The request goes to the given address and to no other.
      signal: AbortSignal.timeout(Math.ceil(this.seconds * 1000)),
    });
    const reply = parseReply(await response.text());
    if (!reply) {
      const problem = `gave HTTP ${response.status}, and no answer of codegraph's`;
      return { error: `The server at ${this.#url.origin} ${problem}.` };
    }
    return "error" in reply ? { error: reply.error, invalid: response.status === 400 } : reply;
  }

  #causeOf(error: unknown): string {
    const { name, message, cause } = error as Error & { cause?: NodeJS.ErrnoException };
    if (name === "TimeoutError") return `waited ${this.seconds} seconds`;
    return cause?.code ?? cause?.message ?? message;
  }
}

function parseReply(text: string): Reply | undefined {
  try {
    const reply = JSON.parse(text);
    return reply.result || typeof reply.error === "string" ? reply : undefined;
  } catch {
    return undefined;
  }
}
