// Numbers and times, as people read them.

const exact = new Intl.NumberFormat("en");
const rounded = new Intl.NumberFormat("en", { notation: "compact", maximumSignificantDigits: 3 });

export const count = (number) => exact.format(number);
export const brief = (number) => rounded.format(number).replace("K", "k");
export const several = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;

export function bytes(number) {
  const units = ["B", "kB", "MB", "GB", "TB"];
  const power = Math.min(Math.floor(Math.log10(Math.max(number, 1)) / 3), units.length - 1);
  return `${+(number / 1000 ** power).toFixed(1)} ${units[power]}`;
}

export function span(seconds) {
  if (seconds <= 0) return "0 s";
  if (seconds < 1) return `${Math.round(seconds * 1000)} ms`;
  if (seconds < 120) return `${+seconds.toFixed(seconds < 10 ? 1 : 0)} s`;
  if (seconds < 2 * 3600) return `${Math.round(seconds / 60)} min`;
  if (seconds < 2 * 86400) return `${+(seconds / 3600).toFixed(1)} h`;
  return `${Math.round(seconds / 86400)} days`;
}

export function ago(time, now) {
  if (time === null) return "none yet";
  return now - time < 1500 ? "just now" : `${span(Math.round((now - time) / 1000))} ago`;
}

// With its day, unless that is the day of `now`.
export function clock(time, now = time) {
  const date = new Date(time);
  const day = date.toDateString() === new Date(now).toDateString() ? "" : `${date.toLocaleDateString("sv")} `;
  return day + date.toLocaleTimeString("en-GB");
}
