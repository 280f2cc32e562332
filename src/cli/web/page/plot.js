// One figure over time. The drawing is stretched to its box, and the labels are text beside it.

import { html, svg } from "./dom.js";
import { clock } from "./words.js";

const SIZE = 1000;
const SHORTEST_MS = 30_000;

// The least of 1, 2, 5, 10, 20 and so on that is no less than `value`.
function roundUp(value) {
  const power = 10 ** Math.floor(Math.log10(value));
  return power * [1, 2, 5, 10].find((step) => step * power >= value);
}

// `points` are [time, value], oldest first. `pointer` is how far across the plot the mouse is, or null.
export function plot({ kind, title, points, current, format, unit, least, pointer }) {
  const end = points.at(-1)?.[0] ?? Date.now();
  const begin = Math.min(points[0]?.[0] ?? end, end - SHORTEST_MS);
  const top = roundUp(Math.max(least, ...points.map(([, value]) => value)));
  const x = (time) => ((SIZE * (time - begin)) / (end - begin)).toFixed(1);
  const y = (value) => (SIZE * (1 - value / top)).toFixed(1);
  const line = points.map(([time, value]) => `${x(time)},${y(value)}`).join(" ");

  const pointed = pointer !== null && points.find(([time]) => time >= begin + pointer * (end - begin));
  const shown = pointed ? pointed[1] : current;
  const drawing = svg(
    "svg",
    { viewBox: `0 0 ${SIZE} ${SIZE}`, preserveAspectRatio: "none", role: "img", "aria-label": title },
    svg("path", { class: "grid", d: `M0 0H${SIZE}M0 ${SIZE / 2}H${SIZE}M0 ${SIZE}H${SIZE}` }),
    points.length > 1 && [
      svg("polygon", { points: `${x(points[0][0])},${SIZE} ${line} ${SIZE},${SIZE}` }),
      svg("polyline", { points: line }),
    ],
    pointed && svg("path", { class: "pointer", d: `M${x(pointed[0])} 0V${SIZE}` }),
  );
  return html(
    `figure.${kind}`,
    html(
      "figcaption",
      html("h3", title, pointed && ` at ${clock(pointed[0])}`),
      html("strong", shown === null ? "–" : format(shown), unit && html("small", ` ${unit}`)),
    ),
    drawing,
    html("div.scale", html("span", format(top)), html("span", "0")),
    html("div.times", html("span", clock(begin)), html("span", clock(end))),
  );
}
