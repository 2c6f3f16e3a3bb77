// Draws a scene as boxes and arrows, and keeps its folds and its selection.
//
// A scene has `items` (see folding.js), `links` between them, each {from, to, certainty},
// `weigh(weights)`, `describe(items)` for a folder's box, `decorate(items)` for what else a box
// shows, and `heading(column)`. If it `isMap`, its columns come from its links.

const MAP_BOXES = 22;
const MAP_STACK = 9;
const MAP_ARROWS_OF_BOX = 2;
const LEAST_COLUMN_HEIGHT = 420;
const CERTAINTIES = ["resolved", "inferred", "possible"];

class Diagram {
  constructor(onPick) {
    this.onPick = onPick;
    this.viewport = new Viewport();
    this.chain = [];
    byId("refold").addEventListener("click", () => this.show(this.scene));
  }

  show(scene) {
    this.scene = scene;
    this.folding = new Folding(scene.items, scene.weigh);
    const room = Math.max(LEAST_COLUMN_HEIGHT, this.viewport.frame.offsetHeight - 80);
    this.folding.unfoldWhile((boxes) =>
      scene.isMap ? boxes.length <= MAP_BOXES : stackHeight(boxes) <= room,
    );
    for (const node of this.chain) this.folding.reveal(node);
    this.draw();
    this.viewport.fit();
  }

