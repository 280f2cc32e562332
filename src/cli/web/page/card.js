// One pipeline, drawn from its part of status.json.

import { html } from "./dom.js";
import { plot } from "./plot.js";
import { ago, brief, bytes, clock, count, several, span } from "./words.js";

const OPERATIONS = { create: "created", update: "updated", delete: "deleted", cascade: "cascaded" };

// For text that may quote a row, which the server leaves out unless this reader may see it.
const quoted = (selector, text) => (text === null ? html("span.withheld", "Needs a token") : html(selector, text));

const panel = (kind, title, note, body) =>
  html(`section.panel.${kind}`, html("h3", title, note && html("span", note)), html("ul", body));

function endpoint(role, url, connected, phase, figure) {
  const light = connected ? "up" : phase === "done" || phase === "starting" ? "off" : "down";
  const state = connected ? "connected" : "not connected";
  const name = url === "-" ? `standard ${role === "Source" ? "input" : "output"}` : url;
  return html(
    `div.endpoint.${light}`,
    html("h3", role, html("span.light", { title: state, role: "img", "aria-label": state })),
    html("code", name),
    html("p", figure),
  );
}

function flow(pipeline, rate) {
  const { rows, phase } = pipeline;
  const aside = ["added", "filtered", "rejected"].filter((fate) => rows[fate] > 0);
  return html(
    `div.flow${rate > 0 ? ".moving" : ""}`,
    endpoint("Source", pipeline.source, pipeline.source_connected, phase, `${count(rows.read)} read`),
    html(
      "div.channel",
      html("ol", pipeline.transforms.map((name) => html("li", name))),
      html("p", aside.map((fate) => html(`span.${fate}`, `${count(rows[fate])} ${fate}`))),
    ),
    endpoint("Sink", pipeline.sink, pipeline.sink_connected, phase, `${count(rows.delivered)} delivered`),
  );
}

function lastError({ last_error: error, phase }, now) {
  if (!error) return null;
  const title = { failed: "Failed", retrying: "Retrying" }[phase] ?? "Last error";
  return html(
    "section.error",
    html("h3", title, html("span", clock(error.time, now))),
    quoted("p.message", error.message),
    error.hint && html("p.hint", html("b", "Hint"), error.hint),
  );
}

function facts(pipeline, now) {
  const { backlog, rows } = pipeline;
  const fact = (name, value) => html("div", html("dt", name), html("dd", value));
  const amount = backlog?.unit === "bytes" ? bytes(backlog.amount) : `${count(backlog?.amount)} ${backlog?.unit}`;
  return html(
    "dl.facts",
    fact("Last row", ago(pipeline.last_event, now)),
    fact("Last commit", ago(pipeline.last_commit, now)),
    fact("Commits", count(pipeline.commits)),
    fact("Retries", count(pipeline.retries)),
    fact("Queue", bytes(pipeline.queue_bytes)),
    backlog?.amount > 0 && fact("Backlog", amount),
    rows.replayed > 0 && fact("Replayed", count(rows.replayed)),
    pipeline.runs > 1 && fact("Runs", count(pipeline.runs)),
    Object.entries(OPERATIONS).map(([op, word]) => rows.operations[op] > 0 && fact(word, count(rows.operations[op]))),
  );
}

function tableCopy({ table, rows, expected, began, ended }, now) {
  // An estimate may be short, so only the end fills the bar.
  const share = ended ? 1 : expected ? Math.min(rows / expected, 0.99) : 0;
  const seconds = ((ended ?? now) - began) / 1000;
  let note = expected ? `waiting · about ${brief(expected)}` : "waiting";
  if (ended) note = `${count(rows)} in ${span(seconds)}`;
  else if (began && expected > rows)
    note = `${brief(rows)} of ${brief(expected)} · ${span(Math.ceil((seconds * (expected - rows)) / rows))} left`;
  else if (began) note = `${count(rows)} so far`;
  return html(
    ended ? "li.ended" : "li",
    html("div.line", html("code", table), html("span", note)),
    html("progress", { value: share.toFixed(3), "aria-label": table }),
  );
}

function copies({ copy }, now) {
  const total = copy.tables_copied + copy.tables_left;
  const left = copy.tables.filter((table) => !table.ended);
  const ended = copy.tables.filter((table) => table.ended).reverse();
  const note = `${count(copy.tables_copied)} of ${several(total, "table")} · ${several(copy.rows, "row")}`;
  return total > 0 && panel("copies", "Copy", note, [...left, ...ended].map((table) => tableCopy(table, now)));
}

// Some sources keep a position as a JSON object. Its plain members are what an operator would quote.
function spell(position) {
  if (!position?.startsWith("{")) return position;
  try {
    const exactly = (_, value, { source } = {}) => (typeof value === "number" ? (source ?? value) : value);
    const { version, ...members } = JSON.parse(position, exactly);
    if (members.file && members.offset) return `${members.file}:${members.offset} ${members.gtids ?? ""}`.trim();
    const plain = Object.entries(members).filter(([, value]) => typeof value !== "object");
    return plain.map((member) => member.join(" ")).join(", ") || position;
  } catch {
    return position;
  }
}

function position({ position: splits, splits: total }) {
  const item = ({ run, split, position: text }) =>
    text !== "" && html("li", html("span.label", `${run} ${split}`.trim()), quoted("code", spell(text)));
  const note = total > splits.length && `${splits.length} of ${count(total)}`;
  return total > 0 && panel("position", "Committed position", note, splits.map(item));
}

function schemaChanges({ recent_schema_changes: changes, schema_changes: total }, now) {
  const item = ({ time, table, summary, statement }) =>
    html(
      "li",
      html("div.line", html("p", html("code", table), " ", summary), html("span", clock(time, now))),
      statement && html("pre", statement),
    );
  return total > 0 && panel("changes", "Schema changes", count(total), changes.toReversed().map(item));
}

function deadLetters({ recent_dead_letters: letters, rows }, now) {
  const item = ({ time, reason, origin, offset, masked, record }) =>
    html(
      "li",
      html("div.line", html("p", quoted("span", reason), html("small", ` ${origin} at ${offset}`)), html("span", clock(time, now))),
      masked ? html("span.withheld", "Not kept, since the pipeline masks") : quoted("pre", record),
    );
  return letters.length > 0 && panel("letters", "Dead letters", count(rows.rejected), letters.toReversed().map(item));
}

// `history` holds [time, rows a second, lag]. `pointer` is as plot takes it.
export function card(pipeline, history, now, pointer) {
  const rate = history.at(-1)?.[1] ?? null;
  const series = (index) => history.map((sample) => [sample[0], sample[index]]).filter(([, value]) => value !== null);
  const throughput = { kind: "rate", title: "Throughput", format: brief, unit: "rows/s", least: 10 };
  const lag = { kind: "lag", title: "Lag", format: span, least: 1 };
  return html(
    `article.${pipeline.phase}`,
    { "data-name": pipeline.name },
    html(
      "div.title",
      html("h2", pipeline.name),
      html("span.phase", pipeline.phase),
      html("span.since", `since ${clock(pipeline.began, now)}`),
    ),
    flow(pipeline, rate),
    lastError(pipeline, now),
    html(
      "div.plots",
      plot({ ...throughput, points: series(1), current: rate, pointer }),
      plot({ ...lag, points: series(2), current: pipeline.lag_seconds, pointer }),
    ),
    facts(pipeline, now),
    html("div.panels", [copies, schemaChanges, deadLetters, position].map((part) => part(pipeline, now))),
  );
}
