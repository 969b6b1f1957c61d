-- Where the kernel's time went, by the function_graph tracer.

local filters = require "tracelua.std.filters"
local ranking = require "tracelua.std.ranking"

local function whole_calls(calls)
  local lossy = #calls:where("lossy")
  if lossy > 0 then tracelua.warn("%d of the calls overlap lost data, and are left out", lossy) end
  return calls:where("not (open or start_unseen or lossy)")
end

return metric {
  name = "functions", version = "1.0.0", api = 1,
  summary = "Time in kernel functions, from the function_graph tracer",
  needs = { "function_call" },
  params = {
    top = ranking.TOP, process = filters.PROCESS, thread = filters.THREAD,
    name = { help = "only functions whose name matches this glob" },
    sort = {
      default = "self", choices = { "self", "total", "count", "max" }, help = "what to rank by",
    },
  },
  outputs = {
    { "count", unit = "count", help = "calls whose start and end were both seen" },
    { "time", unit = "ns", better = "lower", help = "the sum of their own times, sleep included" },
    {
      "unpaired", unit = "count", help = "calls with one end missing, which are in no other figure",
    },
    {
      "by_function", key = { "name" },
      columns = { { "total", "self", "max", unit = "ns", better = "lower" } },
    },
    {
      "by_thread", key = { "thread_name" },
      columns = { { "time", unit = "ns", better = "lower" } },
    },
  },
  run = function(trace, params)
    local calls = filters.apply(trace, trace.function_call, params)
    if params.name then
      local all = calls
      calls = all:where("name", "glob", params.name)
      if #calls == 0 then
        tracelua.inconclusive("no traced function is named '%s'; %s", params.name,
          filters.hint(all, params.name))
      end
    end
    local whole = whole_calls(calls)
    return {
      count = #whole,
      time = whole:col("self_dur"):sum(),
      unpaired = #calls:where("open or start_unseen"),
      by_function = whole:group_by("name")
        :agg("count = count()", "total = sum(dur)", "self = sum(self_dur)", "mean = mean(dur)",
          "max = max(dur)")
        :top(params.top, "-" .. params.sort, "name"),
      by_thread = whole:group_by("utid"):agg("count = count()", "time = sum(self_dur)")
        :top(params.top, "-time"):select("tid", "thread_name", "count", "time"),
    }
  end,
}
