// The page of a whole repository: a map of its folders, with its hubs, cycles and communities.

const COLOURS = 8;

class OverviewPage {
  constructor(content, commands) {
    Object.assign(this, { content, commands });
    const { nodes, links, hubs, cycles, communities } = content;
    for (const node of nodes) {
      Object.assign(node, {
        id: node.path,
        title: fileName(node.path),
        uses: [],
        users: [],
        tests: [],
      });
    }
    for (const link of links) {
      Object.assign(link, { used: nodes[link.source], user: nodes[link.target] });
      link.user.uses.push(link);
      link.used[link.user.is_test ? "tests" : "users"].push(link);
    }
    for (const at of hubs) nodes[at].isHub = true;
    for (const cycle of cycles) for (const at of cycle.files) nodes[at].cycle = cycle;
    communities.forEach((community, rank) => {
      community.colour = rank < COLOURS ? `colour${rank}` : "";
      for (const at of community.files) nodes[at].community = community;
    });
    this.hasOnlyTests = this.withTests = nodes.every((node) => node.is_test);
    this.nodeNamed = finder(nodes, (node) => node.id);
    this.diagram = new Diagram((node) => this.select(node));
    this.testsBox = checkbox("Tests", false, (checked) => this.visit(this.selection, checked));
    fill(byId("controls"), this.testsBox);
    showLegend(CERTAINTIES.slice(0, 2), element("span.key.stripe", "community"));
  }

  /** Shows an address, in which a cycle or a community goes by one of its files. */
  show(address) {
    const { tests, ...selection } = address;
    this.selection = selection;
    this.withTests = tests === undefined ? this.hasOnlyTests : tests === "1";
    this.testsBox.control.checked = this.withTests;
    const node = this.nodeNamed(address.node);
    const cycle = this.nodeNamed(address.cycle)?.cycle;
    const community = this.nodeNamed(address.community)?.community;
    if (node) this.showFile(node);
    else if (cycle) this.showCycle(cycle);
    else if (community) this.showCommunity(community);
    else this.showSummary(missingSelection(address));
  }

  visit(selection, withTests = this.withTests) {
    const tests = withTests === this.hasOnlyTests ? undefined : String(Number(withTests));
    visit({ ...selection, tests });
  }

  /** Goes to a file, or without one to the summary. */
  select(node) {
    this.visit({ node: node?.id });
  }

  draw(caption, sceneOf, selected = []) {
    fill(byId("caption"), caption);
    this.diagram.show(JSON.stringify([this.selection, this.withTests]), sceneOf, selected);
  }

  scene(items, links, heading) {
    const describe = (held, isRest) => count(held.length, isRest ? "more file" : "file");
    // Breadth before depth: every main folder is named before one of them is taken apart.
    const weigh = (weights, depth) => sum(weights) / 4 ** depth;
    return { items, links, heading, describe, weigh, decorate: communityStripe };
  }

  /** Draws a map. A cycle's has only its imports, and `loop` marks one loop's files. */
  drawMap(subject, files, loop = []) {
    const isCycle = loop.length > 0;
    const links = this.content.links.filter((link) => !isCycle || link.how === "import");
    const hint = files.length ? "The main links are drawn; point at a box for all of its own." : "";
    this.draw(
      `${subject}. ${hint}`,
      () => {
        const shown = files.filter((node) => this.withTests || !node.is_test);
        const items = new Map(shown.map((node) => [node, fileItem(node, 0)]));
        const inside = links
          .filter(({ used, user }) => items.has(used) && items.has(user))
          .map(({ used, user, certainty }) => ({
            from: items.get(used),
            to: items.get(user),
            certainty,
          }));
        const heading = (column, columns) =>
          columns > 1 &&
          !isCycle &&
          { 0: "Foundations", [columns - 1]: "Built on the rest" }[column];
        return { ...this.scene([...items.values()], inside, heading), isMap: true, isCycle };
      },
      loop,
    );
  }

  drawNeighbours(node) {
    const sceneOf = () => {
      const first = node.uses.length ? 0 : -1;
      const centre = { ...fileItem(node, first + 1), isOrigin: true };
      const users = [...node.users, ...(this.withTests ? node.tests : [])];
      const before = node.uses.map(({ used, certainty }) => ({
        from: fileItem(used, first),
        to: centre,
        certainty,
      }));
      const after = users.map(({ user, certainty }) => ({
        from: centre,
        to: fileItem(user, first + 2),
        certainty,
      }));
      const items = [...before.map((link) => link.from), centre, ...after.map((link) => link.to)];
      const heading = (column) => ["It depends on", "File", "Depends on it"][column - first];
      return this.scene(items, [...before, ...after], heading);
    };
    this.draw("One file and its neighbours. An arrow leads to what may break.", sceneOf, [node]);
  }

