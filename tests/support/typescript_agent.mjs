// A LangChain.js agent with the middleware and a scripted model, for the scripts of the tests.

import { readFileSync, writeFileSync } from "node:fs";
import { createServer } from "node:http";
import { resolve } from "node:path";
import { createInterface } from "node:readline";
import { text as readText } from "node:stream/consumers";
import { setTimeout as sleep } from "node:timers/promises";
import { BaseChatModel } from "@langchain/core/language_models/chat_models";
import { AIMessage } from "@langchain/core/messages";
import { createContextGraph } from "codegraph-context";
import { createAgent, tool } from "langchain";

export { readFileSync, sleep };
export { RemoveMessage, SystemMessage } from "@langchain/core/messages";
export { Command, MemorySaver } from "@langchain/langgraph";
export * as langchain from "langchain";

/** `answer` goes from the messages to a text, or to a tool's name and arguments. */
export class Model extends BaseChatModel {
  prompts = [];

  constructor(answer) {
    super({});
    this.answer = answer;
  }

  _llmType() {
    return "scripted";
  }

  bindTools() {
    return this;
  }

  async _generate(messages) {
    this.prompts.push(messages[0].type === "system" ? messages[0].text : "");
    const said = await this.answer(messages);
    const call = { name: said[0], args: said[1], id: crypto.randomUUID() };
    const fields = typeof said === "string" ? said : { content: "", tool_calls: [call] };
    return { generations: [{ text: "", message: new AIMessage(fields) }] };
  }
}

/** A step may be a function, which runs when its turn comes and returns what to say. */
export function scripted(...steps) {
  return new Model((messages) => {
    const step = steps.shift();
    return typeof step === "function" ? step(messages) : step;
  });
}

export function asking(content, earlier = []) {
  return { messages: [...earlier, { role: "user", content }] };
}

const PATIENCE = 180_000;
const opened = [];

/** Open a context graph, with the errors that it reports and ways to run an agent on it. */
export async function open(config) {
  const errors = [];
  const cg = await createContextGraph({ onError: (e) => errors.push(e.message), ...config });
  opened.push(cg);
  const editFile = tool(
    ({ path, old, text }) => {
      const file = resolve(config.repository, path);
      writeFileSync(file, readFileSync(file, "utf8").replace(old, text));
      return "Edited.";
    },
    { name: "edit_file", description: "Replace text in a file.", schema: { type: "object" } },
  );
  const agent = (model, { middleware = [], ...options } = {}) =>
    createAgent({
      model,
      tools: [editFile, ...cg.tools],
      middleware: [...middleware, ...cg.middleware],
      ...options,
    });
  async function run(query, steps = ["Nothing to do."], options = {}) {
    const model = scripted(...steps);
    const result = await agent(model, options).invoke(asking(query));
    return {
      keys: Object.keys(result).sort(),
      trace: result.codegraphTrace,
      prompts: model.prompts,
      answer: result.messages.at(-1).text,
      tools: result.messages.filter((m) => m.type === "tool").map((m) => [m.status, m.text]),
      errors: errors.splice(0),
    };
  }
  return { ...cg, errors, agent, run };
}

/**
 * Return a config whose requests reach the server through a proxy, which notes all of them.
 *
 * While `proxy.fault` is "down" it passes nothing on, and with "no answer" it loses the answers.
 */
export async function behindProxy(config) {
  const proxy = { fault: null, requests: [], answered: 0 };
  const server = createServer(async (request, response) => {
    const { url, headers } = request;
    const body = await readText(request);
    proxy.requests.push(`${url} ${JSON.stringify(headers)} ${body}`);
    if (proxy.fault === "down") return response.destroy();
    const options = { method: "POST", headers: { authorization: headers.authorization }, body };
    const answer = await fetch(config.server.url + url, options);
    if (proxy.fault === "no answer") return response.destroy();
    response.writeHead(answer.status).end(await answer.text());
    proxy.answered += 1;
  });
  await new Promise((listening) => server.unref().listen(0, "127.0.0.1", listening));
  const url = `http://127.0.0.1:${server.address().port}`;
  return [{ ...config, server: { ...config.server, url } }, proxy];
}

/** Return the message that a promise is rejected with. */
export function failureOf(promise) {
  return promise.then(
    () => null,
    (error) => `${error.name}: ${error.message}`,
  );
}

/** Run each script that comes on standard input, and print its result. */
export async function serve() {
  const AsyncFunction = serve.constructor;
  for await (const line of createInterface({ input: process.stdin })) {
    const { script, values, env } = JSON.parse(line);
    process.env = env;
    const scope = { ...(await import(import.meta.url)), ...values };
    const running = new AsyncFunction(...Object.keys(scope), script)(...Object.values(scope));
    const hang = () => Promise.reject(new Error("The script hangs."));
    const late = sleep(PATIENCE, null, { ref: false }).then(hang);
    const reply = await Promise.race([running, late])
      .then((result) => ({ result }))
      .catch((error) => ({ error: error.stack }));
    await Promise.all(opened.splice(0).map((cg) => cg.close()));
    console.log(JSON.stringify(reply));
  }
}
