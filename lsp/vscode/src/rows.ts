/** Arranges the server's answer as the rows of the impact tree. */

import type { Changed, Finding, Reached, Repository, Step, Subject } from "./protocol";

export interface Row {
  label: string;
  description?: string;
  tooltip?: string;
  /** The name of a codicon. */
  icon?: string;
  place?: { root: string; path: string; line: number | null };
  subject?: Subject;
  children?: Row[];
}

export function rowsOf(repositories: Repository[]): Row[] {
  if (repositories.length === 1) return repositories.flatMap(sections);
  return repositories
    .map((repository) => ({
      label: decodeURIComponent(lastSegment(repository.uri)),
      icon: "repo",
      children: sections(repository),
    }))
    .filter((row) => row.children.length > 0);
}

function sections(repository: Repository): Row[] {
  const { uri, findings, tests, partial } = repository;
  const reached = worthShowing(repository);
  const count = (items: unknown[]) => `${partial ? "at least " : ""}${items.length}`;
  return [
    {
      label: "Findings",
      description: `${findings.length}`,
      children: findings.map((finding) => findingRow(uri, finding)),
    },
    {
      label: "The change reaches",
      description: count(reached),
      tooltip: partial ? "These are the nearest. `codegraph impact` finds the rest." : undefined,
      children: chainRows(uri, repository.changed, reached),
    },
    {
      label: "Tests to run",
      description: count(tests),
      tooltip: partial ? "These are the nearest. `codegraph tests` lists them all." : undefined,
      children: tests.map((test) => testRow(uri, test.path, test.chain)),
    },
  ].filter((section) => section.children.length > 0);
}

/** Tests have their own section, and a file's import adds nothing to a use inside that file. */
function worthShowing({ impacted, tests }: Repository): Reached[] {
  const testPaths = new Set<string | null>(tests.map(({ path }) => path));
  const withSymbols = new Set(impacted.filter(({ id }) => isSymbol(id)).map(({ path }) => path));
  return impacted.filter(
    ({ id, path, chain }) =>
      !testPaths.has(path) && !(withSymbols.has(id) && chain.at(-1)?.kind === "import"),
  );
}

/** One tree for each change; chains that start alike share their first rows. */
function chainRows(root: string, changed: Changed[], reached: Reached[]): Row[] {
  const starts = new Map<string, Row>();
  for (const each of changed) {
    if (each.change !== "cosmetic") starts.set(each.id, changedRow(root, each));
  }
  const rowsByRoute = new Map<string, Row>();
  for (const { chain } of reached) {
    let route = chain[0]?.from;
    if (route === undefined) continue;
    let parent: Row = starts.get(route) ?? { label: shortName(route), icon: "diff-modified" };
    starts.set(route, parent);
    for (const step of chain) {
      route += `\n${step.to}`;
      let row = rowsByRoute.get(route);
      if (!row) {
        row = stepRow(root, step);
        rowsByRoute.set(route, row);
        (parent.children ??= []).push(row);
      }
      parent = row;
    }
  }
  const rows = [...starts.values()];
  return [...rows.filter((row) => row.children), ...rows.filter((row) => !row.children)];
}

function findingRow(root: string, { id, kind, level, path, line, message }: Finding): Row {
  return {
    label: `${lastSegment(path)}:${line}`,
    description: message.replaceAll("`", ""),
    tooltip: `${path}:${line}\n${level}[${kind}]: ${message}`,
    icon: level,
    place: { root, path, line },
    subject: { uri: root, finding: id },
  };
}

function changedRow(root: string, { id, path, line, change }: Changed): Row {
  // What is gone has no place to open and no name that the server could look up.
  const present =
    change === "removed" ? {} : { place: { root, path, line }, subject: { uri: root, target: id } };
  return {
    label: shortName(id),
    description: isSymbol(id) ? `${path} · ${change}` : change,
    tooltip: id,
    icon: ["added", "removed", "renamed"].includes(change) ? `diff-${change}` : "diff-modified",
    ...present,
  };
}

function stepRow(root: string, { from, to, kind, certainty, path, line }: Step): Row {
  const notes = [
    path && (line ? `${path}:${line}` : path),
    kind !== "call" && kind,
    certainty !== "resolved" && certainty,
  ];
  return {
    label: shortName(to),
    description: notes.filter(Boolean).join(" · "),
    tooltip: `${from}\nimpacts ${to}\n${kind}, ${certainty}`,
    icon: isSymbol(to) ? "symbol-method" : to.startsWith("http:") ? "globe" : "symbol-file",
    place: path ? { root, path, line } : undefined,
    subject: { uri: root, target: to },
  };
}

function testRow(root: string, path: string, chain: Step[]): Row {
  const route = [...chain.slice(0, 1).map((step) => step.from), ...chain.map((step) => step.to)];
  const last = chain.at(-1);
  return {
    label: path,
    tooltip: route.map(shortName).join(" → ") || undefined,
    icon: "beaker",
    place: { root, path, line: last?.path === path ? last.line : null },
  };
}

function isSymbol(id: string): boolean {
  return id.includes("::");
}

function shortName(id: string): string {
  return isSymbol(id) ? id.slice(id.indexOf("::") + 2) : id;
}

function lastSegment(path: string): string {
  return path.split("/").filter(Boolean).at(-1) ?? path;
}
