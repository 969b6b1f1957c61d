-- Block requests from issue to completion: how long they took, and how many were in flight.

local findings = require "tracelua.std.findings"
local loss = require "tracelua.std.loss"
local ranking = require "tracelua.std.ranking"

local SPREAD = {
  "count = count()", "bytes = sum(bytes)", "p50 = p50(dur)", "p99 = p99(dur)", "max = max(dur)",
}
local SLOW = tracelua.duration("100ms")

-- A leading F asks for a flush first. Kernels before 4.8 made a flush of an empty write with one.
local OPERATION = [[operation = case(
  rwbs glob 'FW*' and nr_sector == 0, 'flush',
  rwbs glob 'R*' or rwbs glob 'FR*', 'read',
  rwbs glob 'W*' or rwbs glob 'FW*', 'write',
  rwbs glob 'D*' or rwbs glob 'FD*', 'discard',
  rwbs glob 'F*', 'flush',
  'other')]]
local KEY = { "dev", "operation", "sector" }
local FIELDS = { "dev", "sector", "nr_sector", "rwbs" }

-- A flush is issued at one sector and completes at another. The empty write that completes after it
-- was never issued.
local function steps(trace, event, step, ...)
  local rows = trace.whole:events(event)
  for _, name in ipairs { "comm", "bytes", "error", table.unpack(FIELDS) } do
    if not rows:has(name) then rows = rows:derive(name, "nil") end
  end
  local unread = #rows:where("rwbs == nil")
  if unread > 0 then
    tracelua.inconclusive("%d of the events %s lack the fields %s; traceLua events shows them",
      unread, event, table.concat(FIELDS, ", "))
  end
  return rows:select("ts", "dev", "sector", "nr_sector", OPERATION, ...)
    :where("operation ~= 'write' or nr_sector > 0")
    :derive("sector", "iif(operation in ('flush', 'other'), 0, sector)")
    :derive("step", tracelua.expr("$1", step))
end

-- A worker thread issues what waited in a queue, so the process is the one that inserted it.
local function issues_of(trace)
  local issues = steps(trace, "block_rq_issue", "issue", "comm", "bytes")
  if not trace:has("block_rq_insert") then return issues:derive("process_name", "comm") end
  return steps(trace, "block_rq_insert", "insert", "comm"):concat(issues)
    :shift("step", { by = KEY }):shift("comm", { by = KEY }):where("step == 'issue'")
    :select("ts", "dev", "operation", "sector", "bytes", "step",
      "process_name = iif(step_shift == 'insert', comm_shift, comm)")
end

