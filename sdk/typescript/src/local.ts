/** Talks to a `codegraph` child process, and starts a new one after it has died or hung. */

import { type ChildProcessWithoutNullStreams, spawn } from "node:child_process";
import type { Socket } from "node:net";
import { PassThrough } from "node:stream";
import { createMessageConnection, type MessageConnection } from "vscode-jsonrpc/node";
import { CodegraphError } from "./config.js";
import type { Handlers } from "./models.js";
import type { Reply, Transport } from "./protocol.js";

const MAX_STDERR_LENGTH = 600;
const STARTUP_SECONDS = 30; // With a short timeout, a busy machine could otherwise never start it.
const PATIENCE_FOR_WRITES = 10; // A write may be waiting for the first index of a large repository.

/** What the child may ask of the program. */
interface Callbacks {
  requests: Handlers;
  warn(warning: string): void;
}

export class LocalTransport implements Transport {
  #child: Child | undefined;
  #hasUnfinishedWork = false;

  constructor(
    private readonly command: readonly string[],
    private readonly seconds: number,
    private readonly callbacks: Callbacks,
  ) {}

  async send(body: string, isLastTry: boolean): Promise<Reply> {
    if (!this.#child?.isRunning) this.#child = new Child(this.command, this.callbacks);
    const reply = await this.#child.request<Reply>(this.#patience(isLastTry), "request", body);
    this.#hasUnfinishedWork ||= "unfinished" in reply;
    return reply;
  }

  #patience(isClosing: boolean): number {
    return this.seconds * (isClosing && this.#hasUnfinishedWork ? PATIENCE_FOR_WRITES : 1);
  }

  async close(): Promise<void> {
    const child = this.#child;
    const seconds = this.#patience(true);
    this.#child = undefined;
    this.#hasUnfinishedWork = false;
    if (!child?.isRunning) return;
    await child.request(seconds, "close").catch(() => undefined);
    await child.stop();
  }
}

const running = new Set<ChildProcessWithoutNullStreams>();

// If Node is killed and this never runs, each child ends because its input does.
function killAll(): void {
  for (const child of running) child.kill("SIGKILL");
}

/** One process. It never keeps Node alive: only the timer of a pending request does. */
class Child {
  readonly #process: ChildProcessWithoutNullStreams;
  readonly #connection: MessageConnection;
  readonly #exited: Promise<unknown>;
  #failure: CodegraphError | undefined;
  #hasAnswered = false;

  constructor([program = "", ...words]: readonly string[], callbacks: Callbacks) {
    const child = spawn(program, [...words, "lsp", "--sdk"], { windowsHide: true });
    this.#process = child;
    if (running.size === 0) process.on("exit", killAll);
    running.add(child);
    child.unref();
    for (const pipe of [child.stdin, child.stdout, child.stderr]) (pipe as Socket).unref();

    let stderr = "";
    child.stderr.setEncoding("utf8").on("data", (text: string) => {
      stderr = (stderr + text).slice(-MAX_STDERR_LENGTH);
    });
    this.#exited = new Promise((resolve) => child.on("exit", resolve).on("error", resolve));
    void this.#exited.then(() => {
      running.delete(child);
      if (running.size === 0) process.off("exit", killAll);
    });
    child.on("error", (error) => this.#fail(startFailure(program, error)));
    child.on("close", (status, signal) => {
      this.#fail(`codegraph ended with ${signal ?? `status ${status}`}. ${stderr}`.trim());
    });

    // A write to a dead child fails with EPIPE, which says less than the way that it ended.
    const input = new PassThrough();
    input.pipe(child.stdin).on("error", () => undefined);
    this.#connection = createMessageConnection(child.stdout, input);
    this.#connection.onNotification("warn", callbacks.warn);
    for (const [method, handler] of Object.entries(callbacks.requests)) {
      this.#connection.onRequest(method, handler);
    }
    this.#connection.listen();
  }

  get isRunning(): boolean {
    return !this.#failure && running.has(this.#process);
  }

  async request<T>(limit: number, method: string, body = ""): Promise<T> {
    const seconds = this.#hasAnswered ? limit : Math.max(limit, STARTUP_SECONDS);
    const hang = () => this.#fail(`codegraph gave no answer in ${seconds} seconds, and was ended.`);
    const timer = setTimeout(hang, seconds * 1000);
    try {
      const reply = await this.#connection.sendRequest<T>(method, body);
      this.#hasAnswered = true;
      return reply;
    } catch (error) {
      throw this.#failure ?? error;
    } finally {
      clearTimeout(timer);
    }
  }

  async stop(): Promise<void> {
    this.#process.ref();
    this.#fail("The context graph is closed.");
    await this.#exited;
  }

  /** End the process, and fail all pending requests. */
  #fail(cause: string): void {
    this.#failure ??= new CodegraphError(cause);
    this.#connection.dispose();
    this.#process.kill("SIGKILL");
  }
}

function startFailure(program: string, error: NodeJS.ErrnoException): string {
  return error.code === "ENOENT"
    ? `The program ${JSON.stringify(program)} was not found. Install the Python package ` +
        "codegraph-context, or set the option `command` or `server`."
    : `The program ${JSON.stringify(program)} cannot be started (${error.code ?? error.message}).`;
}
