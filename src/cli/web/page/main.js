// Asks for the status each second while the page is visible, and draws it.

import { card } from "./card.js";
import { update } from "./dom.js";
import { clock, several } from "./words.js";

const POLL_MS = 1000;
const PATIENCE_MS = 5000;
const MOST_SAMPLES = 900;

const [summary, unlock, token, notice, pipelines] = ["summary", "unlock", "token", "notice", "pipelines"].map(
  (id) => document.getElementById(id),
);

let status = null;
let histories = new Map();
let pointer = null;

function draw() {
  const all = status.pipelines;
  const unwell = all.filter(({ ready, phase }) => !ready && phase !== "done").length;
  summary.className = unwell ? "unwell" : "well";
  summary.textContent = `${several(all.length, "pipeline")}, ${unwell ? `${unwell} not ready` : "all well"}`;
  document.title = unwell ? `${unwell} not ready · levada` : "levada";
  unlock.hidden = status.row_access !== "needs_token";
  const across = (name) => (pointer?.name === name ? pointer.across : null);
  update(pipelines, all.map((one) => card(one, histories.get(one.name), status.now, across(one.name))));
}

async function refresh() {
  const since = Math.max(0, ...[...histories.values()].map((samples) => samples.at(-1)?.[0] ?? 0));
  const secret = sessionStorage.getItem("token");
  const response = await fetch(`status.json?since=${since}`, {
    headers: secret ? { Authorization: `Bearer ${secret}` } : {},
    signal: AbortSignal.timeout(PATIENCE_MS),
  });
  if (response.status === 401 && secret) {
    sessionStorage.removeItem("token");
    unlock.className = "refused";
    token.placeholder = "That is not the token";
    return refresh();
  }
  status = await response.json();
  // The server's clock may have been set back.
  const kept = (name) => (status.now < since ? [] : (histories.get(name) ?? []));
  histories = new Map(
    status.pipelines.map(({ name, history }) => [name, [...kept(name), ...history].slice(-MOST_SAMPLES)]),
  );
}

async function poll() {
  if (!document.hidden || !status) {
    const answered = await refresh().then(() => true, () => false);
    const last = status ? ` This is how it stood at ${clock(status.now)}.` : "";
    notice.hidden = answered;
    notice.textContent = answered ? "" : `levada does not answer.${last}`;
    if (answered) draw();
  }
  setTimeout(poll, POLL_MS);
}

unlock.addEventListener("submit", (event) => {
  event.preventDefault();
  sessionStorage.setItem("token", token.value);
  unlock.reset();
});

document.addEventListener("pointermove", ({ target, clientX }) => {
  const drawing = target.closest?.("figure svg");
  if (!drawing && !pointer) return;
  const box = drawing?.getBoundingClientRect();
  pointer = drawing ? { name: drawing.closest("article").dataset.name, across: (clientX - box.x) / box.width } : null;
  draw();
});

poll();
