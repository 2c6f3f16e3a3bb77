// The page of a change or of targets: one column for each step away from them.

const STEPS_AT_FIRST = 3;
const FEW_NODES = 25;
const URGENCY = { removed: 4, renamed: 3, signature: 2, body: 1 };

class ImpactPage {
  constructor(content, commands) {
    Object.assign(this, { content, commands });
    const { nodes, findings } = content;
    const findingsOf = grouped(findings, (each) => nodes[each.node]);
    // A node comes after the one that it is reached from.
    for (const node of nodes) {
      node.title = titleOf(node);
      node.parent = nodes[node.link?.source];
      node.step = node.parent ? node.parent.step + 1 : 0;
      node.isDoubtful = node.link?.certainty === "possible" || Boolean(node.parent?.isDoubtful);
      node.isViaTest = Boolean(node.parent) && (node.is_test || node.parent.isViaTest);
      node.findings = (findingsOf.get(node) ?? []).map((each) => each.finding);
    }
    this.mostSteps = Math.max(1, ...nodes.map((node) => node.step));
    const steps = Math.min(this.mostSteps, STEPS_AT_FIRST);
    // Guesses are drawn at first only where they would crowd nothing out.
    const sure = nodes.filter((node) => node.parent && node.step <= steps && !node.isDoubtful);
    this.usual = { steps, tests: 1, possible: Number(sure.length < FEW_NODES) };
    this.nodeNamed = finder(nodes, (node) => node.id);
    this.diagram = new Diagram((node) => this.select(node));
    showLegend(CERTAINTIES);
  }

  show(address) {
    const read = (name, least, most) =>
      /^\d+$/.test(address[name] ?? "")
        ? Math.max(least, Math.min(most, Number(address[name])))
        : this.usual[name];
    const node = (this.selected = this.nodeNamed(address.node));
    this.filters = {
      steps: Math.max(read("steps", 1, this.mostSteps), node?.step ?? 0),
      tests: node?.isViaTest ? 1 : read("tests", 0, 1),
      possible: node?.isDoubtful ? 1 : read("possible", 0, 1),
    };
    // The drawing and the panel are both given this one chain.
    const chain = [];
    for (let here = node; here; here = here.parent) chain.unshift(here);
    this.drawControls();
    fill(byId("caption"), this.caption());
    this.diagram.show(JSON.stringify(this.filters), () => this.scene(), chain);
    if (node) this.showNode(node, chain);
    else this.showSummary(missingSelection(address));
  }

  /** Goes to a node, or without one to the summary. */
  select(node, filters = this.filters) {
    const unusual = Object.entries(filters).filter(([name, value]) => value !== this.usual[name]);
    visit({ node: node?.id, ...Object.fromEntries(unusual) });
  }

  isShown(node, { steps, tests, possible } = this.filters) {
    return node.step <= steps && (tests || !node.isViaTest) && (possible || !node.isDoubtful);
  }

  scene() {
    const { nodes, is_change } = this.content;
    const shown = nodes.filter((node) => this.isShown(node));
    const items = new Map(shown.map((node) => [node, itemOf(node)]));
    const areAllChanged = nodes.every((node) => node.parent || node.change);
    const changed = areAllChanged ? "Changed" : "Changed, or has a finding";
    const linkTo = (node) => ({
      from: items.get(node.parent),
      to: items.get(node),
      certainty: node.link.certainty,
    });
    return {
      items: [...items.values()].sort((one, other) => other.weight - one.weight),
      links: shown.filter((node) => node.parent).map(linkTo),
      weigh: (weights) => Math.max(...weights) + sum(weights) / 100,
      describe: (held, isRest) => {
        const files = count(
          new Set(held.map((item) => item.path)).size,
          isRest ? "more file" : "file",
        );
        const symbols = held.filter((item) => item.label).length;
        return symbols ? `${files}, ${count(symbols, "symbol")}` : files;
      },
      heading: (step) => (step ? `${count(step, "step")} away` : is_change ? changed : "Target"),
    };
  }

