// Keeps what is selected in the address, so that Back, Forward, a reload and a link all work.
//
// An address is an object of strings, such as {node: "shop/tax.py::rate", steps: "2"}.

const SELECTIONS = ["node", "cycle", "community"];

/** What the reader did to each selection's panel: how long its lists are, and its scrolling. */
const panelStates = new Map();
let panelState = { lists: {}, top: 0 };
let showAddress;

const currentAddress = () => Object.fromEntries(new URLSearchParams(location.hash.slice(1)));

/** Builds a function that finds a value by its name in an address, which holds only valid text. */
function finder(values, nameOf) {
  const byName = new Map(values.map((value) => [nameOf(value).toWellFormed(), value]));
  return (name) => byName.get(name?.toWellFormed());
}

function followAddress(show) {
  showAddress = (address, saved) => {
    panelState.top = byId("panel").scrollTop;
    const key = JSON.stringify(SELECTIONS.map((name) => address[name]));
    if (!panelStates.has(key)) panelStates.set(key, { lists: saved?.lists ?? {}, top: 0 });
    panelState = panelStates.get(key);
    show(address);
  };
  addEventListener("popstate", () => showAddress(currentAddress(), history.state));
  showAddress(currentAddress(), history.state);
}

/** Shows an address. It is a step for Back only if it selects something else. */
function visit(address) {
  const before = currentAddress();
  const isSame = SELECTIONS.every((name) => before[name] === address[name]?.toWellFormed());
  const encode = (text) =>
    encodeURIComponent(String(text).toWellFormed()).replace(/%2F|%3A/g, decodeURIComponent);
  const pairs = Object.entries(address).filter(([, value]) => value !== undefined);
  const hash = pairs.map(([name, value]) => `${name}=${encode(value)}`).join("&");
  writeHistory(isSame ? "replaceState" : "pushState", `${location.href.split("#")[0]}#${hash}`);
  showAddress(address);
  saveOpenLists();
}

function saveOpenLists() {
  writeHistory("replaceState");
}

function writeHistory(method, url) {
  try {
    history[method]({ lists: panelState.lists }, "", url);
  } catch {
    // A sandboxed frame may refuse. The page then works without Back.
  }
}