-- Each issue with the next step of its key, if that is a completion. Two issues and then two
-- completions were in flight together, and nothing tells which is whose. At one instant, the
-- completion is taken to come first.
local function requests_of(trace)
  local all = steps(trace, "block_rq_complete", "complete", "error"):concat(issues_of(trace))
  local function neighbour(name, n)
    return all:shift(name, { by = KEY, n = n }):col(name .. "_shift")
  end
  all = all:derive("before", neighbour("step", 1)):derive("next", neighbour("step", -1))
    :derive("after_next", neighbour("step", -2)):derive("end_ts", neighbour("ts", -1))
    :derive("failure", neighbour("error", -1))
  if trace.is_window then all = all:where("ts >= $1 and ts < $2", trace.start_ts, trace.end_ts) end
  local answered = all:where("step == 'issue' and next == 'complete'")
  local requests = answered:where("not (before == 'issue' and after_next == 'complete')")
    :select("ts", "dur = end_ts - ts", "dev", "operation", "sector", "bytes", "process_name",
      "failure")
  local unpaired = 2 * (#answered - #requests) + #all:where("step == 'issue'") - #answered
    + #all:where("step == 'complete' and before ~= 'issue'")
  return requests, unpaired
end

-- In a gap, a request's completion may be lost together with the next one's issue.
local function outside_gaps(trace, requests)
  local gaps = loss.gaps(trace.whole, "ftrace_event"):select("ts", "dur")
  if #gaps == 0 then return requests end
  requests = ranking.numbered(requests, "id")
  local doubtful = requests:select("id", "ts", "dur"):intersect(gaps):distinct("id")
  if #doubtful > 0 then
    tracelua.warn("%d of the requests overlap lost data, and are left out", #doubtful)
  end
  return requests:join(doubtful, { by = "id", how = "anti" })
end

-- Perfetto stores the dev_t of user space, and the other formats the kernel's own.
local function device_name(trace)
  if trace.format ~= "perfetto" then return "device = (dev >> 20) .. ',' .. (dev & 0xfffff)" end
  return "device = (dev >> 8 & 0xfff) .. ',' .. (dev & 0xff | dev >> 12 & 0xffffff00)"
end

local function by_device(trace, requests)
  local depths = requests:select("ts = ts + dur", "dev", "n = -1")
    :concat(requests:select("ts", "dev", "n = 1")):cumsum("n", { by = "dev" })
    :group_by("dev"):agg("max_depth = max(n_cumsum)")
  local busy = requests:group_by("dev")
    :agg(tracelua.expr("mean_depth = sum(dur) / $1", trace.dur))
  return requests:group_by("dev"):agg(SPREAD):join(depths, { by = "dev" })
    :join(busy:derive("mean_depth", "mean_depth", { unit = "" }), { by = "dev" })
    :sort("-count", "dev")
    :select(device_name(trace), "count", "bytes", "p50", "p99", "max", "max_depth", "mean_depth")
end

local function notable(trace, result)
  local found, worst = findings.new(trace), result.worst[1]
  if result.errors > 0 then found:add("{errors} block requests failed.", result) end
  if worst and worst.dur >= SLOW then
    found:add("A {operation} on device {device} took {dur:ns} at {ts:ts}.", worst)
  end
  return found
end

local COLUMNS = {
  { "bytes", unit = "bytes" }, { "p50", "p99", "max", unit = "ns", better = "lower" },
}

return metric {
  name = "io", version = "1.0.0", api = 1,
  summary = "How long block requests took, by device, operation and process",
  needs = { "block_rq_issue", "block_rq_complete" },
  uses = { "block_rq_insert" },
  params = { top = ranking.TOP },
  outputs = {
    { "findings", help = "what stands out" },
    { "count", unit = "count", help = "requests whose issue and completion were both seen" },
    { "bytes", unit = "bytes", help = "their size" },
    { "p50", "p99", "max", unit = "ns", better = "lower", help = "from issue to completion" },
    { "errors", unit = "count", better = "lower", help = "requests that failed" },
    { "unpaired", unit = "count", help = "issues and completions that are in no other figure" },
    { "by_device", key = { "device" }, columns = COLUMNS },
    { "by_operation", key = { "operation" }, columns = COLUMNS },
    { "by_process", key = { "process_name" }, columns = COLUMNS },
    { "histogram", help = "a plot of the requests' times" },
    { "worst", help = "the slowest requests" },
  },
  run = function(trace, params)
    local requests, unpaired = requests_of(trace)
    requests = outside_gaps(trace, requests):derive("bytes", "bytes", { unit = "bytes" })
      :derive("sector", "sector", { unit = "id" })
    local result = requests:agg(SPREAD):to_lua()[1]
    result.errors, result.unpaired = #requests:where("failure ~= nil and failure ~= 0"), unpaired
    result.by_device = by_device(trace, requests)
    result.by_operation = requests:group_by("operation"):agg(SPREAD):sort("-count", "operation")
    result.by_process = requests:group_by("process_name"):agg(SPREAD)
      :top(params.top, "-count", "process_name")
    result.worst = requests:top(params.top, "-dur")
      :select("ts", "dur", device_name(trace), "operation", "sector", "bytes", "process_name")
    if #requests > 0 then
      result.histogram =
        plot.histogram(requests:col("dur"):histogram(), { title = "Block requests", unit = "ns" })
    end
    result.findings = notable(trace, result)
    return result
  end,
}
