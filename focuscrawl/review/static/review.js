// The server renders and escapes every part of the page; this only fetches and places them.
// The address's fragment names the view, so that links, Back and reloading all work:
//   (none) Teach    #audit    #models    #labels=KIND&start=N    #q=WORDS&start=N
// and &page=ID opens a page from a list.

const POLL_MS = 2000;
const LEARNING_POLL_MS = 400;
const ANSWER_GAP_MS = 400; // a second answer within this time is a slip: nobody saw the next page
const SKIPS_KEPT = 500;
const $ = (id) => document.getElementById(id);

let view = readView();
let mode = "review"; // the questions that were last shown
let page = null; // the id of the page being asked about
let pending = 0; // actions and loads under way
let loads = 0;
let polls = 0;
let lastStatus = { parts: {} };
let pollError = null;
let shownModel = null; // the one whose scores are on the screen
const skipped = [];
const scrolled = new Map();
// What each change replaced, for undo, by kind of label. It outlives a reload.
const undoKey = `undo ${location.pathname}`;
const undoable = JSON.parse(sessionStorage.getItem(undoKey)) ?? { review: [], audit: [] };

function readView() {
  const given = new URLSearchParams(location.hash.slice(1));
  const [query, labels, opened] = ["q", "labels", "page"].map((name) => given.get(name));
  const list = query !== null ? "search" : ["labels", "models"].find((name) => given.has(name));
  const audits = list ? labels === "audit" : given.has("audit") && !opened;
  return { given, list, opened, query, kind: audits ? "audit" : "review" };
}

// The fragment of this view with some values changed; null removes one.
function fragment(changes) {
  const given = new URLSearchParams(view.given);
  for (const [name, value] of Object.entries(changes)) {
    if (value === null) given.delete(name);
    else given.set(name, value);
  }
  return `#${given}`;
}

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    const command = `focuscrawl review ${document.body.dataset.job}`;
    throw new Error(`The server does not answer: its command has ended. To go on, run ${command}`);
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function post(path, value = {}) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(value) });
}

function notify(message, failed = false, element = $("notice")) {
  element.textContent = message;
  element.classList.toggle("failed", failed);
}

function updateControls() {
  const listing = view.list && !view.opened;
  for (const id of ["yes", "no", "skip"]) {
    $(id).hidden = listing;
    $(id).ariaDisabled = page === null || pending > 0;
    $(id).disabled = page === null && !pending;
  }
  $("skip").hidden ||= Boolean(view.list || view.opened) || view.kind === "audit";
  $("back").hidden = !view.list && !view.opened;
  $("back-to").textContent = view.list && view.opened ? "the list" : "the questions";
  $("undo").hidden = view.list === "models";
  $("undo").disabled = undoable[view.kind].length === 0;
  document.body.dataset.kind = view.kind;
  document.body.ariaBusy = pending > 0;
  const current = view.list ?? view.kind;
  for (const tab of document.querySelectorAll(".top [data-view]")) {
    tab.ariaPressed = tab.dataset.view === current;
  }
  sessionStorage.setItem(undoKey, JSON.stringify(undoable));
}

async function run(work) {
  pending += 1;
  updateControls();
  try {
    await work();
  } catch (error) {
    notify(error.message, true);
  } finally {
    pending -= 1;
    updateControls();
  }
}

// One change at a time, and none before the page that it is about has been shown.
function act(action) {
  if (!pending) run(action);
}

function viewPath(wanted) {
  const start = view.given.get("start") ?? 0;
  if (wanted || !view.list) {
    const skip = skipped.slice(-SKIPS_KEPT);
    return `question?${new URLSearchParams({ kind: view.kind, page: wanted ?? "", skip })}`;
  }
  const kind = view.given.get("labels");
  if (view.list === "labels") return `labels?${new URLSearchParams({ kind, start })}`;
  if (view.list === "models") return "models";
  return `search?${new URLSearchParams({ q: view.query, start })}`;
}

async function load(wanted = view.opened) {
  const mine = ++loads;
  let found;
  page = null;
  do {
    found = await request(viewPath(wanted)).catch((error) => {
      if (mine === loads) $("stage").replaceChildren();
      throw error;
    });
    if (mine !== loads) return;
    $("stage").innerHTML = found.html;
  } while (found.unindexed);
  page = found.page ?? null;
  $("stage").scrollTop = page === null ? (scrolled.get(location.hash) ?? 0) : 0;
  $("why").innerHTML = found.why ?? "";
  $("reasons").hidden = !found.why;
  if (document.activeElement !== $("query")) $("stage").focus({ preventScroll: true });
}

function navigate(hash, message = "") {
  if (hash !== null && hash !== (location.hash || "#")) history.pushState(null, "", hash);
  view = readView();
  if (!view.list && !view.opened) mode = view.kind;
  $("query").value = view.query ?? "";
  $("query").blur();
  notify(message || (view.list && !view.opened ? "" : "Is this page on the topic?"));
  refresh();
  return run(load);
}

function back() {
  $("query").blur();
  if (view.list && view.opened) navigate(fragment({ page: null }));
  else if (view.list || view.opened) navigate(mode === "audit" ? "#audit" : "#");
}

