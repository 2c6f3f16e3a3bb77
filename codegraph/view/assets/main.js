// Starts the page.

const content = JSON.parse(byId("content").textContent);
document.title = `${content.title} · codegraph`;
fill(byId("title"), content.title);

const commands = new Commands(content.commands);
const page = new ("hubs" in content ? OverviewPage : ImpactPage)(content, commands);
followAddress((address) => page.show(address));
enableSearch(content.nodes, content.traces, commands, (node) => page.select(node));

byId("skip").addEventListener("click", () => byId("panel").focus());
byId("theme").addEventListener("click", () => {
  const { style } = document.documentElement;
  const preferred = matchMedia("(prefers-color-scheme: dark)").matches ? "dark" : "light";
  style.colorScheme = (style.colorScheme || preferred) === "dark" ? "light" : "dark";
});

const SHORTCUTS = {
  "/": () => byId("search").select(),
  "+": () => byId("zoom-in").click(),
  "-": () => byId("zoom-out").click(),
  0: () => byId("zoom-fit").click(),
  Escape: () =>
    byId("meanings").matches(":popover-open") ? byId("meanings").hidePopover() : page.select(),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("#search, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !SHORTCUTS[event.key]) return;
  event.preventDefault();
  SHORTCUTS[event.key]();
});