  /** Marks the last of the nodes, and the way to it. */
  select(chain) {
    this.chain = chain;
    for (const node of chain) this.folding.reveal(node);
    this.draw();
    byId("stage").querySelector(".selected")?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  /** `focusKey` names the button that takes the focus, if the one that has it will be gone. */
  draw(focusKey = document.activeElement?.dataset.key) {
    const boxes = this.folding.boxes();
    const arrows = this.arrowsBetween(boxes);
    for (const box of boxes) box.column = box.entry.column;
    const pairs = arrows.map((arrow) => ({ ...arrow, from: arrow.from.box, to: arrow.to.box }));
    if (this.scene.isMap) assignColumns(boxes, pairs, MAP_STACK);
    const drawn = new Set(this.scene.isMap ? strongest(arrows) : arrows);
    const size = arrange(boxes, pairs.filter((_, at) => drawn.has(arrows[at])));
    boxes.sort((one, other) => one.x - other.x || one.y - other.y);

    const sheet = svg("svg", { ...size, "aria-hidden": true });
    this.paths = new Map(arrows.map((arrow) => [arrow, this.arrowElement(arrow, drawn.has(arrow))]));
    const onTop = (path) => path.classList.contains("chain");
    sheet.append(arrowheads(), ...[...this.paths.values()].sort((a, b) => onTop(a) - onTop(b)));
    const columns = [...new Set(boxes.map((box) => box.column))];
    const headings = columns.map((column) => {
      const heading = element("div.heading", this.scene.heading(column, columns.length));
      return positioned(heading, leftOf(column), MARGIN);
    });
    fill(byId("stage"), sheet, headings, boxes.map((box) => this.boxElement(box)));
    this.viewport.resize(size);
    if (focusKey) this.focus(focusKey);
  }

  focus(key) {
    const ports = [...byId("stage").querySelectorAll(".port")];
    const port = ports.find((each) => each.dataset.key === key);
    (port ?? ports.find((each) => each.dataset.key.startsWith(key)))?.focus();
  }

  /** Links that join the same two rows or boxes are one arrow. */
  arrowsBetween(boxes) {
    const ends = new Map();
    boxes.forEach((box, at) => {
      for (const item of box.items) {
        const row = box.rows.includes(item) ? box.rows.indexOf(item) : box.rows.length;
        const isInRow = box.entry.isFile && item.label;
        const y = isInRow ? HEAD_HEIGHT + ROW_HEIGHT * (row + 0.5) : HEAD_HEIGHT / 2;
        ends.set(item, { box, y, name: `${at}:${y}` });
      }
    });
    const crossing = this.scene.links.filter(({ from, to }) => ends.get(from).box !== ends.get(to).box);
    const bundles = grouped(crossing, ({ from, to }) => `${ends.get(from).name} ${ends.get(to).name}`);
    return [...bundles.values()].map((links) => ({
      from: ends.get(links[0].from),
      to: ends.get(links[0].to),
      weight: links.length,
      links,
    }));
  }

  arrowElement({ from, to, links }, isDrawn) {
    const isOnChain = (link) =>
      this.chain.length === 1
        ? [link.from.node, link.to.node].includes(this.chain[0]) && this.scene.isMap
        : this.chain.includes(link.from.node) && this.chain.includes(link.to.node);
    const chosen = links.filter(isOnChain);
    const telling = chosen.length ? chosen : links;
    const certainty = CERTAINTIES.find((each) => telling.some((link) => link.certainty === each));
    const path = svg("path", {
      d: curve(from, to),
      class: `arrow ${certainty}`,
      "stroke-width": Math.min(4, 1.2 + Math.log10(links.length) * 1.2),
    });
    path.classList.toggle("chain", chosen.length > 0);
    path.classList.toggle("weak", !isDrawn);
    return path;
  }

  boxElement(box) {
    const { entry, items } = box;
    const toFold = box.isRest ? entry : entry.parent;
    const made = element(
      `div.box.${entry.isFile ? "file" : "folder"}`,
      element("div.head", entry.isFile ? this.fileHead(box) : this.folderHead(box), toFold && this.foldButton(toFold)),
      box.rows.map((item) => this.port("row", item, entry, tail(item.label), item.tag && element("span.tag", item.tag))),
      box.hiddenRows > 0 && this.moreRows(box),
      this.scene.decorate?.(items),
    );
    made.classList.toggle("origin", items.every((item) => item.isOrigin));
    made.classList.toggle("test", items.every((item) => item.isTest));
    const light = (isLit) => () => this.light(isLit ? box : null);
    made.addEventListener("pointerenter", light(true));
    made.addEventListener("pointerleave", light(false));
    made.addEventListener("focusin", light(true));
    made.addEventListener("focusout", light(false));
    return positioned(made, box.x, box.y);
  }

  light(box) {
    for (const [{ from, to }, path] of this.paths) {
      path.classList.toggle("lit", from.box === box || to.box === box);
    }
  }

  fileHead({ entry }) {
    const itself = entry.items.find((item) => !item.label);
    const name = entry.path.slice(entry.folder.length);
    const lines = [
      element("span.line", element("span.name", name), itself?.tag && element("span.tag", itself.tag)),
      entry.folder && tail(entry.folder, "dim"),
    ];
    if (itself) return this.port("title", itself, entry, lines);
    return withAttributes(element("div.title", lines), { title: entry.path });
  }

  folderHead({ entry, items, isRest }) {
    const unfold = () => this.draw(this.folding.unfold(entry).key);
    const name = entry.path || (isRest ? "Elsewhere" : "All folders");
    const head = button(
      `port.title.${worstLevel(items)}`,
      unfold,
      element("span.line", element("span.twisty", "▸"), tail(name, "name")),
      element("span.dim", this.scene.describe(items, isRest)),
    );
    return withAttributes(head, { "data-key": entry.key, "aria-expanded": false, title: `Unfold ${name}` });
  }

  foldButton(folder) {
    const fold = () => {
      this.folding.fold(folder);
      this.draw(folder.key);
    };
    const label = `Fold ${folder.path || "all folders"}`;
    return withAttributes(button("fold", fold, "−"), { "aria-label": label, title: label });
  }

  moreRows({ entry, items, rows, hiddenRows }) {
    const hidden = items.filter((item) => item.label && !rows.includes(item));
    const show = () => {
      this.folding.showMoreRows(entry);
      this.draw(`${entry.key} ${hidden[0].label}`);
    };
    const row = button(`port.row.more.${worstLevel(hidden)}`, show, `▸ ${number(hiddenRows)} more`);
    return withAttributes(row, { "data-key": `${entry.key} ...` });
  }

  port(kind, item, entry, ...children) {
    const made = button(`port.${kind}.${worstLevel([item])}`, () => this.onPick(item.node), children);
    made.classList.toggle("chain", this.chain.includes(item.node));
    made.classList.toggle("selected", this.chain.at(-1) === item.node);
    return withAttributes(made, { "data-key": `${entry.key} ${item.label ?? ""}`, title: item.node.id });
  }
}

/** Every arrow of a map would be a thicket: each box keeps those that weigh most on it. */
function strongest(arrows) {
  const forward = arrows.filter(({ from, to }) => to.box.column > from.box.column);
  const span = ({ from, to }) => to.box.column - from.box.column;
  forward.sort((one, other) => span(one) - span(other) || other.weight - one.weight);
  const near = forward.filter((arrow) => span(arrow) === 1);
  const firstOfEach = (all, end, most) =>
    [...grouped(all, (arrow) => arrow[end].box).values()].flatMap((each) => each.slice(0, most));
  return [
    ...firstOfEach(near, "to", MAP_ARROWS_OF_BOX),
    ...firstOfEach(forward, "to", 1),
    ...firstOfEach(forward, "from", 1),
  ];
}

function worstLevel(items) {
  return ["error", "warning"].find((level) => items.some((item) => item.level === level)) ?? "";
}

function positioned(target, x, y) {
  Object.assign(target.style, { left: `${x}px`, top: `${y}px` });
  return target;
}

function arrowheads() {
  const shapes = svg("defs");
  for (const id of ["head", "lit-head"]) {
    const size = { markerWidth: 8, markerHeight: 8, markerUnits: "userSpaceOnUse" };
    const marker = svg("marker", { id, ...size, refX: 7, refY: 4, orient: "auto" });
    marker.append(svg("path", { d: "M0,0 L8,4 L0,8 z" }));
    shapes.append(marker);
  }
  return shapes;
}
