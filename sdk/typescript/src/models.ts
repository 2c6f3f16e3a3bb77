/** Lends the program's observer and embedding model to a local codegraph. */

import { AsyncResource } from "node:async_hooks";
import { HumanMessage, SystemMessage } from "@langchain/core/messages";
import { CodegraphError, type ContextGraphConfig } from "./config.js";

export type Handlers = Record<string, (...given: never[]) => unknown>;

/** Return the part of a request that says which models there are. */
export function describeModels({ observer, embedding }: ContextGraphConfig): object {
  if (observer != null && typeof observer.invoke !== "function") {
    throw new CodegraphError("The observer must be a chat model. initChatModel makes one.", true);
  }
  if (embedding != null && typeof embedding.provider?.embedQuery !== "function") {
    throw new CodegraphError("embedding must be { provider, dimensions }.", true);
  }
  return {
    observer: observer && nameOf(observer),
    embedding: embedding && { name: nameOf(embedding.provider), dimensions: embedding.dimensions },
  };
}

/** Return the functions that answer codegraph's requests for the models. */
export function modelHandlers(config: ContextGraphConfig, observerSeconds: number): Handlers {
  const { observer, embedding } = config;
  const observe = async (instructions: string, data: string) => {
    const messages = [new SystemMessage(instructions), new HumanMessage(data)];
    return (await observer?.invoke(messages, { timeout: Math.ceil(observerSeconds * 1000) }))?.text;
  };
  return {
    // A child that was restarted during a run would otherwise put the answer in that run's stream.
    observe: AsyncResource.bind(observe),
    embedDocuments: (texts: string[]) => embedding?.provider.embedDocuments(texts),
    embedQuery: (text: string) => embedding?.provider.embedQuery(text),
  };
}

/** Return a model's class and name. Integrations keep the name in different properties. */
function nameOf(model: object): string {
  const names = ["model", "modelName", "modelId"].map((key): unknown => Reflect.get(model, key));
  const parts = [model.constructor.name, ...names.filter((name) => typeof name === "string")];
  return [...new Set(parts)].join(" ");
}
