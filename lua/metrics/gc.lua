-- How often Android's runtime collected garbage, how much it freed, and who had to wait for it.

local android = require "tracelua.std.android"
local charts = require "tracelua.std.charts"
local filters = require "tracelua.std.filters"
local findings = require "tracelua.std.findings"
local ranking = require "tracelua.std.ranking"

local LONG_WAIT = tracelua.duration("4ms")
local BUSY = 0.1 -- of the trace

local KIND = [[case(
  name glob '*NativeAlloc*', 'native_alloc',
  name glob '*Alloc*', 'alloc',
  name glob '*young*', 'young',
  name glob '*CollectorTransition*', 'collector_transition',
  name glob '*Explicit*', 'explicit',
  name glob '*sticky*', 'young',
  'full')]]

-- The runtime reports the heap's size only now and then, so the fall may show just after the end.
local function with_reclaimed(trace, collections)
  local sizes = android.java_heap(trace.whole)
  local during = collections:select("id", "ts", "dur", "upid")
    :intersect(sizes:spans { by = "upid" }, { by = "upid" })
  local after = collections:select("id", "ts = ts + dur", "upid")
    :asof(sizes, { by = "upid", direction = "forward" })
  local falls = during:select("id", "size"):concat(after:select("id", "size")):group_by("id")
    :agg("reclaimed = max(size) - min(size)", "readings = count(size)"):where("readings > 1")
  return collections:join(falls, { by = "id", how = "left" })
end

local function by_process(collections, waits, sizes)
  return collections:select("upid", "dur", "reclaimed"):concat(waits:select("upid", "wait = dur"))
    :concat(sizes:select("upid", "size")):group_by("upid")
    :agg("count = count(dur)", "time = sum(dur)", "reclaimed = sum(reclaimed)",
      "measured = count(reclaimed)", "wait_time = sum(wait)", "heap_peak = max(size)",
      "heap_last = last(size)")
    :derive("reclaimed", "iif(measured == 0 and count > 0, nil, reclaimed)", { unit = "bytes" })
end

local function notable(trace, processes, waits)
  local found = findings.new(trace)
  local wait = waits:where("is_main_thread and dur >= $1", LONG_WAIT):top(1, "-dur")[1]
  if wait then
    found:add("The main thread of {process_name} waited {dur:ns} for a collection at {ts:ts}.",
      wait)
  end
  local busiest = processes:where("count > 1 and time > $1", trace.dur * BUSY):top(1, "-time")[1]
  if busiest then
    found:add("{process_name} collected garbage {count} times, for {time:ns} in all.", busiest)
  end
  return found
end

return metric {
  name = "gc", version = "1.0.0", api = 1,
  summary = "Garbage collections, what they freed, and the size of the Java heap",
  needs = { "atrace_dalvik" },
  uses = { "java_heap_size" },
  params = { top = ranking.TOP, process = filters.PROCESS },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", better = "lower", help = "collections that were seen whole" },
    { "time", unit = "ns", better = "lower", help = "from start to end; most is beside the app" },
    { "wait_time", unit = "ns", better = "lower", help = "that threads waited for one to end" },
    { "heap_peak", unit = "bytes", better = "lower", help = "the largest Java heap of a process" },
    {
      "by_process", key = { "process_name" },
      columns = { { "count", "time", "wait_time", "heap_peak", better = "lower" } },
    },
    { "by_kind", key = { "kind" }, columns = { { "count", "time", better = "lower" } } },
    { "collections", help = "the longest" },
    { "heap", help = "a plot of the largest Java heaps" },
  },
  run = function(trace, params)
    local function chosen(glob, what)
      return filters.apply(trace, android.whole_slices(trace, glob, what), params)
    end
    local collections = with_reclaimed(trace, chosen("*concurrent*GC", "collections"))
      :derive("kind", KIND)
    local waits = chosen("GC: Wait For*", "waits for the collector")
    local sizes = filters.apply(trace, android.java_heap(trace), params)
    local processes = by_process(collections, waits, sizes)
    return {
      findings = notable(trace, processes, waits),
      count = #collections,
      time = collections:col("dur"):sum(),
      wait_time = waits:col("dur"):sum(),
      heap_peak = sizes:col("size"):max(),
      by_process = processes:top(params.top, "-time", "-heap_peak"):select("pid", "process_name",
        "count", "time", "reclaimed", "wait_time", "heap_peak", "heap_last"),
      by_kind = ranking.or_nil(collections:group_by("kind")
        :agg("count = count()", "time = sum(dur)", "max = max(dur)"):sort("-time")),
      collections = collections:top(params.top, "-dur")
        :select("ts", "dur", "process_name", "kind", "reclaimed"),
      heap = charts.memory(trace, sizes:select("ts", "upid", "rss = size"), "Java heap"),
    }
  end,
}
