// Which rows are listed. A trace has far more than fit, so these are the ones that bear on the
// time in view and on the pinned threads, or else those that match a search.

const MOST = { threads: 20, tracks: 6, counters: 14, ofProcess: 4, found: 100 };

// Counters that say something about the whole system, the most telling first.
const TELLING = [
  (row) => row.type === "cpu_frequency",
  (row) => row.name === "MemAvailable",
  (row) => /thermal|cooling|gpu_frequency/.test(row.type),
];

function busiest(list, view) {
  const ranked = list.map((row) => ({ row, work: row.work(view.from, view.to) }));
  return ranked.sort((a, b) => b.work - a.work);
}

function working(list, view, most) {
  return busiest(list, view).filter(({ work }) => work > 0).slice(0, most).map(({ row }) => row);
}

function readings({ lane }, view) {
  let sum = 0;
  eachRow(lane, view.from, view.to, (i) => (sum += lane.count[i]));
  return sum;
}

function liveliest(counters, view) {
  const ranked = counters.map((row) => ({ row, count: readings(row, view) }));
  return ranked.sort((a, b) => b.count - a.count).map(({ row }) => row);
}

// The CPUs of a cluster share one frequency, so the first stands for them.
function withoutTwins(counters) {
  const seen = new Set();
  return counters.filter((row) => {
    if (row.type !== "cpu_frequency") return true;
    const values = row.lane.value.slice(0, 50).join();
    return !seen.has(values) && seen.add(values);
  });
}

function chooseCounters(view, pinned) {
  const upid = pinned[0]?.upid ?? undefined;
  const own = liveliest(rows.counters.filter((row) => row.upid === upid), view);
  const byCpu = rows.counters.toSorted((a, b) => a.cpu - b.cpu);
  const telling = TELLING.flatMap((test) => withoutTwins(byCpu.filter(test)).slice(0, 4));
  const others = rows.counters.filter((row) => row.type !== "cpu_idle" && varies(row.lane));
  const chosen = new Set([...own.slice(0, MOST.ofProcess), ...telling, ...liveliest(others, view)]);
  return [...chosen].slice(0, MOST.counters);
}

function varies(lane) {
  return lane.value.some((value, i) => value !== lane.value[0] || lane.low[i] !== lane.high[i]);
}

// Sections, each with a `title`, its `rows`, and `all`, the number that they were chosen from.
function chooseSections(view, pinned, search) {
  const threadRows = [...rows.threads.values()].filter((row) => row.strips.length > 0);
  const free = threadRows.filter((row) => !pinned.includes(row));
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const sections = [{ title: "Pinned", rows: pinned }];
  if (words.length === 0) {
    const tracksAtWork = working(rows.tracks, view, MOST.tracks);
    sections.push(
      { title: "CPUs", rows: rows.cpus },
      { title: "Busiest threads", rows: working(free, view, MOST.threads), all: threadRows.length },
      { title: "Other slices", rows: tracksAtWork, all: rows.tracks.length },
      { title: "Counters", rows: chooseCounters(view, pinned), all: rows.counters.length },
    );
    return sections;
  }
  const matches = (row) => words.every((word) => row.searched.includes(word));
  const byWork = (list) => busiest(list.filter(matches), view).map(({ row }) => row);
  for (const [title, found] of [
    ["CPUs", rows.cpus.filter(matches)],
    ["Threads", byWork(free)],
    ["Other slices", byWork(rows.tracks)],
    ["Counters", rows.counters.filter(matches)],
  ]) {
    sections.push({ title, rows: found.slice(0, MOST.found), all: found.length });
  }
  return sections;
}
