// Draws a scene as boxes and arrows, and keeps its folds and its selection.
//
// A scene has `items` (see folding.js), `links` between them, each {from, to, certainty},
// `weigh(weights)`, `describe(items)` for a folder's box, `decorate(items)` for what else a box
// shows, and `heading(column)`. If it `isMap`, its columns come from its links, and
// if it also `isCycle`, arrows that turn back are drawn.

const MAP_BOXES = 28;
const MAP_STACK = 11;
const MIN_COLUMN_HEIGHT = 420;

class Diagram {
  constructor(onPick) {
    this.onPick = onPick;
    this.viewport = new Viewport();
    this.chain = [];
    this.left = new Map();
    byId("refold").addEventListener("click", () => this.refold());
  }

  /** Shows the scene named `key`, as the reader left it. `chain` ends in the selected node. */
  show(key, makeScene, chain) {
    this.chain = chain;
    const isOther = key !== this.key;
    if (isOther && this.key) {
      this.left.set(this.key, [this.scene, this.folding, this.viewport.position()]);
    }
    let position;
    if (isOther) [this.scene, this.folding, position] = this.left.get(key) ?? [makeScene()];
    this.key = key;
    if (this.folding) {
      for (const node of chain) this.folding.reveal(node);
      this.draw();
      if (position) this.viewport.restore(position);
    } else this.refold();
    byId("stage")
      .querySelector(".selected")
      ?.scrollIntoView({ block: "nearest", inline: "nearest" });
  }

  refold() {
    const { scene } = this;
    this.folding = new Folding(scene.items, scene.weigh);
    this.room = Math.max(MIN_COLUMN_HEIGHT, this.viewport.frame.offsetHeight - 80);
    this.folding.unfoldWhile((boxes) =>
      scene.isMap ? boxes.length <= MAP_BOXES : stackHeight(boxes) <= this.room,
    );
    for (const node of this.chain) this.folding.reveal(node);
    this.draw();
    this.viewport.fit();
  }

  /** Redraws the scene. `focusKey` names the button to focus if the focused one disappears. */
  draw(focusKey = document.activeElement?.dataset.key) {
    const boxes = this.folding.boxes();
    const arrows = arrowsBetween(boxes, this.scene.links);
    for (const box of boxes) box.column = box.entry.column;
    const pairs = arrows.map((arrow) => ({ ...arrow, from: arrow.from.box, to: arrow.to.box }));
    if (this.scene.isMap) assignColumns(boxes, pairs, MAP_STACK);
    const main = new Set(mainArrows(arrows, this.scene));
    const size = arrange(
      boxes,
      pairs.filter((_, at) => main.has(arrows[at])),
      this.room,
    );
    boxes.sort((one, other) => one.x - other.x || one.y - other.y);

    const sheet = svg("svg", { ...size, "aria-hidden": true });
    this.paths = new Map(arrows.map((arrow) => [arrow, arrowElement(arrow, boxes, this.chain)]));
    const lesser = this.scene.isMap ? "unseen" : "faint";
    for (const [arrow, path] of this.paths) path.classList.toggle(lesser, !main.has(arrow));
    const onTop = (path) => path.classList.contains("chain");
    sheet.append(arrowheads(), ...[...this.paths.values()].sort((a, b) => onTop(a) - onTop(b)));
    const columns = [...new Set(boxes.map((box) => box.column))];
    const headings = columns.map((column) => {
      const heading = element("div.heading", this.scene.heading(column, columns.length));
      return positioned(heading, leftOf(column), MARGIN);
    });
    fill(
      byId("stage"),
      sheet,
      headings,
      boxes.map((box) => this.boxElement(box)),
    );
    this.viewport.resize(size);
    if (focusKey) this.focus(focusKey);
  }

  focus(key) {
    const ports = [...byId("stage").querySelectorAll(".port")];
    const port = ports.find((each) => each.dataset.key === key);
    (port ?? ports.find((each) => each.dataset.key.startsWith(key)))?.focus();
  }

  boxElement(box) {
    const { entry, items } = box;
    const toFold = box.isRest ? entry : entry.parent;
    const made = element(
      `div.box.${entry.isFile ? "file" : "folder"}`,
      element(
        "div.head",
        entry.isFile ? this.fileHead(box) : this.folderHead(box),
        toFold && this.foldButton(toFold),
      ),
      box.rows.map((item) =>
        this.port(
          "row",
          item,
          entry,
          symbolName(item.label),
          item.tag && element("span.tag", item.tag),
        ),
      ),
      box.hiddenRows > 0 && this.moreRows(box),
      this.scene.decorate?.(items),
    );
    made.classList.toggle(
      "origin",
      items.every((item) => item.isOrigin),
    );
    made.classList.toggle(
      "test",
      items.every((item) => item.isTest),
    );
    const rows = [...made.querySelectorAll(".row")];
    const light = (event) => this.light(box, rows.indexOf(event.target.closest(".row")));
    for (const type of ["pointerover", "focusin"]) made.addEventListener(type, light);
    for (const type of ["pointerleave", "focusout"])
      made.addEventListener(type, () => this.light());
    return positioned(made, box.x, box.y);
  }

  /** Highlights the arrows of the row or the box under the pointer. */
  light(box, row) {
    const isHere = (end) => end.box === box && (row < 0 || end.row === row);
    for (const [{ from, to }, path] of this.paths)
      path.classList.toggle("lit", isHere(from) || isHere(to));
  }

  fileHead({ entry }) {
    const itself = entry.items.find((item) => !item.label);
    const name = entry.path.slice(entry.folder.length);
    const lines = [
      element(
        "span.line",
        element("span.name", name),
        itself?.tag && element("span.tag", itself.tag),
      ),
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
    return withAttributes(head, {
      "data-key": entry.key,
      "aria-expanded": false,
      title: `Unfold ${name}`,
    });
  }

  foldButton(folder) {
    const fold = () => {
      this.folding.fold(folder);
      this.draw(folder.key);
    };
    const label = `Fold ${folder.path || "all folders"}`;
    return withAttributes(button("fold", fold, "◂"), { "aria-label": label, title: label });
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
    const made = button(
      `port.${kind}.${worstLevel([item])}`,
      () => this.onPick(item.node),
      children,
    );
    made.classList.toggle("chain", this.chain.includes(item.node));
    made.classList.toggle("selected", !this.scene.isMap && this.chain.at(-1) === item.node);
    return withAttributes(made, {
      "data-key": `${entry.key} ${item.label ?? ""}`,
      title: item.node.id,
    });
  }
}

/** Builds a symbol's label. If it is too long, the class name is cut first. */
function symbolName(name) {
  const cut = name.lastIndexOf(".");
  const owner = cut > 0 && element("span.owner", name.slice(0, cut));
  return element("span.symbol", owner, element("span", name.slice(Math.max(0, cut))));
}

function worstLevel(items) {
  return ["error", "warning"].find((level) => items.some((item) => item.level === level)) ?? "";
}

function positioned(target, x, y) {
  Object.assign(target.style, { left: `${x}px`, top: `${y}px` });
  return target;
}