  showSummary(notice) {
    const { nodes, hubs, cycles, communities, unknown, caveats } = this.content;
    this.drawMap(nodes.length ? "The whole repository" : "There is no source file to draw", nodes);
    const tests = nodes.filter((node) => node.is_test).length;
    const code = nodes.filter((node) => !node.is_test && node.is_code).length;
    const others = nodes.length - tests - code;
    const listOr = (values, draw, about, none) =>
      values.length ? [remark(about), listing(about, values, draw)] : remark(none);
    showPanel(
      notice,
      figures(
        [code, "source files"],
        [tests, "in test suites"],
        [this.content.links.length, "links"],
      ),
      others > 0 &&
        remark(`Also drawn: ${count(others, "file")} of templates, settings or scripts.`),
      section(
        "Hubs",
        0,
        listOr(
          hubs,
          (at) => this.fileLine(nodes[at]),
          `The top ${hubs.length}, by how many files outside the tests depend on them.`,
          "No file has several dependents.",
        ),
      ),
      section(
        "Cycles",
        cycles.length,
        listOr(
          cycles,
          (each) => this.cycleLine(each),
          "Files that import each other, if only for types or lazily.",
          "No files import each other.",
        ),
      ),
      section(
        "Communities",
        communities.length,
        listOr(
          communities,
          (each) => this.communityLine(each),
          "Files that use each other more than the rest.",
          "Too few files are linked.",
        ),
      ),
      caveatsSection(["Packages, and links that rest on a name alone, are not drawn", ...caveats]),
      blindSection(unknown),
    );
  }

  fileLine(node) {
    return entryLine(
      () => this.select(node),
      pathText(node.path),
      element("span.tally", number(node.users.length)),
    );
  }

  cycleLine(cycle) {
    const size = element("span.tally", count(cycle.files.length, "file"));
    return entryLine(
      () => this.visit({ cycle: this.content.nodes[cycle.files[0]].id }),
      pathText(this.content.nodes[cycle.files[0]].path),
      size,
    );
  }

  communityLine(community) {
    return entryLine(
      () => this.visit({ community: this.content.nodes[community.files[0]].id }),
      element(`span.swatch.${community.colour}`),
      this.nameOf(community),
      element("span.tally", count(community.files.length, "file")),
    );
  }

  /** Names a community by its folder, or by its main file if the folder is ambiguous. */
  nameOf(community) {
    const { nodes, communities } = this.content;
    const isNear = (other) =>
      other !== community && `${other.name}/`.startsWith(`${community.name}/`);
    const isTelling = community.name && !communities.some(isNear);
    return isTelling
      ? pathText(`${community.name}/`)
      : [element("span.dim", "around"), pathText(nodes[community.files[0]].path)];
  }

  membersSection(members) {
    const files = members.toSorted((one, other) => other.users.length - one.users.length);
    return section(
      "Files",
      files.length,
      remark("With how many files outside the tests depend on each."),
      listing("files", files, (node) => this.fileLine(node), 12),
    );
  }

  showCycle(cycle) {
    const { nodes, links } = this.content;
    const files = cycle.files.map((at) => nodes[at]);
    const loop = cycle.loop.map((at) => links[at]).reverse();
    this.drawMap(
      `A cycle of ${count(files.length, "file")}`,
      files,
      loop.map((link) => link.user),
    );
    const step = (link) => element("li", this.linkLine(link, link.user));
    showPanel(
      backButton(() => this.select()),
      element("h2", `A cycle of ${count(files.length, "file")}`),
      remark("Each imports every other, directly or through the rest."),
      section("One way round", 0, element("ol.steps", loop.map(step))),
      this.membersSection(files),
    );
  }

  showCommunity(community) {
    const files = community.files.map((at) => this.content.nodes[at]);
    this.drawMap(`A community of ${count(files.length, "file")}`, files);
    showPanel(
      backButton(() => this.select()),
      element("h2", `A community of ${count(files.length, "file")}`),
      entryLine(null, element(`span.swatch.${community.colour}`), this.nameOf(community)),
      this.membersSection(files),
    );
  }

  linkLine(link, other) {
    return [
      entryLine(
        () => this.select(other),
        element("span.name", other.title),
        other === link.used && tail(other.path, "dim"),
      ),
      evidence(link, link.user.path),
    ];
  }

  showFile(node) {
    const hadFocus = byId("stage").contains(document.activeElement);
    this.drawNeighbours(node);
    if (hadFocus) byId("stage").querySelector(".selected").focus();
    const linked = (title, links, end) =>
      links.length > 0 &&
      section(
        title,
        links.length,
        listing(title, links, (link) => this.linkLine(link, link[end]), 3),
      );
    const testLine = ({ user, line }) =>
      entryLine(() => this.select(user), pathText(place(user.path, line)));
    showPanel(
      backButton(() => this.select()),
      element("h2", node.title),
      element("p.path", node.path),
      node.community && section("Its community", 0, this.communityLine(node.community)),
      node.cycle && section("Its cycle", 0, this.cycleLine(node.cycle)),
      linked("Depends on it", node.users, "user"),
      linked("It depends on", node.uses, "used"),
      tracesSection(node, this.content.traces, this.commands),
      section(
        "Tests that use it",
        node.tests.length,
        listing("tests", node.tests, testLine),
        remark("For all that reach it:", this.commands.onNode(node, "tests")),
      ),
    );
  }
}

function fileItem(node, column) {
  return {
    node,
    column,
    path: node.path,
    tag: node.isHub && "hub",
    isTest: node.is_test,
    // By links and not by files, or folders of translations would fill the map.
    weight: 0.01 + (node.users.length + node.uses.length) / (node.is_test ? 10 : 1),
  };
}

/** Builds a bar along a box, with each community's share of its files. */
function communityStripe(items) {
  const linked = items.filter((item) => item.node.community);
  const shares = [...grouped(linked, (item) => item.node.community.colour)].sort(([a], [b]) =>
    b.localeCompare(a),
  );
  const part = ([colour, held]) => {
    const made = element(`span.${colour}`);
    made.style.flexGrow = held.length;
    return made;
  };
  return element("div.stripe", shares.map(part));
}
