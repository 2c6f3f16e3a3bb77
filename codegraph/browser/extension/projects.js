// The opted-in projects, and which addresses belong to them.

const ITEM = /^(?:\/-)?\/(?:issues|pull|merge_requests|work_items)\/\d{1,12}(?=\/|$)/;

export const NO_LIST =
  "The list of repositories cannot be read. Run `codegraph init --browser`, or remove this extension.";

/** Return the projects' web addresses, or null if the list is missing or damaged. */
export async function readProjects() {
  try {
    // codegraph writes this file beside the extension, so opting in or out counts at once.
    const clones = await (await fetch("clones.json", { cache: "no-store" })).json();
    return [...new Set(Object.values(clones).map((project) => project.toLowerCase()))];
  } catch {
    return null;
  }
}

/** Return the plain address of the issue or request that a page is part of, or null. */
export function itemAddress(url, projects) {
  if (!URL.canParse(url)) return null;
  const { origin, pathname } = new URL(url);
  const page = (origin + pathname).toLowerCase();
  for (const project of projects) {
    const item = page.startsWith(project) && ITEM.exec(page.slice(project.length));
    if (item) return project + item[0];
  }
  return null;
}
