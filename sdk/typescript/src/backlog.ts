/** Keeps the runs that could not be recorded, and tries them again until memory is back. */

import { messageOf } from "./config.js";
import type { FinishedRun } from "./protocol.js";

const MAX_RUNS = 500;
const FIRST_PAUSE_SECONDS = 1;
const LONGEST_PAUSE_SECONDS = 60;

/** The unrecorded runs of one agent, oldest first. Its timer never keeps Node alive. */
export class Backlog {
  readonly #runs: FinishedRun[] = [];
  #timer: NodeJS.Timeout | undefined;
  #pause = FIRST_PAUSE_SECONDS;
  #lastRound: Promise<void> = Promise.resolve();

  constructor(
    private readonly send: (run: FinishedRun) => Promise<unknown>,
    private readonly reportLoss: (loss: string) => void,
  ) {}

  keep(run: FinishedRun): void {
    if (this.#runs.length >= MAX_RUNS) {
      this.reportLoss(`this run is lost, since ${MAX_RUNS} others wait to be recorded.`);
    } else if (this.#runs.push(run) === 1) {
      this.#pause = FIRST_PAUSE_SECONDS;
      this.#schedule();
    }
  }

  /** Send the runs now, since memory has just taken another. */
  resume(): void {
    if (this.#runs.length === 0) return;
    void this.#round(async () => {
      // If one fails even now, the fault is its own, so the others go first.
      if (await this.#sendAll()) this.#runs.push(...this.#runs.splice(0, 1));
    });
  }

  /** Try once more, and report the runs that are lost. */
  finish(): Promise<void> {
    return this.#round(async () => {
      const cause = await this.#sendAll({ is_last_try: true });
      if (cause === undefined) return;
      const lost = this.#runs.splice(0).length;
      this.reportLoss(`${lost} run${lost === 1 ? "" : "s"} could not be recorded: ${cause}`);
    });
  }

  /** Do the work after the round before it, and set the timer if runs are left. */
  #round(work: () => Promise<unknown>): Promise<void> {
    const round = this.#lastRound.then(work).then(() => this.#schedule());
    this.#lastRound = round.catch(() => undefined);
    return round;
  }

  #schedule(): void {
    clearTimeout(this.#timer);
    if (this.#runs.length === 0) return;
    const retry = () => void this.#round(() => this.#sendAll());
    this.#timer = setTimeout(retry, this.#pause * 1000).unref();
    this.#pause = Math.min(2 * this.#pause, LONGEST_PAUSE_SECONDS);
  }

  /** Send the runs up to the first that fails, and return why it did. */
  async #sendAll(more: Partial<FinishedRun> = {}): Promise<string | undefined> {
    try {
      for (let run; (run = this.#runs[0]); this.#runs.shift()) await this.send({ ...run, ...more });
      return undefined;
    } catch (error) {
      return messageOf(error);
    }
  }
}
