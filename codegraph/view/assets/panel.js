// The pieces that the side panel is made of.

const LISTED_AT_FIRST = 5;
const LISTED_AT_A_TIME = 50;

function showPanel(...children) {
  const panel = byId("panel");
  const hadFocus = panel.contains(document.activeElement);
  fill(panel, children).scrollTo(0, panelState.top);
  if (hadFocus) panel.focus();
}

function section(title, total, ...children) {
  const tally = total > 0 && element("span.tally", number(total));
  return element("section", element("h3", title, tally), children);
}

const remark = (...children) => element("p.dim", children);
const codeLine = (code) => code && element("code.line", code);
const prose = (text) =>
  text.split(/`([^`\n]+)`/).map((piece, at) => (at % 2 ? element("code", piece) : piece));
const backButton = (onPress) => button("back", onPress, "← Summary");

/** Builds a row of figures. `tiles` are pairs of a number and what it counts. */
function figures(...tiles) {
  const tile = ([value, noun]) => element("div", element("b", number(value)), noun);
  return element("div.figures", tiles.map(tile));
}

/** Builds a list that starts short and grows on request. The panel keeps its length by `key`. */
function listing(key, values, draw, first = LISTED_AT_FIRST) {
  const list = element("ul");
  const more = button("back", () => {
    const [added] = grow(LISTED_AT_A_TIME);
    panelState.lists[`list ${key}`] = list.children.length;
    saveOpenLists();
    withAttributes(added, { tabindex: -1 }).focus();
  });
  function grow(most) {
    const next = values.slice(list.children.length, list.children.length + most);
    const added = next.map((value) => element("li", draw(value)));
    list.append(...added);
    const left = values.length - list.children.length;
    if (left) fill(more, `${number(left)} more`);
    else more.remove();
    return added;
  }
  const opened = panelState.lists[`list ${key}`];
  grow(opened ?? (values.length === first + 1 ? first + 1 : first));
  return [list, list.children.length < values.length && more];
}

/** Builds a line of a list, which is a button if there is somewhere to go. */
function entryLine(onPress, ...children) {
  return onPress ? button("entry", onPress, children) : element("div.entry", children);
}

const pathText = (path) => withAttributes(tail(path, "path"), { title: path });

function evidence(link, path) {
  const where = link.line && pathText(place(link.path ?? path, link.line));
  const doubt = link.certainty !== "resolved" && certaintyLabel(link.certainty, "tag");
  return [element("div.where", where, element("span.tag", link.how), doubt), codeLine(link.code)];
}

function certaintyLabel(certainty, look) {
  const label = element(`span.${look}.${certainty}`, CERTAINTY_WORDS[certainty]);
  return withAttributes(label, { title: CERTAINTY_MEANINGS[certainty] });
}

function certaintyMeaning(certainty) {
  return remark(
    certaintyLabel(certainty, "key"),
    " (",
    element("code", certainty),
    `): ${CERTAINTY_MEANINGS[certainty]}`,
  );
}

/** Fills the legend with the certainties that the page may draw, and their meanings. */
function showLegend(certainties, ...others) {
  fill(
    byId("legend"),
    others,
    certainties.map((each) => certaintyLabel(each, "key")),
  );
  fill(byId("meanings"), element("h3", "How sure a link is"), CERTAINTIES.map(certaintyMeaning));
}

function traceCard(trace, commands) {
  const said = (lead, text) => text && element("p", element("span.dim", `${lead}: `), prose(text));
  const reason = trace.justification;
  return element(
    "article.trace",
    element("p", element("b", prose(trace.intent))),
    trace.avoid && element("p.avoid", element("span.tag.error", "avoid"), prose(trace.avoid)),
    reason && (trace.avoid ? said("its reasoning", reason) : element("p", prose(reason))),
    said("action", trace.action),
    trace.constraints.map((each) => said(each.type, each.text)),
    remark(element("code", trace.name), ` · ${trace.labels.join(" · ")}`),
    trace.is_cut && remark("Shortened. In full:", commands.on(["show"], [trace.name])),
  );
}

/** Says that a list has only its first entries, if that is so. */
const firstOf = (held, total) =>
  held < total && `The page holds the first ${number(held)} of ${number(total)}. `;

function tracesSection(node, traces, commands) {
  const cut = firstOf(node.traces.length, node.trace_count);
  const isUnsearched = node.history_searched === false;
  const command =
    node.is_target === false
      ? commands.onSubject("impact", "--format", "json")
      : commands.onNode(node, "why", "--limit", "0");
  return section(
    "Why it is so",
    node.trace_count,
    listing("traces", node.traces, (at) => traceCard(traces[at], commands), 3),
    !node.trace_count && !isUnsearched && remark("No trace is known here."),
    isUnsearched && remark("Commits were not searched this far out."),
    (cut || isUnsearched) && remark(cut, "For all:", command),
  );
}

function blindSection(spots) {
  const line = (spot) =>
    element("div.spot", pathText(place(spot.path, spot.line)), remark(spot.reason));
  return (
    spots.length > 0 &&
    section("Where the graph is blind", spots.length, listing("blind", spots, line, 2))
  );
}

/** Builds the list of what the page lacks. `first` is a ready element, if there is one. */
function caveatsSection(sentences, first) {
  const line = (text) => remark(text[0].toUpperCase(), text.slice(1), !text.endsWith(".") && ".");
  const isAny = first || sentences.length > 0;
  return isAny && section("Left out", 0, first, listing("caveats", sentences, line));
}

/** Says so if an address selects something that this page lacks, as one from an older page may. */
function missingSelection(address) {
  const name = SELECTIONS.map((each) => address[each]).find(Boolean);
  return name && element("p.missing", "This page does not hold ", element("code", name), ".");
}
