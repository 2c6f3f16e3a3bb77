// The arrows between boxes: which there are, which stand out, and how each looks.

const CERTAINTIES = ["resolved", "inferred", "possible"];
const CERTAINTY_WORDS = { resolved: "certain", inferred: "likely", possible: "maybe" };
const CERTAINTY_MEANINGS = {
  resolved: "The language's own rules lead there, such as an import or a scope.",
  inferred: "A known type leads there, or a name that a framework looks up.",
  possible:
    "Only a name matches, or a class may use its member unseen. Read the line before you trust it.",
};
const MAP_ARROWS_OF_BOX = 2;
const MAX_PLAIN_ARROWS = 35;

/** Merges the links between two rows or boxes into one arrow. `row` is -1 for a box's header. */
function arrowsBetween(boxes, links) {
  const ends = new Map();
  boxes.forEach((box, at) => {
    for (const item of box.items) {
      let row = box.rows.indexOf(item);
      if (row < 0 && box.entry.isFile && item.label) row = box.rows.length;
      const y = row < 0 ? HEAD_HEIGHT / 2 : HEAD_HEIGHT + ROW_HEIGHT * (row + 0.5);
      ends.set(item, { box, row, y, name: `${at}:${row}` });
    }
  });
  const crossing = links.filter(({ from, to }) => ends.get(from).box !== ends.get(to).box);
  const bundles = grouped(
    crossing,
    ({ from, to }) => `${ends.get(from).name} ${ends.get(to).name}`,
  );
  return [...bundles.values()].map((alike) => ({
    from: ends.get(alike[0].from),
    to: ends.get(alike[0].to),
    weight: alike.length,
    links: alike,
  }));
}

const spanOf = ({ from, to }) => to.box.column - from.box.column;

/** Picks for each row or box at that end its shortest arrows, and of those the heaviest. */
function bestAt(end, arrows, most = 1) {
  const length = (arrow) => Math.abs(spanOf(arrow));
  const ranked = arrows.toSorted((a, b) => length(a) - length(b) || b.weight - a.weight);
  return [...grouped(ranked, (arrow) => arrow[end].name).values()].flatMap((each) =>
    each.slice(0, most),
  );
}

/** Picks the arrows to draw, since all those of a large scene would be unreadable. */
function mainArrows(arrows, { isMap, isCycle }) {
  if (!isMap)
    return arrows.length > MAX_PLAIN_ARROWS
      ? [...bestAt("to", arrows), ...bestAt("from", arrows)]
      : arrows;
  const forward = arrows.filter((arrow) => spanOf(arrow) > 0);
  const next = forward.filter((arrow) => spanOf(arrow) === 1);
  // In a cycle every file is entered and left, if need be by an arrow that turns back.
  const candidates = isCycle ? arrows : forward;
  const main = [
    ...bestAt("to", next, MAP_ARROWS_OF_BOX),
    ...bestAt("to", forward),
    ...bestAt("from", forward),
  ];
  const lacking = (end) => {
    const served = new Set(main.map((arrow) => arrow[end].box));
    return bestAt(
      end,
      candidates.filter((arrow) => !served.has(arrow[end].box)),
    );
  };
  return [...main, ...lacking("to"), ...lacking("from")];
}

/** Builds an arrow's element. `chain` holds the nodes of the selected path. */
function arrowElement(arrow, boxes, chain) {
  const { from, to, links } = arrow;
  const chosen = links.filter(
    (link) => chain.includes(link.from.node) && chain.includes(link.to.node),
  );
  const telling = chosen.length ? chosen : links;
  const certainty = CERTAINTIES.find((each) => telling.some((link) => link.certainty === each));
  // Offset, or it would hide the arrow that runs the other way.
  const shift = spanOf(arrow) < 0 || (!spanOf(arrow) && to.box.y < from.box.y) ? 11 : 0;
  const path = svg("path", {
    d: curve({ ...from, y: from.y + shift }, { ...to, y: to.y + shift }, boxes),
    class: `arrow ${certainty}`,
    "stroke-width": Math.min(3, 1.2 + Math.log10(links.length) * 0.8),
  });
  path.classList.toggle("chain", chosen.length > 0);
  return path;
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