  caption() {
    const { nodes } = this.content;
    if (!nodes.length) return "Nothing to draw: no code is touched.";
    const reasonOf = (node) => {
      if (node.step > this.filters.steps) return "further away";
      return node.isDoubtful && !this.filters.possible ? "behind possible links" : "in tests";
    };
    const hidden = [
      ...grouped(
        nodes.filter((node) => !this.isShown(node)),
        reasonOf,
      ),
    ];
    const told = hidden.map(([reason, held]) => `${number(held.length)} ${reason}`).join(", ");
    return `An arrow leads to what may break.${told && ` Not drawn: ${told}.`}`;
  }

  drawControls() {
    if (!this.controls) {
      const changing = (name) => (value) => {
        const filters = { ...this.filters, [name]: Number(value) };
        const stays = this.selected && this.isShown(this.selected, filters);
        this.select(stays ? this.selected : null, filters);
      };
      const choices = Array.from({ length: this.mostSteps }, (_, at) =>
        element("option", `${at + 1}`),
      );
      const steps = element("select", choices);
      steps.addEventListener("change", () => changing("steps")(steps.value));
      const tests = checkbox("Tests", true, changing("tests"));
      const doubtful = checkbox("Possible links", true, changing("possible"));
      fill(
        byId("controls"),
        element("label", "Steps", steps, `of ${this.mostSteps}`),
        tests,
        doubtful,
      );
      this.controls = { steps, tests: tests.control, doubtful: doubtful.control };
    }
    this.controls.steps.value = this.filters.steps;
    this.controls.tests.checked = this.filters.tests;
    this.controls.doubtful.checked = this.filters.possible;
  }

  /** Returns the click handler that goes to the node at this position, if the page has it. */
  goTo(at) {
    return at !== null && (() => this.select(this.content.nodes[at]));
  }

  showSummary(notice) {
    const { nodes, findings, tests, unknown, is_change, ...totals } = this.content;
    // A finding may lie in a node that no chain reaches, and that is no part of a change.
    const origins = nodes
      .filter((node) => !node.parent && (node.change || !is_change))
      .sort((a, b) => itemOf(b).weight - itemOf(a).weight);
    const held = nodes.filter((node) => node.parent).length;
    const listAll = this.commands.onSubject("impact", "--limit", "0");
    const cutOrigins = firstOf(origins.length, totals.origin_count);
    showPanel(
      notice,
      figures(
        [totals.reached_count, "reached"],
        [totals.file_count, "files"],
        [tests.length, "test files"],
      ),
      section(
        is_change ? "Changed" : "Target",
        totals.origin_count,
        listing("origins", origins, (node) => this.originLine(node), is_change ? 2 : 4),
        cutOrigins && remark(cutOrigins, "For all:", listAll.cloneNode(true)),
      ),
      is_change &&
        section(
          "Findings",
          findings.length,
          this.findingCards(findings),
          !findings.length && remark("The check found nothing."),
        ),
      section(
        "Tests to run",
        tests.length,
        listing("tests", tests, (test) => this.testLine(test)),
        origins.length > 0 &&
          remark(
            !tests.length && "No chain leads to a test. ",
            "With the tests that run it without naming it:",
            this.commands.onSubject("tests"),
          ),
      ),
      caveatsSection(
        totals.caveats,
        held < totals.reached_count &&
          remark(
            `This page holds ${number(held)} of the ${number(totals.reached_count)} symbols and `,
            "files reached: the likeliest to break, without bare imports, and one chain for a ",
            "test file. For all:",
            listAll,
          ),
      ),
      this.tracesOnOrigins(origins),
      blindSection(unknown),
    );
  }

  originLine(node) {
    const open = () => this.select(node);
    return [
      entryLine(
        open,
        element("span.name", node.title),
        node.name && tail(node.path, "dim"),
        node.change && element("span.tag", node.change),
      ),
      node.edit && editPreview(node.edit, open),
    ];
  }

