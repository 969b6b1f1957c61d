-- What is in a trace, where it is from, whether to trust it, and what other metrics make of it.

local charts = require "tracelua.std.charts"
local findings = require "tracelua.std.findings"
local sched = require "tracelua.std.sched"

local DEVICE = {
  kernel = "system_release", machine = "system_machine", android = "android_build_fingerprint",
  soc = "android_soc_model",
}
local ALWAYS = {
  process = true, thread = true, cpu = true, loss = true, stats = true, track = true,
  machines = true,
}

local function recorded_tables(trace)
  local names = {}
  for _, name in ipairs(trace:tables()) do
    if trace:has(name) and not ALWAYS[name] then names[#names + 1] = name end
  end
  return names[1] and table.concat(names, ", ") or "none that traceLua reads"
end

-- A packet that has no name here is told by its number in TracePacket.
local function unread_packets(trace)
  local kinds = {}
  for stat in trace.stats:rows() do
    local name = stat.name:match("^unread_packet_(.*)")
    if name then
      kinds[#kinds + 1] = { packet = stat.idx and "field " .. stat.idx or name, count = stat.value }
    end
  end
  return kinds[1] and tracelua.table(kinds, { "packet", "count" }):sort("-count", "packet")
end

local function other_machines(trace)
  return #trace.machines > 1 and trace.machines:sort("id") or nil
end

-- A recording of chosen tasks does not tell what the CPUs did between their runs.
local function cpu_plot(trace)
  if trace.metadata.sched_scope == "tasks" then return nil end
  local points = sched.runs(trace):bucket(charts.step(trace)):group_by("ts = bucket")
    :agg("busy = 1 - (sum(dur) where utid == 0) / sum(dur)"):sort("ts")
    :derive("busy", "busy", { unit = "ratio" })
  if #points < 2 then return nil end
  return plot.line(points, { x = "ts", y = "busy", title = "CPU use" })
end

-- Gathers the findings of the metrics that have what they need. One may still find no answer in its
-- tables, which only running it shows; this returns those reasons by name.
local function try(entries, trace, gathered)
  local names = {}
  for _, entry in ipairs(entries) do
    if entry.available and entry.name ~= "summary" then names[#names + 1] = entry.name end
  end
  local found, problems = tracelua.findings(names, trace, { details = true })
  for _, name in ipairs(names) do
    for _, finding in ipairs(found[name] or {}) do
      finding.metric = name
      gathered[#gathered + 1] = finding
    end
  end
  return problems
end

-- Each other metric, with why it has no answer if it has none.
local function survey(trace, gathered)
  local entries, metrics = tracelua.metrics(trace), {}
  local problems = gathered and try(entries, trace, gathered) or {}
  for _, entry in ipairs(entries) do
    if entry.name ~= "summary" then
      local obstacle = entry.error or entry.missing and "needs " .. entry.missing
        or problems[entry.name]
      metrics[#metrics + 1] =
        { metric = entry.name, runs = not obstacle, note = obstacle or entry.summary }
    end
  end
  return tracelua.table(metrics, { "metric", "runs", "note" }):sort("-runs", "metric")
end

local function ranked(trace, gathered)
  local found = findings.new(trace)
  for _, finding in ipairs(findings.by_weight(gathered)) do
    found:add("{metric}: {text}", finding, { weight = finding.weight })
  end
  return found
end

return metric {
  name = "summary", version = "1.2.0", api = 1,
  summary = "What is in this trace, what stands out, and which metrics can run on it",
  uses = { "thread_state", "slice", "binder", "memory", "counter" },
  params = {
    findings = { default = true, help = "run the other metrics, for their findings" },
  },
  outputs = {
    { "findings", help = "those of every metric that can run, the weightiest first" },
    { "format", help = "the kind of file" },
    { "duration", unit = "ns" },
    { "cpus", unit = "count" },
    { "processes", "threads", unit = "count", help = "lifetimes, in the whole recording" },
    { "status", help = "complete, lossy or damaged" },
    { "coverage", unit = "ratio", better = "higher", help = "CPU time outside the gaps" },
    { "device", help = "as far as the trace tells" },
    {
      "recorded", columns = { "tables", "events" },
      help = "the tables and kernel events that are known to have been recorded",
    },
    { "unread", help = "the kinds of Perfetto packet in the trace that traceLua does not read" },
    { "machines", help = "if there are several; --machine picks one" },
    { "cpu_use", help = "a plot of how busy the CPUs were" },
    { "metrics", help = "whether each can run, and what it tells or else lacks" },
  },
  run = function(trace, params)
    local gathered, device = params.findings and {} or nil, {}
    for name, key in pairs(DEVICE) do device[name] = trace.metadata[key] end
    local events = table.concat(trace:event_names(), ", ")
    return {
      metrics = survey(trace, gathered),
      findings = gathered and ranked(trace, gathered),
      format = trace.format,
      duration = trace.metadata.timestamps ~= "none" and trace.dur or nil,
      cpus = trace.cpu_count > 0 and trace.cpu_count or nil,
      processes = #trace.process:where("upid ~= 0"),
      threads = #trace.thread:where("utid ~= 0"),
      status = trace.quality.status,
      coverage = trace.quality.coverage,
      device = next(device) and device,
      recorded = { tables = recorded_tables(trace), events = events ~= "" and events or nil },
      unread = trace.format == "perfetto" and unread_packets(trace) or nil,
      machines = other_machines(trace),
      cpu_use = cpu_plot(trace),
    }
  end,
}
