-- Times the operators over `sched`, each at its best of three. It needs --trust, for the clock.

local sched = trace.sched
local busy = sched:where("utid", "~=", 0)
local seconds = tracelua.table { { ts = trace.start_ts, dur = trace.dur } }:bucket(1000000000)

local function time(work)
  local best = math.huge
  for _ = 1, 3 do
    collectgarbage()
    local start = os.clock()
    work()
    best = math.min(best, os.clock() - start)
  end
  return best
end

local function group_by() return sched:group_by("utid"):agg("total = sum(dur)") end

local function each_loop()
  local totals = {}
  for _, utid, dur in sched:each("utid", "dur") do
    totals[utid] = (totals[utid] or 0) + dur
  end
  return totals
end

-- Each is a question as an expression, and the same with a function for each row.
local expressions = {
  {
    name = "where of three conditions",
    function() return #sched:where("utid ~= 0 and dur > 20us and cpu < 3") end,
    function()
      return #sched:where(function(r) return r.utid ~= 0 and r.dur > 20000 and r.cpu < 3 end)
    end,
  },
  {
    name = "filtered sum",
    function() return sched:agg("total = sum(dur) where cpu == 1")[1].total end,
    function() return sched:where(function(r) return r.cpu == 1 end):col("dur"):sum() end,
  },
}
for i, case in ipairs(expressions) do
  assert(case[1]() == case[2](), "the two forms of a " .. case.name .. " disagree")
  expressions[i] = { name = case.name, seconds = time(case[1]), by_row = time(case[2]) }
end

local operators = {
  { "where", function() return sched:where("dur", ">", 100000) end },
  { "group_by", group_by },
  { "percentile", function() return sched:col("dur"):percentile(99) end },
  { "sort", function() return sched:sort("-dur") end },
  { "join", function() return sched:join(trace.thread, { by = "utid" }) end },
  { "asof", function() return sched:asof(busy, { by = "cpu" }) end },
  { "delta", function() return sched:delta("ts", { by = "cpu" }) end },
  { "intersect", function() return sched:intersect(seconds) end },
  { "subtract", function() return sched:subtract(busy, { by = "cpu" }) end },
  { "merge_overlaps", function() return sched:merge_overlaps { by = "utid" } end },
  { "bucket", function() return sched:bucket(1000000000) end },
}
for i, operator in ipairs(operators) do
  operators[i] = { name = operator[1], seconds = time(operator[2]) }
end

return {
  rows = #sched, operators = operators, group_by = time(group_by), each_loop = time(each_loop),
  expressions = expressions,
}
