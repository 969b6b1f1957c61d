// Times and values in words, as the rest of the report has them.

const data = JSON.parse(document.getElementById("timeline-data").textContent);

function digits(number) {
  const size = Math.abs(number);
  return number.toFixed(size >= 99.95 ? 0 : size >= 9.995 ? 1 : 2);
}

function scaled(number, step, labels) {
  let at = 0;
  for (; at + 1 < labels.length && Math.abs(number) >= 999.5; at++) number /= step;
  return `${at === 0 && Number.isInteger(number) ? number : digits(number)} ${labels[at]}`;
}

const SCALES = new Map([
  ["ns", [1000, ["ns", "µs", "ms", "s"]]],
  ["bytes", [1024, ["B", "KiB", "MiB", "GiB", "TiB"]]],
  ["Hz", [1000, ["Hz", "kHz", "MHz", "GHz"]]],
  ["kHz", [1000, ["kHz", "MHz", "GHz"]]],
  ["uJ", [1000, ["µJ", "mJ", "J", "kJ"]]],
]);

function showValue(value, unit) {
  if (value === null) return "not finite";
  if (SCALES.has(unit)) return scaled(value, ...SCALES.get(unit));
  const number = value.toLocaleString("en-US", { maximumFractionDigits: 3 });
  return unit && unit !== "count" ? `${number} ${unit}` : number;
}

function showDuration(ns) {
  return showValue(Math.round(ns), "ns");
}

// Seconds, with the decimals that tell apart times `step` ns from each other.
function seconds(ns, step) {
  const decimals = Math.min(Math.max(9 - Math.floor(Math.log10(step)), 0), 9);
  return ((ns + data.offset) / 1e9).toFixed(decimals);
}

function showTime(ns, step = 1000) {
  return `${seconds(ns, step)} s`;
}

function showShare(share) {
  return share < 0.0005 ? "<0.1%" : `${(100 * share).toFixed(1)}%`;
}

function showTask(name, id) {
  return `${name ?? "unnamed"} (${id})`;
}

function showProcess({ process_name, pid }) {
  return pid === null ? "" : showTask(process_name, pid);
}