async function label(id, relevant) {
  const { kind, opened } = view;
  const before = loads;
  const gap = new Promise((resolve) => setTimeout(resolve, ANSWER_GAP_MS));
  const saved = await post("label", { page: id, kind, relevant });
  undoable[kind].push({ page: saved.page, previous: saved.previous });
  if (opened && before === loads) await navigate(fragment({ page: null }), saved.message);
  else await reload(saved.message);
  await gap;
}

function reload(message, wanted) {
  notify(message);
  refresh();
  return load(wanted);
}

function answer(relevant) {
  if (page !== null) return label(page, relevant);
}

function skip() {
  if (page === null || $("skip").hidden) return;
  skipped.push(page);
  undoable.review.push({ page, skip: true });
  return reload("Skipped.");
}

async function undo() {
  const { kind } = view;
  const last = undoable[kind].at(-1);
  if (!last || $("undo").hidden) return;
  if (last.skip) skipped.pop();
  else await post("label", { page: last.page, kind, relevant: last.previous });
  undoable[kind].pop();
  if (view.opened) history.replaceState(null, "", fragment({ page: last.page }));
  view = readView();
  await reload("Undone.", view.list ? view.opened : last.page);
}

async function retrain() {
  if (view.kind === "audit") return;
  await post("retrain");
  await refresh();
}

async function upload() {
  const [file] = $("file").files;
  if (!file) return;
  try {
    const path = `labels?name=${encodeURIComponent(file.name)}`;
    await reload((await request(path, { method: "POST", body: file })).message);
  } finally {
    $("file").value = "";
  }
}

async function refresh() {
  const mine = ++polls;
  const status = await request(`status?kind=${view.kind}`).catch((error) => {
    notify((pollError = error.message), true);
  });
  if (!status || mine !== polls) return;
  if ($("notice").textContent === pollError) notify("");
  pollError = null;
  for (const [id, html] of Object.entries(status.parts)) {
    if (lastStatus.parts[id] !== html) $(id).innerHTML = html;
  }
  notify(status.learning.message, status.learning.failed, $("progress"));
  const changed = lastStatus.version && lastStatus.version !== status.version;
  lastStatus = status;
  updateControls();
  // Never another page in place of one that is shown: it would take an answer meant for that.
  if (changed && !view.list && page === null) act(load);
  if (shownModel !== status.model && !pending) {
    const isFirst = shownModel === null;
    shownModel = status.model;
    if (view.list === "models") run(load);
    else if (!isFirst && page !== null && view.kind === "review") await showNewScore();
  }
}

// The page that is being read stays where it is, and can be answered meanwhile.
async function showNewScore() {
  const mine = loads;
  const found = await request(viewPath(page)).catch((error) => notify(error.message, true));
  if (!found || mine !== loads) return;
  const fresh = document.createElement("template");
  fresh.innerHTML = found.html;
  $("stage").querySelector(".facts").replaceWith(fresh.content.querySelector(".facts"));
  $("why").innerHTML = found.why;
}

async function poll() {
  if (!document.hidden) await refresh();
  setTimeout(poll, lastStatus.learning?.running ? LEARNING_POLL_MS : POLL_MS);
}

const actions = { yes: () => answer(true), no: () => answer(false), skip, undo, retrain };
const keys = { y: "yes", n: "no", s: "skip", u: "undo", r: "retrain" };
const tabs = {
  review: () => "#",
  audit: () => "#audit",
  labels: () => `#labels=${view.kind}`,
  models: () => "#models",
};

$("import").onclick = () => $("file").click();
$("file").onchange = () => run(upload);
$("stage").onscroll = () => page === null && !pending && scrolled.set(location.hash, $("stage").scrollTop);
window.onpopstate = () => navigate(null);

$("search").onsubmit = (event) => {
  event.preventDefault();
  const q = $("query").value.trim();
  if (q) navigate(`#${new URLSearchParams({ q })}`);
  else back();
};

document.addEventListener("click", (event) => {
  const button = event.target.closest("button");
  // A double click's second half would act on whatever has come to lie under the pointer.
  if (!button || event.detail > 1) return;
  const data = button.dataset;
  // On a phone these buttons lie below the view that they open.
  if (data.view || data.list) scrollTo(0, 0);
  if (button.id === "back") back();
  else if (Object.hasOwn(actions, button.id)) act(actions[button.id]);
  else if (data.view) navigate(tabs[data.view]());
  else if (data.list) navigate(`#labels=${data.list}`);
  else if (data.page) navigate(fragment({ page: data.page }));
  else if (data.start) navigate(fragment({ start: data.start }));
  else if (data.label) act(() => label(Number(data.label), JSON.parse(data.relevant)));
  else if (data.post) act(async () => reload((await post(data.post)).message, data.next ? null : page));
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target === $("query") && event.key !== "Escape") return;
  // On a Greek or Persian keyboard, go by where the key is.
  const latin = /^[ -~]+$/.test(event.key);
  const key = (latin ? event.key : event.code.replace("Key", "")).toLowerCase();
  if (key === "/" || key === "slash") {
    $("query").focus();
    $("query").select();
  } else if (key === "escape") back();
  else if (Object.hasOwn(keys, key)) act(actions[keys[key]]);
  else return;
  event.preventDefault();
});

navigate(null);
setTimeout(poll, POLL_MS);