  tracesOnOrigins(origins) {
    const held = [...new Set(origins.flatMap((node) => node.traces))];
    const isCut = origins.some((n) => n.traces.length < n.trace_count || !n.history_searched);
    const card = (at) => traceCard(this.content.traces[at], this.commands);
    const listAll = this.commands.onSubject("impact", "--format", "json");
    return (
      held.length > 0 &&
      section(
        "Why it is so",
        0,
        listing("traces", held, card, 2),
        isCut && remark("These are only the first of each symbol. For all:", listAll),
      )
    );
  }

  findingCards(placed) {
    const placeLine = ({ finding, node }) => [
      entryLine(this.goTo(node), pathText(place(finding.path, finding.line))),
      codeLine(finding.code),
    ];
    const card = (alike) => {
      const { level, kind, message } = alike[0].finding;
      return element(
        `article.finding.${level}`,
        element(
          "p",
          element(`span.tag.${level}`, level),
          element("span.dim", kind),
          alike.length > 1 && element("span.dim", ` · ${count(alike.length, "place")}`),
        ),
        element("p", prose(message)),
        listing(`places ${message}`, alike, placeLine, 3),
      );
    };
    const alike = grouped(placed, ({ finding }) => `${finding.level} ${finding.message}`);
    return listing("findings", [...alike.values()], card, 3);
  }

  testLine({ path, node }) {
    return entryLine(this.goTo(node), pathText(path));
  }

  chainSection([origin, ...rest]) {
    const nodeLine = (node) => entryLine(() => this.select(node), element("span.name", node.title));
    const step = (node) => element("li", nodeLine(node), evidence(node.link, node.path));
    const doubts = CERTAINTIES.slice(1).filter((each) =>
      rest.some((node) => node.link.certainty === each),
    );
    const start = element("li", nodeLine(origin), origin.edit && signatureBlock(origin.edit));
    return section(
      "How it is reached",
      0,
      element("ol.steps", start, rest.map(step)),
      doubts.map(certaintyMeaning),
    );
  }

  showNode(node, chain) {
    const { traces, tests } = this.content;
    const { commands } = this;
    const facts = [
      node.kind,
      node.change,
      node.counterpart && `↔ ${node.counterpart}`,
      node.beyond > 0 && `${number(node.beyond)} reached through it`,
    ];
    showPanel(
      backButton(() => this.select()),
      element("h2", node.title),
      node.path && element("p.path", place(node.path, node.line)),
      remark(facts.filter(Boolean).join(" · ")),
      node.edit && editSection(node, commands),
      node.findings.length > 0 &&
        section(
          "Findings",
          node.findings.length,
          this.findingCards(node.findings.map((finding) => ({ finding, node: null }))),
        ),
      chain.length > 1 && this.chainSection(chain),
      tracesSection(node, traces, commands),
      section(
        "Tests",
        node.test_count,
        listing("tests", node.tests, (at) => this.testLine(tests[at])),
        remark(
          firstOf(node.tests.length, node.test_count),
          node.test_count
            ? "They use it, or have a chain through it. "
            : "None uses it, or has a chain through it. ",
          "For all that reach it:",
          node.is_target ? commands.onNode(node, "tests") : commands.onSubject("tests"),
        ),
      ),
    );
  }
}

function titleOf({ id, path, name }) {
  if (!path) return id;
  // A default export has no name of its own.
  return name === "default" ? `${fileName(path)} (default)` : name || fileName(path);
}

function itemOf(node) {
  const level = worstLevel(node.findings);
  const urgency = { error: 200, warning: 100 }[level] ?? 0;
  const own = node.parent ? node.score / (node.is_test ? 4 : 1) : 1 + (URGENCY[node.change] ?? 0);
  return {
    node,
    path: node.path ?? node.id,
    isPackage: !node.path,
    column: node.step,
    label: node.name,
    tag: level || node.change,
    level,
    isOrigin: !node.parent,
    isTest: node.is_test,
    // Of two nodes equally likely to break, the one with more dependents matters more.
    weight: urgency + own * (1 + Math.log10(1 + node.beyond) / 4),
  };
}
