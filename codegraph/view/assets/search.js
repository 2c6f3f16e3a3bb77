// The search box. It finds a node by its name, its path, a symbol in it or a trace on it.

const MAX_MATCHES = 30;

const RANK = { inName: 6, inPath: 7, inTrace: 8 };

/** Ranks a name for a query, the best first. A class comes before the members that it holds. */
function rankOfName(name, query, isFile) {
  const own = isFile ? name.replace(/\.[^.]*$/, "") : name.slice(name.lastIndexOf(".") + 1);
  const [lowName, lowOwn, lowQuery] = [name, own, query].map((each) => each.toLowerCase());
  const rank = [
    name === query,
    own === query && !isFile,
    lowName === lowQuery,
    lowOwn === lowQuery,
    lowOwn.startsWith(lowQuery),
    lowOwn.includes(lowQuery),
  ].indexOf(true);
  return rank < 0 ? RANK.inName : rank;
}

/** Finds the nodes that have every word. A name ranks above a path, and a path above a trace. */
function matches(nodes, traces, query) {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  const hasAll = (text) => words.every((word) => text.toLowerCase().includes(word));
  const telling = traces.map((trace) => hasAll(`${trace.intent} ${trace.justification ?? ""}`));

  function match(node) {
    if (node.id === query) return { node, text: node.title, rank: 0 };
    const named = (text, isFile) =>
      hasAll(text) && { node, text, rank: rankOfName(text, query, isFile) };
    const symbols = (node.symbols ?? []).map((name) => named(name, false));
    const [best] = [named(node.title, node.id === node.path), ...symbols]
      .filter(Boolean)
      .sort((one, other) => one.rank - other.rank);
    if (best) return best;
    if (hasAll(node.id)) return { node, text: node.title, rank: RANK.inPath };
    const trace = traces[node.traces.find((at) => telling[at])];
    return trace && { node, text: `${node.title}: ${trace.intent}`, rank: RANK.inTrace };
  }
  const found = words.length ? nodes.map(match).filter(Boolean) : [];
  const users = ({ node }) => node.users?.length ?? 0;
  return found.sort(
    (a, b) => a.rank - b.rank || a.node.is_test - b.node.is_test || users(b) - users(a),
  );
}

function enableSearch(nodes, traces, commands, onPick) {
  const [input, list] = [byId("search"), byId("results")];
  let shown = [];
  let active = 0;

  function setOpen(isOpen) {
    list.hidden = !isOpen;
    input.setAttribute("aria-expanded", isOpen);
  }

  function pick({ node }) {
    setOpen(false);
    onPick(node);
    byId("stage").querySelector(".selected")?.focus();
  }

  function activate(position) {
    active = (position + shown.length) % shown.length;
    shown.forEach((_, at) => list.children[at].setAttribute("aria-selected", at === active));
    input.setAttribute("aria-activedescendant", shown.length ? `match-${active}` : "");
    list.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function option(match, at) {
    const made = element(
      "div",
      element("span.name", match.text),
      tail(match.node.path ?? "", "dim"),
    );
    made.addEventListener("click", () => pick(match));
    return withAttributes(made, { role: "option", id: `match-${at}` });
  }

  function search(most = MAX_MATCHES) {
    const found = matches(nodes, traces, input.value.trim());
    shown = found.slice(0, most);
    const showMore = () => {
      input.focus();
      search(most + LISTED_AT_A_TIME);
      activate(most);
    };
    const left = found.length - shown.length;
    const elsewhere = commands.on(["search"], [input.value.trim()]);
    fill(
      list,
      shown.map(option),
      left > 0 && button("back", showMore, `${number(left)} more`),
      !found.length && remark("Nothing on this page matches. To search all the code:", elsewhere),
    );
    setOpen(input.value.trim() !== "");
    activate(0);
  }

  input.addEventListener("input", () => search());
  input.addEventListener("focus", () => search());
  input.parentElement.addEventListener("focusout", (event) => {
    if (!input.parentElement.contains(event.relatedTarget)) setOpen(false);
  });
  // A click leaves the focus in the input, unless it selects a command to copy.
  list.addEventListener("mousedown", (event) => {
    if (!event.target.closest(".command")) event.preventDefault();
  });
  input.addEventListener("keydown", (event) => {
    if (event.key === "ArrowDown") activate(active + 1);
    else if (event.key === "ArrowUp") activate(active - 1);
    else if (event.key === "Enter" && shown[active]) pick(shown[active]);
    else if (event.key === "Escape") input.blur();
    else return;
    event.preventDefault();
  });
}
