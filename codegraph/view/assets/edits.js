// Shows an edit: the old and the new signature, and the lines that differ.

const LINES_IN_SUMMARY = 6;
const SIGNS = { "-": "removed", "+": "added", " ": "kept", gap: "gap" };

/** Marks the words of `text` that lie between what it starts and ends with in `other` too. */
function markedAgainst(text, other) {
  const [mine, theirs] = [text, other].map((each) => each.match(/[\p{L}\p{N}_]+|[^]/gu) ?? []);
  const most = Math.min(mine.length, theirs.length);
  let [start, end] = [0, 0];
  while (start < most && mine[start] === theirs[start]) start += 1;
  while (start + end < most && mine.at(-1 - end) === theirs.at(-1 - end)) end += 1;
  const stop = mine.length - end;
  return [
    mine.slice(0, start).join(""),
    stop > start && element("mark", mine.slice(start, stop).join("")),
    mine.slice(stop).join(""),
  ];
}

function editLine(sign, label, text) {
  return element(`div.${SIGNS[sign]}`, element("span.dim", label), element("code", text));
}

function signatureBlock({ signatures }) {
  if (!signatures) return null;
  const [before, after] = signatures;
  return element(
    "div.edit.signatures",
    editLine("-", "was", markedAgainst(before, after)),
    editLine("+", "now", markedAgainst(after, before)),
  );
}

function diffBlock(lines) {
  // The panel is narrow, so the indent that all lines share is dropped.
  const indent = Math.min(...lines.map(([, , text]) => text.search(/\S/)).filter((at) => at >= 0));
  const signAt = (at) => lines[at]?.[0];
  const textAt = (at) => lines[at][2].slice(indent);
  const isSwap = (at) =>
    signAt(at) === "-" &&
    signAt(at + 1) === "+" &&
    signAt(at - 1) !== "-" &&
    signAt(at + 2) !== "+";
  const row = ([sign, line], at) => {
    const other = isSwap(at) ? at + 1 : isSwap(at - 1) ? at - 1 : null;
    const text = other === null ? textAt(at) : markedAgainst(textAt(at), textAt(other));
    return editLine(sign, sign === "gap" ? "⋯" : `${line} ${sign}`, text);
  };
  return lines.length > 0 && element("div.edit.diff", lines.map(row));
}

/** Builds the short form: the signatures, or else the start of the diff. */
function editPreview(edit, onOpen) {
  if (edit.signatures) return signatureBlock(edit);
  const isCut = edit.lines.length > LINES_IN_SUMMARY || edit.left_out;
  return [
    diffBlock(edit.lines.slice(0, LINES_IN_SUMMARY)),
    isCut && edit.lines.length > 0 && button("back", onOpen, "More of this edit"),
    !edit.lines.length && edit.left_out && remark(edit.left_out),
  ];
}

function editSection({ edit, path }, commands) {
  return section(
    "The edit",
    0,
    signatureBlock(edit),
    diffBlock(edit.lines),
    !edit.lines.length && !edit.left_out && remark("No line of it differs."),
    edit.left_out && remark(edit.left_out, " For all:", commands.gitDiff(path, edit.is_new_file)),
  );
}
