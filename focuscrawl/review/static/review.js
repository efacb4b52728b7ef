// The server renders and escapes every part of the page; this only fetches and places them.

const POLL_MS = 2000;
const RETRAINING_POLL_MS = 400;
const SKIPS_KEPT = 500;
const $ = (id) => document.getElementById(id);

let kind = location.hash === "#audit" ? "audit" : "review";
let page = null; // the id of the page being asked about
let busy = false;
let retraining = false;
let searches = 0;
const skipped = [];
const parts = {};
// What each answer replaced, for undo. It outlives a reload.
const historyKey = `answers ${location.pathname}`;
const answers = JSON.parse(sessionStorage.getItem(historyKey) ?? "[]");

async function request(path, options) {
  const response = await fetch(path, options).catch(() => {
    throw new Error("The server does not answer. Run focuscrawl review again.");
  });
  if (!response.ok) throw new Error(await response.text());
  return response.json();
}

function post(path, value) {
  const headers = { "Content-Type": "application/json" };
  return request(path, { method: "POST", headers, body: JSON.stringify(value) });
}

function notify(element, message, failed = false) {
  element.textContent = message;
  element.classList.toggle("failed", failed);
}

function updateControls() {
  for (const id of ["yes", "no", "skip"]) $(id).disabled = page === null;
  $("undo").disabled = answers.length === 0;
  $("retrain").disabled = retraining;
  document.body.dataset.kind = kind;
  document.body.setAttribute("aria-busy", busy);
  for (const button of document.querySelectorAll("[data-mode]")) {
    button.setAttribute("aria-pressed", button.dataset.mode === kind);
  }
  history.replaceState(null, "", kind === "audit" ? "#audit" : location.pathname);
  sessionStorage.setItem(historyKey, JSON.stringify(answers));
}

// One action at a time, so that a key pressed twice never labels a page that was not yet shown.
async function act(action) {
  if (busy) return;
  busy = true;
  updateControls();
  try {
    await action();
  } catch (error) {
    notify($("notice"), error.message, true);
  } finally {
    busy = false;
    updateControls();
  }
}

function show(html, { why = null, searching = false } = {}) {
  $("stage").innerHTML = html;
  $("stage").scrollTop = 0;
  $("why").innerHTML = why ?? "";
  $("reasons").hidden = !why;
  $("answers").hidden = $("notice").hidden = searching;
  $("leave").hidden = !searching;
}

async function question(wanted = "") {
  searches += 1;
  page = null;
  const found = await request(`question?kind=${kind}&page=${wanted}&skip=${skipped.slice(-SKIPS_KEPT)}`);
  page = found.page;
  show(found.html, { why: found.why });
  if (document.activeElement !== $("query")) $("stage").focus({ preventScroll: true });
}

async function answer(relevant) {
  if (page === null) return;
  const title = $("stage").querySelector("h2").textContent.slice(0, 80);
  const { previous } = await post("label", { page, kind, relevant });
  answers.push({ page, kind, previous });
  notify($("notice"), `Saved as ${relevant ? "on" : "off"} topic: \u2068${title}\u2069`);
  await question();
  refreshQuietly();
}

async function skip() {
  // Skipping the hard pages would flatter an audit.
  if (page === null || kind === "audit") return;
  skipped.push(page);
  answers.push({ page, kind, skip: true });
  notify($("notice"), "Skipped.");
  await question();
}

async function undo() {
  const last = answers.at(-1);
  if (!last) return;
  if (last.skip) skipped.pop();
  else await post("label", { page: last.page, kind: last.kind, relevant: last.previous });
  answers.pop();
  kind = last.kind;
  notify($("notice"), "Undone.");
  await question(last.page);
  refreshQuietly();
}

async function search(query) {
  const mine = ++searches;
  let found;
  do {
    found = await request(`search?q=${encodeURIComponent(query.toWellFormed())}`);
    if (mine !== searches) return;
    page = null;
    show(found.html, { searching: true });
  } while (found.unindexed);
}

async function retrain() {
  if (kind === "audit") return;
  await post("retrain", {});
  retraining = true;
  await refresh();
}

async function upload() {
  const [file] = $("file").files;
  if (!file) return;
  try {
    const path = `labels?name=${encodeURIComponent(file.name)}`;
    notify($("notice"), (await request(path, { method: "POST", body: file })).message);
  } finally {
    $("file").value = "";
  }
  await Promise.all([question(), refresh()]);
}

let refreshes = 0;

async function refresh() {
  const mine = ++refreshes;
  const status = await request("status");
  if (mine !== refreshes) return;
  for (const [id, html] of Object.entries(status.parts)) {
    if (parts[id] !== html) $(id).innerHTML = parts[id] = html;
  }
  const finished = retraining && !status.retraining.running;
  retraining = status.retraining.running;
  notify($("progress"), status.retraining.message, status.retraining.failed);
  updateControls();
  // The same page with its new score: another would take an answer meant for this one.
  if (finished && page !== null) act(() => question(page));
}

function refreshQuietly() {
  return refresh().catch((error) => notify($("progress"), error.message, true));
}

async function poll() {
  if (!document.hidden) await refreshQuietly();
  setTimeout(poll, retraining ? RETRAINING_POLL_MS : POLL_MS);
}

function back() {
  $("query").blur();
  if (!$("leave").hidden) return question();
}

const actions = { yes: () => answer(true), no: () => answer(false), skip, undo, retrain, back };
const keys = { y: "yes", n: "no", s: "skip", u: "undo", r: "retrain", escape: "back" };

for (const [id, action] of Object.entries(actions)) $(id).onclick = () => act(action);
$("import").onclick = () => $("file").click();
$("file").onchange = () => act(upload);

$("search").onsubmit = (event) => {
  event.preventDefault();
  const query = $("query").value.trim();
  if (!query) return act(back);
  search(query).catch((error) => {
    $("notice").hidden = false;
    notify($("notice"), error.message, true);
  });
};

document.addEventListener("click", (event) => {
  const chosen = event.target.closest("[data-page], [data-mode]")?.dataset;
  if (!chosen) return;
  act(() => {
    // A page that the user picks is no random one, so it is never part of an audit.
    kind = chosen.mode ?? "review";
    $("query").blur();
    return question(chosen.page);
  });
});

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || event.repeat) return;
  if (event.target === $("query") && event.key !== "Escape") return;
  // On a Greek or Persian keyboard, go by where the key is.
  const latin = /^[ -~]+$/.test(event.key);
  const key = (latin ? event.key : event.code.replace("Key", "")).toLowerCase();
  if (key === "/" || key === "slash") $("query").focus();
  else if (Object.hasOwn(keys, key)) act(actions[keys[key]]);
  else return;
  event.preventDefault();
});

act(question);
poll();
