// Shows the opted-in projects, and why a look has not been fetched yet.

import { NO_LIST, readProjects } from "./projects.js";

function element(tag, textContent, onclick = null) {
  return Object.assign(document.createElement(tag), { textContent, onclick });
}

function row([address, { error = "Fetching…" }]) {
  const discard = () => chrome.runtime.sendMessage({ discard: address });
  const item = element("li", "");
  item.append(element("b", address), element("p", error), element("button", "Discard", discard));
  return item;
}

async function draw() {
  const projects = await readProjects();
  const { looks = {} } = await chrome.storage.local.get("looks");
  const waiting = Object.entries(looks).filter(([, look]) => !look.sent);
  document.querySelector("#projects").textContent = projects?.join("\n") ?? NO_LIST;
  document.querySelector("#waiting").hidden = !waiting.length;
  document.querySelector("ul").replaceChildren(...waiting.map(row));
}

document.querySelector("#retry").onclick = async ({ target }) => {
  target.disabled = true;
  await chrome.runtime.sendMessage({});
  target.disabled = false;
};
chrome.storage.onChanged.addListener(draw);
draw();
