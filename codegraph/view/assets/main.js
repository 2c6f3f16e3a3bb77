// Starts the page.

const content = JSON.parse(byId("content").textContent);
document.title = `${content.title} · codegraph`;
fill(byId("title"), content.title);

const page = "hubs" in content ? new OverviewPage(content) : new ImpactPage(content);
enableSearch(content.nodes, content.traces, (node) => page.select(node));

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
  Escape: () => page.showSummary(),
};

addEventListener("keydown", (event) => {
  const isTyping = event.target.matches("#search, select");
  if (isTyping || event.ctrlKey || event.metaKey || event.altKey || !SHORTCUTS[event.key]) return;
  event.preventDefault();
  SHORTCUTS[event.key]();
});
