-- Where the samples fell, and under what: the question that `perf report` answers.

local profiles = require "tracelua.std.profiles"

-- For each choice of `by`: the columns that make a row, and how they are shown.
local VIEWS = {
  symbol = { keys = { "location", "dso" }, shown = { "symbol = location", "dso" }, nests = true },
  dso = { keys = { "dso" }, shown = { "dso" }, nests = true },
  thread = { keys = { "utid" }, shown = { "tid", "thread_name", "process_name" } },
  process = { keys = { "upid" }, shown = { "pid", "process_name" } },
}

local function event_totals(trace, samples)
  local all = trace.sample:group_by("event"):agg("all = count()", "all_period = sum(period)")
  local passed = samples:group_by("event"):agg("passed = count()", "passed_period = sum(period)")
  return all:concat(passed):concat(trace.perf_events):group_by("event")
    :agg("total_period = sum(all_period)", "total_non_filtered_period = sum(passed_period)",
      "nr_samples = sum(all)", "nr_non_filtered_samples = sum(passed)",
      "nr_lost_samples = sum(nr_lost_samples)", "nr_dropped_samples = sum(nr_dropped_samples)")
    :where("nr_samples > 0")
end

local function ranked(trace, samples, events, params)
  local view = VIEWS[params.by]
  local keys, nests = { "event", table.unpack(view.keys) }, view.nests and #trace.stack_frame > 0
  local rows = samples:group_by(keys):agg("samples = count()", "period = sum(period)")
  local first, second = "-period", "-samples"
  if nests then
    rows = rows:concat(profiles.totals(trace, samples, params.by)):group_by(keys)
      :agg("samples = sum(samples)", "period = sum(period)", "total_period = sum(total_period)")
    second = "-total_period"
    if params.sort == "total" then first, second = second, first end
  elseif params.sort == "total" and view.nests then
    tracelua.missing("stack_frame")
  end

  local whole = params.relative and "total_non_filtered_period" or "total_period"
  rows = events:select("event", "whole = " .. whole)
    :join(rows:top(params.top, first, second, { by = "event" }), { by = "event" })
    :derive("self", "period / whole", { unit = "ratio" })
  if not nests then
    return rows:select("event", "self", "samples", "period", table.unpack(view.shown))
  end
  return rows:derive("total", "total_period / whole", { unit = "ratio" })
    :select("event", "self", "total", "samples", "period", table.unpack(view.shown))
end

local SHARES = {
  self = { unit = "ratio", better = "lower", help = "share of the event's period spent in it" },
  total = { unit = "ratio", better = "lower", help = "the same, with all that it called" },
  period = { better = "lower", help = "the sum of its own samples' periods" },
}

return metric {
  name = "hotspots", version = "1.0.0", api = 1,
  summary = "The functions, files or threads that perf's samples fell in",
  needs = { "sample" },
  uses = { "stack_frame", "dso" },
  params = profiles.params {
    by = { default = "symbol", choices = { "symbol", "dso", "thread", "process" }, help = "a row" },
    sort = { default = "self", choices = { "self", "total" }, help = "the share to rank by" },
    relative = { default = false, help = "shares are of the samples that pass the filters" },
    top = { default = 20, min = 0, help = "rows to show for each event; 0 for all" },
  },
  outputs = {
    { "by_symbol", key = { "event", "symbol", "dso" }, columns = SHARES },
    { "by_dso", key = { "event", "dso" }, columns = SHARES },
    { "by_thread", key = { "event", "process_name", "thread_name" }, columns = SHARES },
    { "by_process", key = { "event", "process_name" }, columns = SHARES },
    {
      "events", key = { "event" },
      help = "perf's totals for each event; non_filtered are those that pass the filters",
      columns = { { "total_period", "nr_lost_samples", better = "lower" } },
    },
  },
  run = function(trace, params)
    local samples = profiles.samples(trace, params)
    local events = event_totals(trace, samples)
    if params.by == "symbol" then profiles.warn_of_symbols(trace, samples) end
    return { ["by_" .. params.by] = ranked(trace, samples, events, params), events = events }
  end,
}
