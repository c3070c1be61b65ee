// The address holds the page's state, as #TARGET?outcome=fail&cell=ID&only=SELECTION. The target is the id of a
// section, an attempt or a line of the docs. Whatever changes the state changes the address, so that copying it,
// reloading and Back all work.

const FILTERS = ["outcome", "cell", "only"];

const attempts = [...document.querySelectorAll(".attempt")];
const outcomeButtons = [...document.querySelectorAll("#filters button")];
const cellMenu = document.getElementById("cell-filter");

function decoded(text) {
  try {
    return decodeURIComponent(text);
  } catch {
    return text; // a stray %, which names nothing
  }
}

function readAddress() {
  const [target, query] = location.hash.slice(1).split("?");
  const given = new URLSearchParams(query);
  const state = { target: decoded(target) };
  for (const name of FILTERS) state[name] = given.get(name) ?? "";
  return state;
}

function addressOf(state) {
  const query = new URLSearchParams();
  for (const name of FILTERS) {
    if (state[name]) query.set(name, state[name]);
  }
  return String(query) ? `#${state.target}?${query}` : `#${state.target}`;
}

// A selection is a set of attempts, by their places in the list. The link that offers it also defines it.
function selectionNamed(key) {
  const link = document.querySelector(`[data-selection="${CSS.escape(key)}"]`);
  if (!link) return null;
  return { label: link.dataset.label, numbers: new Set(link.dataset.numbers.split(" ").map(Number)) };
}

function inScope(state) {
  const selection = selectionNamed(state.only);
  return attempts.filter((attempt, index) => {
    if (state.cell && !attempt.id.startsWith(`${state.cell}/`)) return false;
    return !state.only || selection?.numbers.has(index + 1);
  });
}

function withOutcome(outcome, among) {
  return among.filter((attempt) => !outcome || attempt.dataset.outcome === outcome);
}

function matching(state) {
  return withOutcome(state.outcome, inScope(state));
}

function describe(state, count) {
  if (count === 0) return "No attempt matches.";
  if (!FILTERS.some((name) => state[name])) return "";
  const shown = `Showing ${count} of ${attempts.length}`;
  return state.only ? `${shown}: only attempts ${selectionNamed(state.only).label}.` : `${shown}.`;
}

function applyFilters(state) {
  if (attempts.length === 0) return;
  const scope = inScope(state);
  const shown = new Set(withOutcome(state.outcome, scope));
  for (const attempt of attempts) attempt.hidden = !shown.has(attempt);
  for (const button of outcomeButtons) {
    button.setAttribute("aria-pressed", button.value === state.outcome);
    button.querySelector(".count").textContent = withOutcome(button.value, scope).length;
  }
  cellMenu.value = state.cell;
  const description = describe(state, shown.size);
  document.querySelector("#filter-status span").textContent = description;
  document.querySelector("#filter-status a").hidden = !description;
}

// Open the target, and whatever it is folded into.
function unfold(target) {
  for (let element = target; element; element = element.parentElement) {
    if (element instanceof HTMLDetailsElement) element.open = true;
  }
  document.querySelector(".current")?.classList.remove("current");
  target.classList.add("current");
}

function moveTo(target) {
  target.scrollIntoView({ block: target.matches(".line") ? "center" : "start" });
  const focusable = target.querySelector(":scope > summary") ?? target;
  if (focusable.tabIndex < 0) focusable.tabIndex = -1;
  focusable.focus({ preventScroll: true });
}

// Make the page agree with the address. On Back and Forward the browser itself returns to where the reader was.
function followAddress({ isReturning }) {
  let state = readAddress();
  const target = document.getElementById(state.target);
  if (attempts.includes(target) && !matching(state).includes(target)) {
    state = { target: state.target }; // no filter may hide the attempt that a link names
    history.replaceState(null, "", addressOf(state));
  }
  history.replaceState("visited", "");
  applyFilters(state);
  if (!target) return;
  unfold(target);
  if (isReturning) return;
  if (state.only && state.target === "attempts") matching(state)[0]?.toggleAttribute("open", true);
  moveTo(target);
}

function changeFilter(change) {
  const state = { ...readAddress(), target: "attempts", ...change };
  history.pushState("visited", "", addressOf(state));
  applyFilters(state);
}

// Opening an attempt names it in the address, and adds no step for Back to undo.
function noteToggle(attempt) {
  const state = readAddress();
  const isOpening = !attempt.open;
  if (isOpening || state.target === attempt.id) {
    history.replaceState("visited", "", addressOf({ ...state, target: isOpening ? attempt.id : "attempts" }));
  }
}

for (const button of outcomeButtons) {
  button.addEventListener("click", () => changeFilter({ outcome: button.value }));
}
for (const attempt of attempts) {
  attempt.querySelector("summary").addEventListener("click", () => noteToggle(attempt));
}
cellMenu?.addEventListener("change", () => changeFilter({ cell: cellMenu.value }));
document.getElementById("filters")?.removeAttribute("hidden");
addEventListener("popstate", (event) => followAddress({ isReturning: event.state === "visited" }));
followAddress({ isReturning: false });
