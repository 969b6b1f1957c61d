-- Where the samples fell, and under what: the question that `perf report` answers.

local profiles = require "tracelua.std.profiles"

-- For each choice of `by`: the columns that make a row, and how they are shown.
local VIEWS = {
  symbol = { keys = profiles.FUNCTION, shown = { "symbol = location", "dso" }, nests = true },
  line = {
    keys = { "file", "line", "lineless", "dso" }, nests = true,
    shown = { "file", "line", "symbol = coalesce(lineless, location)", "dso" },
  },
  dso = { keys = { "dso" }, shown = { "dso" }, nests = true },
  thread = { keys = { "utid", "thread_name" }, shown = { "tid", "thread_name", "process_name" } },
  process = { keys = { "upid" }, shown = { "pid", "process_name" } },
}

local function sum_if_known(column)
  return (("N = iif(count(N) > 0, sum(N), nil)"):gsub("N", column))
end

local function event_totals(trace, samples)
  local all = trace.sample:group_by("event"):agg("all = count()", "all_period = sum(period)",
    "stacks = count(stack_id) + sum(unfinished)", "cut = sum(period) where unfinished")
  local passed = samples:group_by("event"):agg("passed = count()", "passed_period = sum(period)")
  return all:concat(passed):concat(trace.perf_events):group_by("event")
    :agg("total_period = sum(all_period)", "total_non_filtered_period = sum(passed_period)",
      "nr_samples = sum(all)", "nr_non_filtered_samples = sum(passed)",
      sum_if_known("nr_lost_samples"), sum_if_known("nr_dropped_samples"),
      "unfinished = max(cut) where stacks > 0")
    :where("nr_samples > 0")
    :derive("unfinished", "unfinished / total_period", { unit = "ratio" })
end

-- Code without a line has a row for each function.
local function by_lines(rows) return rows:derive("lineless", "iif(line == nil, location, nil)") end

local function with_lines(trace, samples)
  local lines = trace.source_line:where { depth = 0 }:select("code_id", "file", "line")
  samples = samples:select("event", "period", "stack_id", "code_id", "location", "dso")
    :join(lines, { by = "code_id", how = "left" })
  if #samples > 0 and not samples:col("line"):max() then
    tracelua.warn("no sample has a source line; build with -g, or install the debug files")
  end
  return by_lines(samples)
end

local function ranked(trace, samples, events, params)
  local view = VIEWS[params.by]
  local frames = view.nests and profiles.frames(trace, params.inline or params.by == "line")
  if params.by == "line" then samples, frames = with_lines(trace, samples), by_lines(frames) end
  local keys, nests = { "event", table.unpack(view.keys) }, view.nests and #frames > 0
  local rows = samples:group_by(keys):agg("samples = count()", "period = sum(period)")
  local first, second = "-period", "-samples"
  if nests then
    rows = rows:concat(profiles.totals(samples, frames, view.keys)):group_by(keys)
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
  if params.by == "line" then
    local functions = trace.source_line:select("file", "line", "location")
      :head(1, { by = { "file", "line" } })
    rows = rows:join(functions, { by = { "file", "line" }, how = "left" })
  end
  if not nests then
    return rows:select("event", "self", "samples", "period", table.unpack(view.shown))
  end
  return rows:derive("total", "total_period / whole", { unit = "ratio" })
    :select("event", "self", "total", "samples", "period", table.unpack(view.shown))
end

-- The frames of the function that `symbol` names, in the stacks of those samples.
local function chosen_frames(trace, samples, params)
  return profiles.matching(profiles.frames(trace, params.inline), params)
    :join(samples, { by = "stack_id", how = "semi" })
end

local function neighbours(trace, samples, chosen, events, params, step)
  local rows = profiles.neighbours(samples, profiles.frames(trace, params.inline), chosen, step)
  return events:select("event", "total_period")
    :join(rows:top(params.top, "-period", { by = "event" }), { by = "event" })
    :derive("share", "period / total_period", { unit = "ratio" })
    :select("event", "share", "samples", "period", "symbol = location", "dso")
end

local SHARE = {
  share = { unit = "ratio", better = "lower", help = "share of the event's period with this call" },
}

local SHARES = {
  self = { unit = "ratio", better = "lower", help = "share of the event's period spent in it" },
  total = { unit = "ratio", better = "lower", help = "the same, with all that it called" },
  period = { better = "lower", help = "the sum of its own samples' periods" },
}

return metric {
  name = "hotspots", version = "1.1.0", api = 1,
  summary = "The functions, lines, files or threads that perf's samples fell in",
  needs = { "sample" },
  uses = { "stack_frame", "call_frame", "dso" },
  params = profiles.params {
    by = {
      default = "symbol", choices = { "symbol", "line", "dso", "thread", "process" },
      help = "a row",
    },
    sort = { default = "self", choices = { "self", "total" }, help = "the share to rank by" },
    relative = { default = false, help = "shares are of the samples that pass the filters" },
    top = { default = 20, min = 0, help = "rows to show for each event; 0 for all" },
  },
  outputs = {
    { "by_symbol", key = { "event", "symbol", "dso" }, columns = SHARES },
    { "by_line", key = { "event", "file", "line", "symbol", "dso" }, columns = SHARES },
    { "by_dso", key = { "event", "dso" }, columns = SHARES },
    { "by_thread", key = { "event", "process_name", "thread_name" }, columns = SHARES },
    { "by_process", key = { "event", "process_name" }, columns = SHARES },
    { "callers", key = { "event", "symbol", "dso" }, columns = SHARE, help = "of `symbol`" },
    { "callees", key = { "event", "symbol", "dso" }, columns = SHARE, help = "of `symbol`" },
    {
      "events", key = { "event" },
      help = "perf's totals for each event; non_filtered are those that pass the filters",
      columns = {
        { "total_period", "nr_lost_samples", better = "lower" },
        { "unfinished", unit = "ratio", help = "share of the period whose stacks were cut short" },
      },
    },
  },
  run = function(trace, params)
    local anywhere = profiles.samples(trace, params, { anywhere = true })
    local samples = profiles.matching(anywhere, params)
    local chosen = params.symbol and trace:has("stack_frame")
      and chosen_frames(trace, anywhere, params)
    if #samples == 0 and not (chosen and #chosen > 0) then
      tracelua.inconclusive("no sample passes the filters; a glob must cover the whole name")
    end
    if params.by == "symbol" or params.by == "line" then
      profiles.warn_of_symbols(trace, samples)
    end
    if VIEWS[params.by].nests then profiles.warn_of_unfinished(anywhere) end

    local events = event_totals(trace, samples)
    local result = { events = events }
    result["by_" .. params.by] = ranked(trace, samples, events, params)
    if chosen then
      result.callers = neighbours(trace, anywhere, chosen, events, params, 1)
      result.callees = neighbours(trace, anywhere, chosen, events, params, -1)
    end
    return result
  end,
}
