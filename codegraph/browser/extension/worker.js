// Times how long an issue stays in focus, and hands its address to codegraph.
//
// The browser may stop this worker at any time, so the looks are kept in storage:
//   looks[address] = { due, tries, error, done }  until every clone has it
//   looks[address] = { sent }                     for an hour after that

import { itemAddress, readProjects } from "./projects.js";

const HOST = "codegraph.browser";
const FOCUS_MS = 3000;
const MINUTE_MS = 60_000;
const REPEAT_MS = 60 * MINUTE_MS;
const LONGEST_WAIT_MS = 6 * 60 * MINUTE_MS;

/** Return a function that runs the steps given to it one after another. */
function queue() {
  let last = Promise.resolve();
  return (step) => (last = last.then(step).catch(console.error));
}
const [watching, storing, sending] = [queue(), queue(), queue()];

let focus = { address: null };

async function addressInFocus() {
  const window = await chrome.windows.getLastFocused({ populate: true }).catch(() => null);
  const tab = window?.focused && window.tabs.find((each) => each.active);
  return tab ? itemAddress(tab.url, (await readProjects()) ?? []) : null;
}

/** Start the clock again if another item is in focus. A sub-page of the same one keeps it going. */
async function checkFocus() {
  const address = await addressInFocus();
  if (address === focus.address) return;
  const started = (focus = { address });
  if (!address) return;
  // A plain timer will do: a worker is stopped only after 30 seconds without an event.
  setTimeout(async () => {
    await watching(checkFocus);
    if (focus !== started) return;
    await changeLooks((looks) => (looks[address] ??= { due: 0, tries: 0, done: [] }));
    sending(sendDue);
  }, FOCUS_MS);
}

/** Change the stored looks, and bring the badge and the next retry in line with them. */
function changeLooks(change) {
  return storing(async () => {
    const { looks = {} } = await chrome.storage.local.get("looks");
    const projects = await readProjects();
    for (const [address, { sent }] of Object.entries(looks)) {
      const isOptedOut = projects && !itemAddress(address, projects);
      if (isOptedOut || Date.now() - sent > REPEAT_MS) delete looks[address];
    }
    const result = change(looks);
    await chrome.storage.local.set({ looks });
    const waiting = Object.values(looks).filter((look) => !look.sent);
    const hasFailed = !projects || waiting.some((look) => look.error);
    await chrome.action.setBadgeText({ text: hasFailed ? "!" : "" });
    if (waiting.length) {
      const when = Math.max(Date.now() + MINUTE_MS, Math.min(...waiting.map((look) => look.due)));
      await chrome.alarms.create("retry", { when });
    }
    return projects ? result : null;
  });
}

async function sendDue() {
  const findDue = (looks) => Object.entries(looks).find(([, look]) => look.due <= Date.now());
  for (let next; (next = await changeLooks(findDue)); ) {
    const [address, look] = next;
    const { done = look.done, error } = await askHost({ address, done: look.done });
    const due = Date.now() + Math.min(MINUTE_MS * 2 ** look.tries, LONGEST_WAIT_MS);
    const outcome = error ? { due, tries: look.tries + 1, error, done } : { sent: Date.now() };
    await changeLooks((looks) => looks[address] && (looks[address] = outcome));
  }
}

/** Send one message to codegraph. An open port keeps the worker alive while the forge is slow. */
function askHost(message) {
  return new Promise((resolve) => {
    const port = chrome.runtime.connectNative(HOST);
    port.onMessage.addListener((reply) => {
      port.disconnect();
      resolve(reply);
    });
    port.onDisconnect.addListener(() => {
      const cause = chrome.runtime.lastError?.message ?? "";
      const fix = "If it was moved or removed, install it and run `codegraph init --browser`.";
      resolve({ error: `codegraph is missing or cannot start. ${cause}\n${fix}` });
    });
    port.postMessage(message);
  });
}

/** Try every look again. This waits for a try that is under way, whose failure would put it off. */
function retryAll() {
  return sending(async () => {
    await changeLooks((looks) => {
      for (const look of Object.values(looks)) if (!look.sent) look.due = 0;
    });
    await sendDue();
  });
}

const onFocusEvent = () => void watching(checkFocus);
chrome.windows.onFocusChanged.addListener(onFocusEvent);
chrome.tabs.onActivated.addListener(onFocusEvent);
// This also fires when a single-page app changes its address without loading a page.
chrome.tabs.onUpdated.addListener((_id, _change, tab) => tab.active && onFocusEvent());
chrome.alarms.onAlarm.addListener(() => void sending(sendDue));
chrome.runtime.onStartup.addListener(retryAll);
chrome.runtime.onInstalled.addListener(retryAll);
chrome.runtime.onMessage.addListener(({ discard }, _sender, reply) => {
  (discard ? changeLooks((looks) => delete looks[discard]) : retryAll()).then(() => reply());
  return true; // The reply comes later.
});
chrome.action.setBadgeBackgroundColor({ color: "#c62828" });
sending(sendDue);
